// A covariance or correlation matrix is not a signal plus independent noise, and is left as it is.
#pragma once

#include "operator/operator.h"
#include "weyl/denoise.h"

typedef struct {
    weyl_matrix whole; ///< Without data if it is neither, or if the options ask for denoising.
    bool indefinite;   ///< As correlations from pairs of observed entries can be. Fit it first.
} weyl_covariance_input;

/// A matrix of exactly low rank does not count: it has no noise.
weyl_status weyl_recognise_covariance(weyl_job *job, const weyl_operator *y,
                                      const weyl_denoise_options *options, weyl_scratch *keep,
                                      weyl_covariance_input *found);

/// Whether the fit of an indefinite one has so few components that it is a signal in noise.
bool weyl_rules_out_correlations(const weyl_denoise_result *fit);

/// Turns a fit with a sigma of 0 into a result that returns the input, and says why.
weyl_status weyl_return_covariance(weyl_job *job, weyl_covariance_input found, weyl_scratch *keep,
                                   weyl_denoise_result *result);
