// The three solvers behind weyl_decompose, and what they share.
#pragma once

#include <math.h>

#include "linalg/eigen.h"
#include "operator/cost.h"
#include "operator/narrow.h"
#include "solvers/request.h"

typedef struct {
    weyl_job *job;
    const weyl_operator *a;
    const weyl_request *request;
    weyl_scratch *keep;
    weyl_decomposition *out;
    double narrow_share; ///< See weyl_narrow_share.
} weyl_solve;

/** The operator whose costs choose the route. A rough answer depends on its route, so there it is a
 * plain matrix of the same shape, whatever the storage. */
static inline weyl_operator weyl_priced_as(const weyl_solve *solve, const weyl_operator *a) {
    return solve->request->rough ? weyl_dense(weyl_doubles(NULL, a->rows, a->cols)) : *a;
}

/// For the same reason, a rough fit has one block on every processor.
static inline int weyl_block_for(const weyl_solve *solve) {
    return solve->request->rough ? WEYL_USUAL_BLOCK : weyl_first_block(solve->job, solve->a);
}

/// Lanczos in single precision gives the residual's sum of squares to 1e-6 down to this share.
#define WEYL_LANCZOS_LEAST_SHARE 1e-3

/// The same for the Gram matrix. It is summed in panels, whose errors average out.
static inline double weyl_gram_least_share(const weyl_operator *a) {
    return fmax(WEYL_GRAM_PANEL_ROWS / (double)a->rows, WEYL_LANCZOS_LEAST_SHARE);
}

/// Whether to try single precision. The factor allows for the sample's error.
static inline bool weyl_may_narrow(const weyl_solve *solve, double least_share) {
    return solve->narrow_share > 2 * least_share;
}

/** An estimate of what single precision does to the leading `keep` components of the spectrum found
 * so far, relative to their norm. `exposure` is the share of the products that hold those
 * components at full size. 0 if the request has no `panel_share`. */
double weyl_narrow_error(const weyl_solve *solve, int64_t keep, double exposure);

weyl_status weyl_solve_exact(const weyl_solve *solve);
weyl_status weyl_solve_gram(const weyl_solve *solve);
/// Leaves `out->solver` at WEYL_SOLVER_AUTO if it gives up in favour of the Gram solver.
weyl_status weyl_solve_lanczos(const weyl_solve *solve);

/** Components that are settled and taken out, so that a solver can resolve what lies far below
 * them or start afresh. */
typedef struct {
    weyl_matrix vectors;
    double *squares;
    double rest; ///< The squared Frobenius norm of what is left.
} weyl_locked;

/// Adds eigenvectors of the deflated A'A to `locked`, after refining them in double precision.
weyl_status weyl_lock(const weyl_solve *solve, weyl_scratch *scratch, weyl_matrix vectors,
                      weyl_locked *locked);
