// What is known of a denoising job before any fit. It does not change while models are compared.
#pragma once

#include <math.h>

#include "base/notes.h"
#include "denoise/prepare/degenerate.h"
#include "denoise/rank/rules.h"

enum { WEYL_ROWS, WEYL_COLS };

typedef struct {
    bool found;
    bool graph;       ///< Whether every entry is 0 or 1.
    double kurtosis;  ///< Of a graph's entries.
    bool placeholder; ///< Whether the diagonal says nothing about the signal.
} weyl_symmetry;

typedef struct {
    weyl_job *job;
    const weyl_denoise_options *options;
    weyl_scratch *scratch; ///< Lasts as long as the job.
    weyl_scratch *keep;    ///< Goes to the result.
    weyl_notes *notes;
    /// Whether a fit has shown that the signal fades into the floor under unequal levels. The fits
    /// with and without outliers share it. May be NULL.
    bool *fades_when_levelled;
    bool is_pilot;    ///< Whether it is a part of a larger problem.
    bool needs_floor; ///< Whether a fit without a floor will be discarded, and so needs no weights.
    bool spectrum_only; ///< For a stack's white model: no tests of single lines.

    weyl_operator y;      ///< The caller's matrix, as it is.
    double scale;         ///< The power of two by which all fits multiply it.
    const double *totals; ///< The sums of the columns, before any line was set aside or centred.
    int64_t missing;
    bool counts; ///< Whether the entries are whole and not negative.
    /// The entries' extremes, and how many are not zero. Without counts or many zeros: no limits.
    double least, greatest, nonzeros;
    double observed; ///< The entries that are not gaps, in the lines that are not all zeros.
    weyl_line_set rows, cols;
    int64_t dependent[2]; ///< Live rows, and columns, that `law` does not count.
    weyl_symmetry symmetry;
    weyl_noise_law law;
} weyl_problem;

static inline const weyl_line_set *weyl_lines_of_side(const weyl_problem *problem, int side) {
    return side == WEYL_ROWS ? &problem->rows : &problem->cols;
}

static inline bool weyl_has_dependent_lines(const weyl_problem *problem) {
    return problem->dependent[0] + problem->dependent[1] > 0;
}

/// With under a fifth of its entries, even Gaussian noise has a kurtosis over 15.
static inline bool weyl_is_mostly_zero(const weyl_problem *problem) {
    return problem->nonzeros > 0 && 5 * problem->nonzeros < problem->observed;
}

/// With up to 2% zeros, counts are as good as Gaussian. Measured on planted and on real ones.
static inline bool weyl_has_zeros(const weyl_problem *problem) {
    return problem->nonzeros < 0.98 * problem->observed;
}

/// As in "column 3 (Fp1)".
static inline weyl_line_name weyl_name_of(const weyl_problem *problem, int side, int64_t line) {
    return side == WEYL_ROWS ? weyl_name_line("row", line, problem->options->row_names)
                             : weyl_name_line("column", line, problem->options->col_names);
}

#define weyl_remark(problem, ...)                                                                  \
    weyl_note((problem)->notes, (problem)->keep, (problem)->job->error, __VA_ARGS__)
