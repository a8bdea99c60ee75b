// Whether what was removed looks like the model's noise, and the notes that say what was seen.
#pragma once

#include "denoise/fit/inspect.h"
#include "denoise/result/factors.h"

/// `factors` are those of the whitened matrix.
weyl_status weyl_give_verdict(const weyl_problem *problem, const weyl_candidate *candidate,
                              const weyl_findings *found, const weyl_factors *factors,
                              weyl_fit *fit);
