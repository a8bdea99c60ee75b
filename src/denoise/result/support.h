// What a model of counts needs to keep its estimates in range.
#pragma once

#include "denoise/fit/candidate.h"

/// Sets `support` and the fields that go with it, in a result whose factors are published.
weyl_status weyl_publish_support(const weyl_problem *problem, const weyl_candidate *candidate,
                                 weyl_denoise_result *result);
