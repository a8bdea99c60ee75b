// All eigenvalues of A'A, and the vectors of those that are kept. Where rounding would hide the
// values that matter, it repeats in double precision, and then without the strongest components.
#include <math.h>
#include <string.h>

#include "linalg/basis.h"
#include "linalg/eigen.h"
#include "linalg/product.h"
#include "solvers/solvers.h"

// Squares within this ratio of the largest have ten good digits, and are locked together.
static const double LOCKED_RANGE = 1e6;

// The estimate's error was measured at up to 5.2 times weyl_narrow_error times the panels' share.
static const double MOST_NARROW_ERROR = 1.7e-7;

static bool narrow_suffices(const weyl_solve *solve, weyl_demand demand) {
    const weyl_request *request = solve->request;
    return (double)request->size * demand.smallest >
               weyl_gram_least_share(solve->a) * request->total &&
           request->panel_share * weyl_narrow_error(solve, demand.keep, 1) <= MOST_NARROW_ERROR;
}

/// Both sets are orthonormal, and an overlap of e that is taken out leaves them so to e^2.
static weyl_status join_locked(weyl_job *job, weyl_matrix vectors, int64_t old) {
    WEYL_SCRATCH(scratch);
    const weyl_matrix locked = weyl_rows_of(vectors, 0, old);
    const weyl_matrix rest = weyl_rows_of(vectors, old, vectors.rows - old);
    double *taken = NULL;
    if (rest.rows <= old)
        return weyl_orthonormalize(job, vectors, NULL);
    WEYL_ALLOC(taken, &scratch, old, rest.rows, job->error);
    WEYL_TRY(weyl_orthonormalize(job, locked, NULL));
    WEYL_TRY(weyl_project_out_together(job, locked, rest, taken));
    return weyl_dot(taken, taken, old * rest.rows) < weyl_epsilon(WEYL_FLOAT64)
               ? WEYL_OK
               : weyl_orthonormalize(job, vectors, NULL);
}

static weyl_status keep_vectors(const weyl_solve *solve, const weyl_eigen *eigen,
                                const weyl_locked *locked, int64_t count) {
    weyl_decomposition *out = solve->out;
    weyl_job *job = solve->job;
    const int64_t old = weyl_min(locked->vectors.rows, count);
    WEYL_TRY(weyl_alloc_lines(solve->keep, WEYL_FLOAT64, count, solve->a->cols, &out->vectors,
                              job->error));
    WEYL_TRY(weyl_eigen_vectors(job, eigen, out->spectrum.squares + old,
                                weyl_rows_of(out->vectors, old, count - old)));
    if (old > 0) {
        weyl_copy(job, weyl_rows_of(out->vectors, 0, old), weyl_rows_of(locked->vectors, 0, old));
        WEYL_TRY(join_locked(job, out->vectors, old));
    }
    out->solver = WEYL_SOLVER_GRAM;
    out->ceiling = count < out->spectrum.count ? out->spectrum.squares[count] : 0;
    return WEYL_OK;
}

static weyl_status lock_strongest(const weyl_solve *solve, weyl_scratch *scratch,
                                  const weyl_eigen *eigen, weyl_locked *locked) {
    weyl_spectrum *spectrum = &solve->out->spectrum;
    const double *squares = spectrum->squares + locked->vectors.rows;
    int64_t count = 1;
    while (locked->vectors.rows + count < spectrum->count &&
           squares[count] * LOCKED_RANGE > squares[0])
        count++;
    weyl_matrix vectors;
    WEYL_TRY(weyl_alloc_lines(scratch, WEYL_FLOAT64, count, solve->a->cols, &vectors,
                              solve->job->error));
    WEYL_TRY(weyl_eigen_vectors(solve->job, eigen, squares, vectors));
    return weyl_lock(solve, scratch, vectors, locked);
}

weyl_status weyl_solve_gram(const weyl_solve *solve) {
    WEYL_SCRATCH(scratch);
    weyl_job *job = solve->job;
    const weyl_request *request = solve->request;

    weyl_spectrum *spectrum = &solve->out->spectrum;
    spectrum->count = request->size;
    spectrum->whole = true;
    weyl_operator a = *solve->a;
    // Many vectors from single precision cost more to make orthogonal than it saves.
    bool narrow = request->solver == WEYL_SOLVER_AUTO && !solve->out->crowded &&
                  weyl_may_narrow(solve, weyl_gram_least_share(&a));
    a.type = narrow ? WEYL_FLOAT32 : a.type;
    weyl_locked locked = {.rest = request->total};
    weyl_eigen eigen;
    WEYL_TRY(weyl_eigen_alloc(job, &scratch, a.cols, &eigen));
    for (;;) {
        const int64_t old = locked.vectors.rows;
        if (old < request->size) {
            job->stage = "Gram matrix";
            WEYL_TRY(weyl_gram(job, &a, eigen.a));
            job->stage = "eigenvalues";
            WEYL_TRY(weyl_eigen_reduce(job, &eigen));
            WEYL_TRY(
                weyl_eigen_values(job, &eigen, 0, request->size - old, spectrum->squares + old));
        }
        weyl_sum_tails(spectrum);
        const weyl_demand demand = request->demand_of(request->context, spectrum);
        narrow = narrow && narrow_suffices(solve, demand);
        solve->out->rounding = narrow ? weyl_narrow_rounding(request->total) : 0;
        // A rough fit needs no more digits than one of floats.
        const weyl_type digits =
            request->rough && a.type == WEYL_FLOAT64 ? WEYL_FLOAT32 : solve->a->type;
        if (narrow || old == request->size || locked.rest == 0 ||
            weyl_gram_resolves(a.type, digits, a.cols, locked.rest, spectrum->squares[old],
                               demand.smallest))
            return keep_vectors(solve, &eigen, &locked, demand.keep);
        if (a.type == WEYL_FLOAT64)
            WEYL_TRY(lock_strongest(solve, &scratch, &eigen, &locked));
        a = weyl_operator_deflated(a, locked.vectors);
    }
}
