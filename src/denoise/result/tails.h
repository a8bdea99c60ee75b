// Whether heavy tails in the noise have made components.
#pragma once

#include "denoise/fit/candidate.h"
#include "denoise/result/factors.h"

/// Sets `*fit` to poor, with a note, if they have or if that cannot be tested.
weyl_status weyl_test_tails(const weyl_problem *problem, const weyl_candidate *candidate,
                            const weyl_factors *factors, weyl_fit *fit);
