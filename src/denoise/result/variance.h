// How much of the input's variance each component holds.
#pragma once

#include "denoise/fit/candidate.h"
#include "denoise/result/factors.h"

/// Sets `explained_variance` and its ratio in a result whose factors are published.
weyl_status weyl_explain_variance(const weyl_problem *problem, const weyl_candidate *candidate,
                                  const weyl_factors *factors, weyl_denoise_result *result);
