// Subspace iteration, for a matrix that changes a little from one step to the next.
#pragma once

#include "operator/operator.h"

/** One step, of two passes. `right` holds any start, and receives the right singular vectors of
 * the projection of `a` on the span of A right; `left` and `values` receive the rest of them. */
weyl_status weyl_iterate_subspace(weyl_job *job, const weyl_operator *a, weyl_matrix left,
                                  double *values, weyl_matrix right);
