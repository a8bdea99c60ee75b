// QR, then the SVD of the triangle, in double precision.
#include "linalg/svd.h"
#include "operator/tall_qr.h"
#include "solvers/solvers.h"

weyl_status weyl_solve_exact(const weyl_solve *solve) {
    WEYL_SCRATCH(scratch);
    weyl_job *job = solve->job;
    const int64_t n = solve->a->cols;
    weyl_spectrum *spectrum = &solve->out->spectrum;
    double *r = NULL;
    double *vt = NULL;
    WEYL_ALLOC(r, &scratch, n, n, job->error);
    WEYL_ALLOC(vt, solve->keep, n, n, job->error);
    WEYL_TRY(weyl_tall_qr(job, solve->a, r));
    job->stage = "exact SVD";
    WEYL_TRY(weyl_svd(job, weyl_doubles(r, n, n), NULL, spectrum->squares, vt));
    spectrum->count = solve->request->size;
    spectrum->whole = true;
    for (int64_t i = 0; i < spectrum->count; i++)
        spectrum->squares[i] *= spectrum->squares[i];
    weyl_sum_tails(spectrum);
    const int64_t kept = solve->request->demand_of(solve->request->context, spectrum).keep;
    solve->out->solver = WEYL_SOLVER_EXACT;
    solve->out->vectors = weyl_doubles(vt, kept, n);
    solve->out->ceiling = kept < spectrum->count ? spectrum->squares[kept] : 0;
    return WEYL_OK;
}
