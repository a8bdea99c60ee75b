#include "solvers/subspace.h"

#include "linalg/basis.h"
#include "linalg/product.h"
#include "linalg/svd.h"

weyl_status weyl_iterate_subspace(weyl_job *job, const weyl_operator *a, weyl_matrix left,
                                  double *values, weyl_matrix right) {
    WEYL_SCRATCH(scratch);
    const int64_t k = right.rows;
    weyl_matrix image;
    weyl_matrix back;
    double *small = NULL;
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, k, a->rows, &image, job->error));
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, k, a->cols, &back, job->error));
    WEYL_ALLOC_ZEROS(small, &scratch, 3 * k, k, job->error);
    const weyl_matrix u = weyl_doubles(small + k * k, k, k);
    const weyl_matrix vt = weyl_doubles(small + 2 * k * k, k, k);
    WEYL_TRY(weyl_multiply(job, a, &right, &image, NULL));
    WEYL_TRY(weyl_orthonormalize(job, image, NULL));
    WEYL_TRY(weyl_multiply(job, a, NULL, &image, &back));
    WEYL_TRY(weyl_orthonormalize(job, back, small));
    WEYL_TRY(weyl_svd(job, weyl_doubles(small, k, k), u.data, values, vt.data));
    WEYL_TRY(weyl_product(job, WEYL_FLOAT64, left, weyl_transposed(u), image, NULL));
    return weyl_product(job, WEYL_FLOAT64, right, vt, back, NULL);
}
