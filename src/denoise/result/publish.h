// From the final factors to a result, in the caller's units and precision.
#pragma once

#include "denoise/fit/candidate.h"
#include "denoise/result/factors.h"

weyl_status weyl_publish(const weyl_problem *problem, const weyl_candidate *candidate,
                         weyl_factors *factors, weyl_denoise_result *result);
