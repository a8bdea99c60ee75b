// The operator of a sparse matrix. Shifts and scales are applied to the vectors, never the matrix.
#pragma once

#include "operator/operator.h"

/** Checks `y` and makes its operator, which copies it only if a line is out of order.
 * What the operator needs besides is taken from `keep`. */
weyl_status weyl_sparse_operator(weyl_job *job, const weyl_sparse *y, weyl_scratch *keep,
                                 weyl_operator *a);
