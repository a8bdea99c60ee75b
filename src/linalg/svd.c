#include "linalg/svd.h"

#include <limits.h>
#include <math.h>

#include "linalg/lapack.h"
#include "linalg/product.h"

static weyl_status check_size(weyl_job *job, double entries, int64_t rows, int64_t cols) {
    if (entries < INT_MAX)
        return WEYL_OK;
    return weyl_fail(job->error, WEYL_ERR_DATA,
                     "a %" PRId64 " x %" PRId64 " factorisation is past LAPACK's 32-bit sizes; "
                     "use another solver than exact",
                     rows, cols);
}

// LAPACK sees the transpose of a matrix in C order, so its U is vt here and its V' is u.
weyl_status weyl_svd(weyl_job *job, weyl_matrix a, double *u, double *s, double *vt) {
    WEYL_SCRATCH(scratch);
    const int64_t least = weyl_min(a.rows, a.cols);
    if (least == 0)
        return WEYL_OK;
    const bool vectors = u || vt;
    // The documented minima, since a workspace query overflows, and room for blocked steps.
    const double room = (vectors ? 4 * (double)least * (double)least : 0) + 74 * (double)least +
                        32 * (double)weyl_max(a.rows, a.cols);
    // dgesvd adds the size of the matrix to its needs, in 32 bits, to see whether a copy would fit.
    WEYL_TRY(check_size(job, room + (double)a.rows * (double)a.cols, a.rows, a.cols));
    int m = (int)a.cols;
    int n = (int)a.rows;
    int k = (int)least;
    int work_size = (int)room;
    int info = 0;
    double *work = NULL;
    int *integers = NULL;
    double *copy = weyl_alloc_swept(&scratch, m, n);
    if (!copy)
        return weyl_no_memory(job->error);
    WEYL_ALLOC(work, &scratch, work_size, 1, job->error);
    WEYL_ALLOC(integers, &scratch, 8, k, job->error);
    if (!u)
        WEYL_ALLOC(u, &scratch, vectors ? n : 1, k, job->error);
    if (!vt)
        WEYL_ALLOC(vt, &scratch, vectors ? m : 1, k, job->error);
    WEYL_USE_LAPACK(job);
    char *mode = vectors ? "S" : "N";
    weyl_copy(job, weyl_doubles(copy, n, m), a);
    weyl_lapack.dgesdd(mode, &m, &n, copy, &m, s, vt, &m, u, &k, work, &work_size, integers, &info);
    if (info != 0) { // The slower QR iteration converges where divide and conquer may not.
        weyl_copy(job, weyl_doubles(copy, n, m), a);
        weyl_lapack.dgesvd(mode, mode, &m, &n, copy, &m, s, vt, &m, u, &k, work, &work_size, &info);
    }
    if (info != 0)
        return weyl_fail(job->error, WEYL_ERR_CONVERGENCE,
                         "LAPACK's SVD did not converge; try another solver");
    return weyl_poll(job, NAN);
}
