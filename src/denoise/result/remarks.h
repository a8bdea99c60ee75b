// Notes about the noise model and the components that do not change the verdict.
#pragma once

#include "denoise/fit/candidate.h"
#include "denoise/result/factors.h"

/// `factors` are in the user's coordinates, before dead lines are put back.
weyl_status weyl_remark_on_result(const weyl_problem *problem, const weyl_candidate *candidate,
                                  const weyl_factors *factors);
