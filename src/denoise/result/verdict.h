// Whether what was removed looks like the model's noise, and the notes that say what was seen.
#pragma once

#include "denoise/fit/candidate.h"
#include "denoise/result/factors.h"

#define WEYL_HEAVY_KURTOSIS 4.0
#define WEYL_CLIP_SIGMAS 5.0

/// `factors` are those of the whitened matrix.
weyl_status weyl_give_verdict(weyl_problem *problem, const weyl_candidate *trial,
                              const weyl_factors *factors, weyl_fit *fit);
