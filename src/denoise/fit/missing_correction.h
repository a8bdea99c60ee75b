// Imputed entries carry no noise. What that does to a fit, and how to allow for it.
#pragma once

#include "denoise/fit/candidate.h"

/// The observed entries, less the parameters of a fit of this rank.
double weyl_observed_freedom(const weyl_candidate *candidate, int64_t rank);

/// The share of an observed entry's noise that the fit leaves, on a line of this leverage.
static inline double weyl_share_left(const weyl_candidate *candidate, double leverage) {
    const double others = (1 - leverage) * (1 - candidate->input->share);
    return others / (others + leverage);
}

/// The most correlation that interpolated gaps leave in a whitened residual.
double weyl_correlation_from_gaps(const weyl_candidate *candidate, int side);

/// Tests the residual's spectrum again, allowing for lines that the gaps dilute unevenly.
void weyl_correct_misfit_for_gaps(weyl_candidate *candidate);

/// Corrects sigma and the weights, once the estimate is final.
void weyl_correct_weights_for_gaps(weyl_candidate *candidate, weyl_weights *weights);
