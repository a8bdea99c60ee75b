// Choosing the noise model.
#pragma once

#include "denoise/fit/candidate.h"

/// Leaves in `trial` the model that the options ask for, or that fits, with its final fit.
weyl_status weyl_choose_noise(weyl_problem *problem, weyl_candidate *trial);

/// Whitens by the trial's sides and fits under the options: their sigma, rank and rule.
weyl_status weyl_fit_as_asked(const weyl_problem *problem, weyl_candidate *trial);

/// Whether the noise model is left to weyl.
bool weyl_noise_is_open(const weyl_problem *problem);

/// Replaces the trial by that of Poisson counts, if they fit.
weyl_status weyl_prefer_counts(const weyl_problem *problem, weyl_candidate *trial);

/// Fits again at the level of the spectrum's low end, so that little signal is lost.
weyl_status weyl_be_cautious(const weyl_problem *problem, weyl_candidate *trial);
