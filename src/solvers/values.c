#include "solvers/values.h"

#include <math.h>

#include "linalg/basis.h"
#include "linalg/eigen.h"
#include "linalg/product.h"
#include "linalg/svd.h"
#include "operator/symmetry.h"
#include "operator/tall_qr.h"

typedef struct {
    weyl_job *job;
    weyl_operator a;
    weyl_values_request *request;
    bool done;
    weyl_matrix triangle;
} task;

/// The Frobenius norm of what the orthonormal `vectors` leave.
static weyl_status norm_beyond(const task *t, weyl_matrix vectors, double *norm) {
    WEYL_SCRATCH(scratch);
    const weyl_operator rest = weyl_operator_deflated(t->a, vectors);
    weyl_scan scan;
    WEYL_TRY(weyl_scan_lines(t->job, &rest, &scratch, &scan));
    *norm = sqrt(scan.total);
    return WEYL_OK;
}

/// A Gram matrix blurs small values. That is harmless if there are none, or if they are all zero.
static weyl_status try_gram(void *context) {
    WEYL_SCRATCH(scratch);
    task *t = context;
    weyl_job *job = t->job;
    weyl_values_request *r = t->request;
    const int64_t n = t->a.cols;
    double *squares = r->values;
    weyl_eigen eigen;
    WEYL_TRY(weyl_eigen_alloc(job, &scratch, n, &eigen));
    job->stage = "Gram matrix";
    WEYL_TRY(weyl_gram(job, &t->a, eigen.a));
    job->stage = "eigenvalues";
    WEYL_TRY(weyl_eigen_reduce(job, &eigen));
    WEYL_TRY(weyl_eigen_values(job, &eigen, 0, n, squares));

    const double blur = 8 * weyl_epsilon(WEYL_FLOAT64) * sqrt(weyl_dot(squares, squares, n));
    const double allowed = r->absolute + r->relative * sqrt(fmax(squares[0], 0));
    int64_t clear = 0;
    while (clear < n && squares[clear] > 100 * blur && blur < allowed * sqrt(squares[clear]))
        clear++;
    if (clear == 0 || (clear < n && (clear > n / 2 || squares[clear] > 100 * blur)))
        return WEYL_OK;
    weyl_matrix vectors;
    const int64_t count = weyl_max(r->vectors.rows, clear < n ? clear : 0);
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, count, n, &vectors, job->error));
    WEYL_TRY(weyl_eigen_vectors(job, &eigen, squares, vectors));
    WEYL_TRY(weyl_orthonormalize(job, vectors, NULL));
    double rest = 0;
    if (clear < n)
        WEYL_TRY(norm_beyond(t, weyl_rows_of(vectors, 0, clear), &rest));
    t->done = rest <= allowed;
    r->error = fmax(blur / sqrt(squares[clear - 1]), rest);
    for (int64_t i = 0; i < n; i++)
        r->values[i] = i < clear ? sqrt(squares[i]) : 0;
    if (r->vectors.rows > 0)
        weyl_copy(job, r->vectors, weyl_rows_of(vectors, 0, r->vectors.rows));
    return WEYL_OK;
}

/// The eigenvalues of [0 R; R' 0] are plus and minus the singular values, with vectors (u, v).
static weyl_status solve_embedded(void *context) {
    WEYL_SCRATCH(scratch);
    const task *t = context;
    weyl_job *job = t->job;
    const weyl_values_request *r = t->request;
    const int64_t n = t->a.cols;
    double *values = NULL;
    weyl_matrix pairs;
    WEYL_ALLOC_ZEROS(values, &scratch, 2 * n + 1, 2 * n, job->error);
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, r->vectors.rows, 2 * n, &pairs, job->error));
    const weyl_operator embedded = weyl_dense(weyl_doubles(values + 2 * n, 2 * n, 2 * n));
    weyl_copy(job, weyl_block_of(embedded.data, 0, n, n, n), t->triangle);
    weyl_copy(job, weyl_block_of(embedded.data, n, 0, n, n), weyl_transposed(t->triangle));
    job->stage = "singular values";
    WEYL_TRY(weyl_eigen_all(job, &embedded, values, &pairs));
    for (int64_t i = 0; i < n; i++)
        r->values[i] = fmax(values[i], 0);
    weyl_copy(job, r->vectors, weyl_block_of(pairs, 0, n, pairs.rows, n));
    return weyl_orthonormalize(job, r->vectors, NULL);
}

weyl_status weyl_singular_values(weyl_job *job, weyl_operator a, weyl_values_request *request) {
    WEYL_SCRATCH(scratch);
    const int64_t n = a.cols;
    const double work = (double)a.rows * (double)n * (double)n;
    a.type = WEYL_FLOAT64;
    task t = {.job = job, .a = a, .request = request};
    if (request->absolute > 0 || request->relative > 0)
        WEYL_TRY(weyl_with_team(job, work, try_gram, &t));
    if (t.done)
        return WEYL_OK;
    request->error = 0;
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, n, n, &t.triangle, job->error));
    WEYL_TRY(weyl_tall_qr(job, &a, t.triangle.data));
    // For vectors LAPACK would compute them all, on threads that contend with weyl's.
    return request->vectors.rows > 0 ? weyl_with_team(job, work, solve_embedded, &t)
                                     : weyl_svd(job, t.triangle, NULL, request->values, NULL);
}
