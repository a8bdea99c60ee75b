// Spectra that fall off with no flat floor of noise.
#pragma once

#include "denoise/fit/fit.h"

/// Where the candidate has no floor, fits white noise again at the level of the spectrum's low end.
weyl_status weyl_refit_without_floor(const weyl_problem *problem, weyl_candidate *candidate);
