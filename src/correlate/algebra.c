#include "correlate/algebra.h"

#include <math.h>
#include <string.h>

#include "linalg/eigen.h"
#include "linalg/svd.h"
#include "operator/operator.h"

enum { SMALL_SIDE = 12 }; // Up to here LAPACK's SVD is as fast as the eigenvectors.

weyl_status weyl_times(weyl_job *job, weyl_scratch *keep, weyl_matrix a, weyl_matrix b,
                       weyl_matrix *out) {
    WEYL_TRY(weyl_alloc_lines(keep, WEYL_FLOAT64, a.rows, b.cols, out, job->error));
    return weyl_shaped_product(job, *out, a, b, NULL);
}

weyl_status weyl_row_products(weyl_job *job, weyl_scratch *keep, weyl_matrix a, weyl_matrix *out) {
    const weyl_operator transposed = weyl_dense(weyl_transposed(a));
    WEYL_TRY(weyl_alloc_lines(keep, WEYL_FLOAT64, a.rows, a.rows, out, job->error));
    return weyl_gram(job, &transposed, *out);
}

weyl_status weyl_scaled(weyl_job *job, weyl_scratch *keep, weyl_type type, weyl_matrix a,
                        const double *row_scale, const double *col_scale, weyl_matrix *out) {
    WEYL_TRY(weyl_alloc_matrix(keep, type, a.rows, a.cols, out, job->error));
    weyl_kernels_for(job, type)->pack(
        out->data, a.cols, &a, &(weyl_adjust){.row_scale = row_scale, .col_scale = col_scale});
    return WEYL_OK;
}

void weyl_column_squares(weyl_matrix a, double *squares) {
    memset(squares, 0, (size_t)a.cols * sizeof *squares);
    for (int64_t i = 0; i < a.rows; i++) {
        const double *row = weyl_row(a, i);
        for (int64_t j = 0; j < a.cols; j++)
            squares[j] += row[j] * row[j];
    }
}

weyl_status weyl_row_eigenpairs(weyl_job *job, weyl_scratch *keep, weyl_matrix a, int64_t count,
                                double **values, weyl_matrix *vectors) {
    WEYL_SCRATCH(scratch);
    weyl_eigen eigen;
    const weyl_operator transposed = weyl_dense(weyl_transposed(a));
    WEYL_TRY(weyl_eigen_alloc(job, &scratch, a.rows, &eigen));
    WEYL_TRY(weyl_gram(job, &transposed, eigen.a));
    WEYL_TRY(weyl_eigen_reduce(job, &eigen));
    WEYL_ALLOC(*values, keep, count, 1, job->error);
    WEYL_TRY(weyl_eigen_values(job, &eigen, 0, count, *values));
    WEYL_TRY(weyl_alloc_lines(keep, WEYL_FLOAT64, count, a.rows, vectors, job->error));
    return weyl_eigen_vectors(job, &eigen, *values, *vectors);
}

weyl_status weyl_exact_triplets(weyl_job *job, weyl_scratch *keep, weyl_matrix a, int64_t count,
                                weyl_triplets *out) {
    WEYL_SCRATCH(scratch);
    const int64_t k = weyl_min(a.rows, a.cols);
    weyl_matrix u;
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, a.rows, k, &u, job->error));
    WEYL_TRY(weyl_alloc_matrix(keep, WEYL_FLOAT64, k, a.cols, &out->right, job->error));
    WEYL_ALLOC(out->values, keep, k, 1, job->error);
    WEYL_TRY(weyl_svd(job, a, u.data, out->values, out->right.data));
    out->right.rows = count;
    return weyl_scaled(job, keep, WEYL_FLOAT64, weyl_transposed(weyl_cols_of(u, 0, count)), NULL,
                       NULL, &out->left);
}

weyl_status weyl_leading_triplets(weyl_job *job, weyl_scratch *keep, weyl_matrix a, int64_t count,
                                  double least_ratio, weyl_triplets *out) {
    if (a.rows > a.cols) {
        WEYL_TRY(weyl_leading_triplets(job, keep, weyl_transposed(a), count, least_ratio, out));
        *out = (weyl_triplets){out->values, out->right, out->left};
        return WEYL_OK;
    }
    if (a.rows <= SMALL_SIDE)
        return weyl_exact_triplets(job, keep, a, count, out);
    WEYL_TRY(weyl_row_eigenpairs(job, keep, a, count, &out->values, &out->left));
    return weyl_finish_triplets(job, keep, a, least_ratio, out);
}

weyl_status weyl_finish_triplets(weyl_job *job, weyl_scratch *keep, weyl_matrix a,
                                 double least_ratio, weyl_triplets *out) {
    const int64_t count = out->left.rows;
    if (!(out->values[count - 1] > least_ratio * least_ratio * out->values[0]))
        return weyl_exact_triplets(job, keep, a, count, out);

    // The images of the vectors are nearly orthogonal, and a Cholesky factor makes them so. Its
    // diagonal holds the singular values, without the error of their squares.
    WEYL_SCRATCH(scratch);
    weyl_matrix images;
    weyl_matrix factor;
    weyl_matrix inverse;
    WEYL_TRY(weyl_times(job, &scratch, out->left, a, &images));
    WEYL_TRY(weyl_row_products(job, &scratch, images, &factor));
    int64_t pivots = 0;
    WEYL_TRY(weyl_cholesky(job, factor, 0, &pivots));
    if (pivots < count)
        return weyl_exact_triplets(job, keep, a, count, out);
    for (int64_t k = 0; k < count; k++)
        out->values[k] = fmin(weyl_row(factor, k)[k], k > 0 ? out->values[k - 1] : INFINITY);
    WEYL_TRY(weyl_invert_factor(job, &scratch, factor, &inverse));
    return weyl_times(job, keep, inverse, images, &out->right);
}

weyl_status weyl_resolve_graded(weyl_job *job, weyl_matrix a, const weyl_triplets *all) {
    WEYL_SCRATCH(scratch);
    int64_t top = 1;
    while (top < all->left.rows && all->values[top] > WEYL_RESOLVED_RATIO * all->values[0])
        top++;
    const int64_t count = all->left.rows - top;
    if (count < 2 || !(all->values[0] > 0))
        return WEYL_OK;
    const weyl_triplets rest = {all->values + top, weyl_rows_of(all->left, top, count),
                                weyl_rows_of(all->right, top, count)};
    weyl_matrix product;
    weyl_triplets turn;
    WEYL_TRY(weyl_times(job, &scratch, rest.left, a, &product));
    WEYL_TRY(weyl_times(job, &scratch, product, weyl_transposed(rest.right), &product));
    WEYL_TRY(weyl_exact_triplets(job, &scratch, product, count, &turn));
    memcpy(rest.values, turn.values, (size_t)count * sizeof *rest.values);
    WEYL_TRY(weyl_times(job, &scratch, turn.left, rest.left, &product));
    weyl_copy(job, rest.left, product);
    WEYL_TRY(weyl_times(job, &scratch, turn.right, rest.right, &product));
    weyl_copy(job, rest.right, product);
    weyl_release(&scratch);
    return weyl_resolve_graded(job, a, &rest);
}
