// Recognising a symmetric matrix, and turning its singular vectors into eigenvectors.
#pragma once

#include <math.h>

#include "operator/operator.h"

/** Whether the data of `a`, not adjusted, is square and within rounding of its transpose. A gap
 * must face a gap. `total` is the squared Frobenius norm of the other entries times
 * weyl_scale_of(a). A stream that is too large to copy is judged by its products with random
 * vectors. */
weyl_status weyl_test_symmetry(weyl_job *job, const weyl_operator *a, double total,
                               bool *symmetric);

/// For backends: what a pair of mirrored entries adds to the asymmetry.
static inline double weyl_mirror_distance(double upper, double lower, double scale) {
    const double distance = (upper - lower) * scale;
    return upper == lower || (isnan(upper) && isnan(lower)) ? 0 : distance * distance;
}

/** Whether `y` is square and within rounding of its transpose. `total` is the squared Frobenius
 * norm of `scale` times `y`. Other matrices are ruled out by their first few entries. */
bool weyl_is_symmetric(weyl_job *job, weyl_matrix y, double scale, double total);

/** Rewrites the leading singular vectors of a symmetric matrix (rows of doubles, with descending
 * `values`) so that each right one is an eigenvector and each left one is plus or minus that.
 * @param follower  More rows to be rotated like `right`, or NULL. */
weyl_status weyl_to_eigenvectors(weyl_job *job, const double *values, weyl_matrix left,
                                 weyl_matrix right, const weyl_matrix *follower);

/// Every eigenvalue of a symmetric matrix, descending, and the leading `vectors` unless NULL.
weyl_status weyl_eigen_all(weyl_job *job, const weyl_operator *symmetric, double *values,
                           const weyl_matrix *vectors);
