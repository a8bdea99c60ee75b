// Algebra on matrices of doubles whose size does not grow with the rows of the data.
// Results are taken from `keep`, and their rows are contiguous.
#pragma once

#include "linalg/basis.h"
#include "linalg/cholesky.h"
#include "linalg/product.h"

/// A singular vector whose value is this share of the largest errs by epsilon over it: 2e-11.
#define WEYL_RESOLVED_RATIO 1e-5

/// out = a b.
weyl_status weyl_times(weyl_job *job, weyl_scratch *keep, weyl_matrix a, weyl_matrix b,
                       weyl_matrix *out);

/// out = a a'.
weyl_status weyl_row_products(weyl_job *job, weyl_scratch *keep, weyl_matrix a, weyl_matrix *out);

/// out = diag(row_scale) a diag(col_scale), of `type`. Either array may be NULL.
weyl_status weyl_scaled(weyl_job *job, weyl_scratch *keep, weyl_type type, weyl_matrix a,
                        const double *row_scale, const double *col_scale, weyl_matrix *out);

/// The sum of squares of each column of `a`, whose rows are contiguous.
void weyl_column_squares(weyl_matrix a, double *squares);

/// The `count` largest eigenvalues of a a', and their vectors as rows.
weyl_status weyl_row_eigenpairs(weyl_job *job, weyl_scratch *keep, weyl_matrix a, int64_t count,
                                double **values, weyl_matrix *vectors);

/// a = left' diag(values) right.
typedef struct {
    double *values;
    weyl_matrix left, right;
} weyl_triplets;

/// The `count` leading singular triplets, from LAPACK.
weyl_status weyl_exact_triplets(weyl_job *job, weyl_scratch *keep, weyl_matrix a, int64_t count,
                                weyl_triplets *out);

/** The `count` leading singular triplets. They come from the eigenvectors of the shorter side where
 * the last value is at least `least_ratio` times the first, and from LAPACK otherwise. */
weyl_status weyl_leading_triplets(weyl_job *job, weyl_scratch *keep, weyl_matrix a, int64_t count,
                                  double least_ratio, weyl_triplets *out);

/// The same, for an `out` whose `values` and `left` are what weyl_row_eigenpairs gave for `a`.
weyl_status weyl_finish_triplets(weyl_job *job, weyl_scratch *keep, weyl_matrix a,
                                 double least_ratio, weyl_triplets *out);

/** Improves the small triplets of a matrix whose columns have very unequal lengths. An SVD errs by
 * epsilon times the largest value, but between the small vectors only the square of that is left.
 */
weyl_status weyl_resolve_graded(weyl_job *job, weyl_matrix a, const weyl_triplets *all);
