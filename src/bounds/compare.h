#pragma once

#include "operator/operator.h"
#include "weyl/perturbation.h"

/// weyl_compare on a job that has been started, for arguments that have been checked.
weyl_status weyl_compare_job(weyl_job *job, weyl_matrix a, weyl_matrix b, int64_t rank,
                             weyl_scratch *keep, weyl_compare_result *result);

/// Fills in `max_shift`, `gap` and the bounds, from the values, `noise_norm` and `rounding`.
/// @param blur  Values of one matrix that are this close count as equal.
void weyl_apply_theorems(weyl_compare_result *result, double blur);
