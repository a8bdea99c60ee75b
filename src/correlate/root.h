// A short matrix with the inner products of the data's columns, and orthonormal bases for it.
#pragma once

#include "correlate/columns.h"

/// R, with R'R = A'A for the scaled columns A.
typedef struct {
    weyl_matrix r;
    /// From the Gram route only: `r` times this is the identity. If square, both are lower
    /// triangular.
    weyl_matrix inverse;
    weyl_matrix gram; ///< A'A, between the two steps below, unless A is wide.
} weyl_root;

/** The first step of finding R, for callers that may need only `gram`.
 * @param ridge  NULL, or a diagonal to stack under A. */
weyl_status weyl_start_root(weyl_job *job, weyl_scratch *keep, const weyl_columns *columns,
                            const double *ridge, weyl_root *root);

/** R is the Cholesky factor of the Gram matrix where that is accurate, else the triangle of a QR
 * factorisation, or A itself if it is wide. */
weyl_status weyl_finish_root(weyl_job *job, weyl_scratch *keep, const weyl_columns *columns,
                             const double *ridge, weyl_root *root);

/// The root of some columns from their block of a Gram matrix. No data if that is not accurate.
weyl_status weyl_root_of_gram(weyl_job *job, weyl_scratch *keep, weyl_matrix gram,
                              const double *rounding, weyl_root *root);

/// `vectors` = (r weights)' has orthonormal rows: one for each direction above the rounding.
typedef struct {
    weyl_matrix weights, vectors;
} weyl_span;

/** `r` is some columns of a root, and `rounding` theirs, 0 for a column to leave out.
 * @param most  What the number of rows allows the rank to be. */
weyl_status weyl_span_of(weyl_job *job, weyl_scratch *keep, weyl_matrix r, const double *rounding,
                         int64_t most, weyl_span *span);

/** The same without an SVD, for the triangle of a QR factorisation whose inverse shows that every
 * direction stands above the rounding. Otherwise `span` gets no data. */
weyl_status weyl_span_of_triangle(weyl_job *job, weyl_scratch *keep, weyl_matrix r,
                                  const double *rounding, weyl_span *span);
