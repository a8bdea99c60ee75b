// The first pass over a caller's matrix.
#pragma once

#include "operator/operator.h"

/// Names of rows and columns for messages. Either may be NULL.
typedef struct {
    const char *const *rows, *const *cols;
} weyl_names;

/** Makes the operator of `y` and scans it. It refuses infinity and NaN, naming the first, and sets
 * `a->adjust.scale` to a power of two if squares of the entries would overflow or underflow. */
weyl_status weyl_open(weyl_job *job, weyl_matrix y, weyl_names names, weyl_scratch *keep,
                      weyl_operator *a, weyl_scan *scan);

/// The same for any operator. If `missing` is not NULL, a NaN sets it and ends the work.
weyl_status weyl_open_operator(weyl_job *job, weyl_names names, weyl_scratch *keep,
                               weyl_operator *a, weyl_scan *scan, bool *missing);

/// Fails with a message about an entry that is not finite.
weyl_status weyl_refuse_entry(weyl_job *job, weyl_names names, int64_t row, int64_t col,
                              double value);

typedef struct {
    int64_t row, col;
    double value;
} weyl_found_entry;

/// The first entry of the data that is NaN or infinite, by rows. Its `row` is -1 if there is none.
weyl_status weyl_find_nonfinite(weyl_job *job, const weyl_operator *a, weyl_found_entry *first);
