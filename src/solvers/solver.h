// The leading singular values and right vectors of an operator. A solver does not know how many are
// wanted: it shows what it has found so far to a rank method, which says.
#pragma once

#include "linalg/eigen.h"
#include "operator/cost.h"
#include "solvers/request.h"

/** Runs the requested solver, or the one that the shape and the first passes favour. The Gram
 * solver takes over from Lanczos where that is cheaper or the whole spectrum is needed. Under
 * WEYL_SOLVER_AUTO one that does not converge hands over: Lanczos to Gram, and Gram to exact.
 * `a` should have no more columns than rows. Results are taken from `keep`. */
weyl_status weyl_decompose(weyl_job *job, const weyl_operator *a, const weyl_request *request,
                           weyl_scratch *keep, weyl_decomposition *out);

/// Improves `found->concentration` with one more pass.
weyl_status weyl_probe(weyl_job *job, const weyl_operator *a, weyl_decomposition *found);

/// The left singular vectors that go with the first `count` right ones. It may use up `images`.
weyl_status weyl_left_vectors(weyl_job *job, const weyl_operator *a,
                              const weyl_decomposition *found, int64_t count, weyl_scratch *keep,
                              weyl_matrix *left);
