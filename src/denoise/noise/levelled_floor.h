// Whether what a levelled fit leaves is noise, or a signal that goes on below the edge.
#pragma once

#include "denoise/fit/candidate.h"

/// Between the variance of Poisson counts and their mean, beyond chance. Measured on planted ones.
#define WEYL_POISSON_RATIO 1.1

/// Whether the components are so many, or so many of them weak, that more may lie below the edge.
bool weyl_signal_fades(const weyl_candidate *candidate);

/// Gives a levelled fit that leaves no floor the weights that need none.
weyl_status weyl_look_for_floor(const weyl_problem *problem, weyl_candidate *candidate);
