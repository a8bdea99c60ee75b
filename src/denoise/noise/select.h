// Choosing the noise model.
#pragma once

#include "denoise/fit/fit.h"

/// Turns a candidate that has only its input into the model that the options ask for, or that fits.
weyl_status weyl_select_noise(const weyl_problem *problem, weyl_candidate *candidate);

/// Whether the noise model is left to weyl.
bool weyl_noise_is_auto(const weyl_problem *problem);
