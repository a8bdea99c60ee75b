// Where the gaps are: by rows and by columns, with the observed entries that a trial holds out.
#pragma once

#include <math.h>
#include <string.h>

#include "operator/operator.h"

typedef struct {
    int64_t lengths[2]; ///< The numbers of rows and of columns.
    /** The same entries by rows, and by columns. With held-out entries, `values` has theirs, and
     * NaN for a real gap. Otherwise it is NULL. */
    weyl_mask sides[2];
    int64_t held;
    double cut; ///< The share of the real gaps that lies past the length of the longest held run.
} weyl_pattern;

static inline int64_t weyl_gaps_in(const weyl_mask *gaps, int64_t line) {
    return gaps->starts[line + 1] - gaps->starts[line];
}

static inline bool weyl_same_gaps(const weyl_mask *gaps, int64_t a, int64_t b) {
    const int64_t count = weyl_gaps_in(gaps, a);
    return count == weyl_gaps_in(gaps, b) &&
           (count == 0 || memcmp(gaps->cols + gaps->starts[a], gaps->cols + gaps->starts[b],
                                 (size_t)count * sizeof *gaps->cols) == 0);
}

static inline bool weyl_is_held(const weyl_mask *gaps, int64_t at) {
    return gaps->values && !isnan(gaps->values[at]);
}

/// The pattern shares the arrays of `gaps`, without its values.
weyl_status weyl_pattern_of(weyl_job *job, weyl_mask gaps, int64_t rows, int64_t cols,
                            weyl_scratch *keep, weyl_pattern *pattern);

/** Adds to the real gaps some observed entries of `a`, in runs like theirs. Lines that `a` scales
 * to 0 give none. The values are shifted as `a` is, but have no line scales. */
weyl_status weyl_hold_out(weyl_job *job, const weyl_operator *a, const weyl_pattern *real,
                          weyl_scratch *keep, weyl_pattern *trial);

/// How many runs of adjacent gaps lie along the lines of one side.
int64_t weyl_count_runs(const weyl_pattern *pattern, int side);

/// Copies the entries of `x` at the gaps to `values`, in the order of the rows.
void weyl_gather_gaps(const weyl_pattern *pattern, weyl_matrix x, double *values);
