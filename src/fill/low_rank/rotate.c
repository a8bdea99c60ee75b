// With second moments R'R on the rows' side and C on the columns', and R C R' = Q L Q', the factors
// become U R^-1 Q and V R' Q (Luttinen and Ilin 2010). It spares the sweeps most of their slow
// drift.
#include "fill/low_rank/model.h"
#include "linalg/basis.h"
#include "linalg/cholesky.h"
#include "linalg/eigen.h"
#include "linalg/product.h"

static weyl_status find_moments(const weyl_low_rank *m, int side, weyl_matrix moments) {
    const weyl_factor_side *s = m->sides + side;
    const weyl_matrix factors = weyl_cols_of(s->factors, m->offset, moments.rows);
    WEYL_TRY(weyl_product(m->job, WEYL_FLOAT64, moments, weyl_transposed(factors), factors, NULL));
    for (int64_t i = 0; i < moments.rows; i++)
        for (int64_t j = 0; j < moments.rows; j++)
            weyl_row(moments, i)[j] = weyl_row(moments, i)[j] / (double)s->live +
                                      weyl_row(s->covariance, m->offset + i)[m->offset + j];
    return WEYL_OK;
}

/// The variances turn as if each line's covariance were diagonal. The next sweep renews them.
static weyl_status turn(const weyl_low_rank *m, int side, weyl_matrix rotation) {
    const weyl_factor_side *s = m->sides + side;
    const int64_t k = rotation.rows;
    const weyl_matrix spare = weyl_doubles(s->across.data, s->length, k);
    const weyl_matrix tables[2] = {weyl_cols_of(s->factors, m->offset, k),
                                   weyl_cols_of(s->variances, m->offset, k)};
    for (int t = 0; t < 2; t++) {
        WEYL_TRY(weyl_product(m->job, WEYL_FLOAT64, spare, tables[t], rotation, NULL));
        weyl_copy(m->job, tables[t], spare);
        for (int64_t i = 0; i < k; i++)
            for (int64_t j = 0; j < k; j++)
                weyl_row(rotation, i)[j] *= weyl_row(rotation, i)[j];
    }
    return WEYL_OK;
}

weyl_status weyl_rotate_factors(weyl_low_rank *m) {
    WEYL_SCRATCH(scratch);
    weyl_job *job = m->job;
    const int64_t k = weyl_rank_of(m);
    if (k == 0)
        return WEYL_OK;
    weyl_matrix all;
    WEYL_TRY(weyl_alloc_blank(job, &scratch, 4 * k + 1, k, &all));
    const weyl_matrix root = weyl_rows_of(all, 0, k);
    const weyl_matrix moments = weyl_rows_of(all, k, k);
    const weyl_matrix product = weyl_rows_of(all, 2 * k, k);
    const weyl_matrix vectors = weyl_rows_of(all, 3 * k, k);
    double *values = weyl_row(all, 4 * k);
    weyl_matrix inverse;
    weyl_eigen eigen;
    int64_t pivots = 0;
    WEYL_TRY(find_moments(m, 0, root));
    WEYL_TRY(find_moments(m, 1, moments));
    WEYL_TRY(weyl_cholesky(job, root, 0, &pivots));
    if (pivots < k)
        return WEYL_OK;
    WEYL_TRY(weyl_invert_factor(job, &scratch, root, &inverse));
    for (int64_t i = 0; i < k; i++)
        for (int64_t j = 0; j < i; j++)
            weyl_row(root, i)[j] = 0;
    WEYL_TRY(weyl_eigen_alloc(job, &scratch, k, &eigen));
    WEYL_TRY(weyl_product(job, WEYL_FLOAT64, product, root, moments, NULL));
    WEYL_TRY(weyl_product(job, WEYL_FLOAT64, eigen.a, product, weyl_transposed(root), NULL));
    WEYL_TRY(weyl_eigen_reduce(job, &eigen));
    WEYL_TRY(weyl_eigen_values(job, &eigen, 0, k, values));
    WEYL_TRY(weyl_eigen_vectors(job, &eigen, values, vectors));
    for (int side = 0; side < 2; side++) {
        WEYL_TRY(weyl_product(job, WEYL_FLOAT64, product, weyl_transposed(side ? root : inverse),
                              weyl_transposed(vectors), NULL));
        WEYL_TRY(turn(m, side, product));
    }
    return WEYL_OK;
}
