// Filled entries carry no noise. What that does to a fit, and how to allow for it.
#pragma once

#include "denoise/fit/candidate.h"

/// The observed entries, less the parameters of a fit of this rank.
double weyl_observed_freedom(const weyl_problem *problem, const weyl_noise_law *model,
                             int64_t rank);

/// The share of an observed entry's noise that the fit leaves, on a line of this leverage.
static inline double weyl_share_left(const weyl_problem *problem, double leverage) {
    const double others = (1 - leverage) * (1 - problem->gaps.share);
    return others / (others + leverage);
}

/// The most correlation that interpolated gaps leave in a whitened residual.
double weyl_correlation_from_gaps(const weyl_problem *problem, const weyl_noise_side *side);

/// Judges the fit's spectrum again, allowing for lines that the gaps dilute unevenly.
void weyl_judge_diluted(const weyl_problem *problem, weyl_candidate *trial);

/// Corrects the level and the weights, once the estimate is final.
void weyl_allow_for_gaps(const weyl_problem *problem, weyl_candidate *trial, weyl_weights *weights);
