// Every singular value to a stated accuracy, by the cheapest route that reaches it.
#pragma once

#include "operator/operator.h"

typedef struct {
    /// A value may be off by `absolute` plus `relative` times the largest. Both 0: only rounding.
    double absolute, relative;
    double *values;      ///< Receives one for each column, descending.
    weyl_matrix vectors; ///< Its rows, if any, receive the leading right singular vectors.
    double error;        ///< Receives an estimate of how far off they are, beyond rounding.
} weyl_values_request;

/// `a` has no more columns than rows. It is computed in double precision.
weyl_status weyl_singular_values(weyl_job *job, weyl_operator a, weyl_values_request *request);

/// `a`, or its transpose if that is the taller.
static inline weyl_operator weyl_upright(weyl_operator a) {
    return a.rows < a.cols ? weyl_operator_transposed(a) : a;
}
