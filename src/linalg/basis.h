// Sets of vectors, one in each row of a matrix of doubles whose `col_stride` is 1.
#pragma once

#include "kernels/kernels.h"

static inline double *weyl_row(weyl_matrix vectors, int64_t index) {
    return (double *)vectors.data + index * vectors.row_stride;
}

static inline weyl_matrix weyl_cols_of(weyl_matrix a, int64_t first, int64_t count) {
    return weyl_block_of(a, 0, first, a.rows, count);
}

weyl_status weyl_alloc_blank(weyl_job *job, weyl_scratch *keep, int64_t rows, int64_t cols,
                             weyl_matrix *zeros);

double weyl_dot(const double *x, const double *y, int64_t length);

double weyl_sum_of(const double *x, int64_t length);

/// Ascending. No entry may be NaN.
void weyl_sort(double *x, int64_t length);

void weyl_scale(double *x, int64_t length, double factor);

/// products[j * basis.rows + i] = basis_i . vectors_j.
void weyl_dots(const weyl_job *job, weyl_matrix basis, weyl_matrix vectors, double *products);

/// Takes the orthonormal `basis` out of `vectors`, leaving in `taken` what weyl_dots would.
void weyl_project_out(const weyl_job *job, weyl_matrix basis, weyl_matrix vectors, double *taken);

/// The same on the job's threads, each with a share of the entries.
weyl_status weyl_project_out_together(weyl_job *job, weyl_matrix basis, weyl_matrix vectors,
                                      double *taken);

/** Makes vector `index` a unit vector orthogonal to those from `first` up to it, and returns its
 * length before the scaling: 0, leaving zeros, if nothing but rounding was left.
 * @param taken  Receives the `index - first` coefficients, and has room for twice as many. */
double weyl_orthonormalize_one(const weyl_job *job, weyl_matrix vectors, int64_t first,
                               int64_t index, double *taken);

/** Gram-Schmidt: the old vectors are `weights` (lower triangular, C order; may be NULL) times the
 * new ones. A vector that depends on the earlier ones is replaced by a random direction. */
weyl_status weyl_orthonormalize(weyl_job *job, weyl_matrix vectors, double *weights);
