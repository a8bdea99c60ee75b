// How far the fitted rows are from the model: the yardstick for new rows, and those that stand out.
#pragma once

#include "denoise/fit/candidate.h"
#include "denoise/result/factors.h"

/// Sets `fitted_q` and its spread in a published result, and names the rows that are far out.
weyl_status weyl_measure_fitted_rows(const weyl_problem *problem, const weyl_candidate *candidate,
                                     const weyl_factors *factors, weyl_denoise_result *result);
