// Filling in missing values, as part of the estimate.
#pragma once

#include "denoise/fit/candidate.h"

/// weyl_choose_noise for a matrix with gaps, which end up filled from the estimate.
weyl_status weyl_fill_gaps(weyl_problem *problem, weyl_candidate *trial);
