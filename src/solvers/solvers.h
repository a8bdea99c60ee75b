// The three solvers behind weyl_decompose, and what they share.
#pragma once

#include "linalg/eigen.h"
#include "operator/cost.h"
#include "solvers/request.h"

typedef struct {
    weyl_job *job;
    const weyl_operator *a;
    const weyl_request *request;
    weyl_scratch *keep;
    weyl_decomposition *out;
} weyl_solve;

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
