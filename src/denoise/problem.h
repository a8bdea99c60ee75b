// One denoising job, with its matrix made ready: checked, scaled, centred, dead lines set aside.
#pragma once

#include "base/notes.h"
#include "denoise/lines.h"
#include "denoise/rules.h"

typedef struct {
    bool found;
    bool graph;       ///< Whether every entry is 0 or 1.
    double kurtosis;  ///< Of a graph's entries.
    bool placeholder; ///< Whether the diagonal says nothing about the signal.
    int fills;        ///< How often that diagonal has been replaced.
} weyl_symmetry;

typedef struct {
    weyl_job *job;
    const weyl_denoise_options *options;
    weyl_scratch *scratch; ///< Lasts as long as the job.
    weyl_scratch *keep;    ///< Goes to the result.
    weyl_notes notes;

    weyl_operator a; ///< Lines that were set aside are zero, and means are its `col_shift`.
    weyl_scan scan;  ///< Of `a`.
    weyl_line_set rows, cols;
    weyl_symmetry symmetry;
    weyl_white_model model;
    weyl_shrinker shrinker;
} weyl_problem;

/// Fills in everything from `a` on.
weyl_status weyl_prepare(weyl_problem *problem, weyl_matrix y);

#define weyl_remark(problem, ...)                                                                  \
    weyl_note(&(problem)->notes, (problem)->keep, (problem)->job->error, __VA_ARGS__)
