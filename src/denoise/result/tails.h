// Whether noise that is not Gaussian has made components.
#pragma once

#include "denoise/fit/inspect.h"

/// Makes `*fit` poor, with a note, if it may have.
weyl_status weyl_test_tails(const weyl_problem *problem, const weyl_candidate *candidate,
                            const weyl_findings *found, weyl_fit *fit);
