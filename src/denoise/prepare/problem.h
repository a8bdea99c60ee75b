// One denoising job, with its matrix made ready: checked, scaled, centred, dead lines set aside.
#pragma once

#include "base/notes.h"
#include "denoise/prepare/degenerate.h"
#include "denoise/prepare/gaps.h"
#include "denoise/rank/rules.h"

typedef struct {
    bool found;
    bool graph;       ///< Whether every entry is 0 or 1.
    double kurtosis;  ///< Of a graph's entries.
    bool placeholder; ///< Whether the diagonal says nothing about the signal.
    int fills;        ///< How often that diagonal has been replaced.
    double *diagonal; ///< Of the data, as it now is.
} weyl_symmetry;

typedef struct {
    weyl_job *job;
    const weyl_denoise_options *options;
    weyl_scratch *scratch; ///< Lasts as long as the job.
    weyl_scratch *keep;    ///< Goes to the result.
    weyl_notes notes;
    bool spectrum_only; ///< For a stack's white model: no tests of single lines.

    weyl_operator a;      ///< Lines that were set aside are zero, and means are its `col_shift`.
    weyl_scan scan;       ///< Of `a`.
    const double *totals; ///< The sums of the columns, before any line was set aside or centred.
    weyl_line_set rows, cols;
    int64_t dependent[2]; ///< Live rows, and columns, that `model` does not count.
    weyl_symmetry symmetry;
    weyl_gaps gaps;       ///< Where there are any, `a` is that of a copy in which they are filled.
    weyl_noise_law model; ///< Of `a`, with neither sigma nor a rank.
    weyl_rule rule;
    double sigma_scale; ///< What the caller's sigma is multiplied by to be that of `a`.
} weyl_problem;

static inline bool weyl_has_dependent_lines(const weyl_problem *problem) {
    return problem->dependent[0] + problem->dependent[1] > 0;
}

/// Fills in everything from `a` on.
weyl_status weyl_prepare(weyl_problem *problem, weyl_operator a);

/// Brings the means and the scan up to date with entries that have changed.
weyl_status weyl_rescan(weyl_problem *problem);

#define weyl_remark(problem, ...)                                                                  \
    weyl_note(&(problem)->notes, (problem)->keep, (problem)->job->error, __VA_ARGS__)
