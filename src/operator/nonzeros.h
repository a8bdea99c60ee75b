// Sums of a residual over the entries that are not zero. With the Gram matrices of the factors they
// give its sums of squares, in time that grows with those entries alone.
#pragma once

#include "operator/operator.h"

/// For the entries z of the adjusted matrix that are not zero, and x = left' right.
struct weyl_nonzero_sums {
    double *cross[2]; ///< The sum of z (z - 2 x) in each row, and in each column.
    double *least[2]; ///< The least (z - x)^2 in each; infinity if there is none.
    double fourth;    ///< The sum of (z - x)^4.
};

/// One pass. `a` has no shifts, `left` is k x rows and `right` is k x cols.
weyl_status weyl_sum_nonzeros(weyl_job *job, const weyl_operator *a, weyl_matrix left,
                              weyl_matrix right, weyl_scratch *keep, weyl_nonzero_sums *out);

/// For backends: the sums of the transpose.
static inline weyl_nonzero_sums weyl_nonzero_sums_transposed(weyl_nonzero_sums s) {
    return (weyl_nonzero_sums){{s.cross[1], s.cross[0]}, {s.least[1], s.least[0]}, s.fourth};
}

/** For backends: runs `function`, whose parts divide the rows. `*sums` gets one set for each part,
 * which share their rows' arrays. */
weyl_status weyl_sum_nonzeros_in_parts(weyl_job *job, const weyl_operator *a, int parts,
                                       weyl_part_function *function, void *context,
                                       weyl_scratch *keep, weyl_nonzero_sums **sums);
