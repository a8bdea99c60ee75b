// Missing values: where they are, and a copy of the matrix in which they are filled.
#pragma once

#include "operator/finite.h"

typedef struct {
    int64_t count;
    int64_t *starts, *cols; ///< The gaps of row i are in cols[starts[i]] up to cols[starts[i + 1]].
    double share;           ///< Of all entries, not counting lines with nothing observed.
    double *row_shares, *col_shares; ///< The same for each line: 1 if it has nothing observed.
    double *estimates;               ///< Of each gap, in the last round of filling.
    double largest;                  ///< The largest magnitude that was observed.
    bool many;                       ///< Whether the filled entries dilute the noise noticeably.
    bool among_counts;               ///< Whether every observed entry is whole and not negative.
    int64_t negative[2];             ///< The first negative entry, or -1.
    bool unsettled;                  ///< Whether the filling failed to converge.
} weyl_gaps;

/// Sets only `count`, `starts` and `cols`. Infinity is refused.
weyl_status weyl_list_gaps(weyl_job *job, weyl_matrix y, weyl_names names, weyl_scratch *keep,
                           weyl_gaps *gaps);

/// Writes its column's value into each gap, or 0 if `values` is NULL.
void weyl_fill_by_column(const weyl_gaps *gaps, weyl_matrix y, const double *values);

/// Sets `*filled` to a copy of `y` with each NaN replaced by its column's mean. Infinity is
/// refused.
weyl_status weyl_find_gaps(weyl_job *job, weyl_matrix y, weyl_names names, weyl_scratch *keep,
                           weyl_gaps *gaps, weyl_matrix *filled);
