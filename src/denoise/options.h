// Checking what a caller asks of weyl_denoise, and turning it into a model and a rule.
#pragma once

#include "denoise/rules.h"

weyl_status weyl_check_denoise(const weyl_matrix *y, const weyl_denoise_options *options,
                               weyl_error *error);

/// Whether the options call on a theorem about the matrix exactly as it was given.
static inline bool weyl_takes_matrix_whole(const weyl_denoise_options *options) {
    return options->noise == WEYL_NOISE_SUBGAUSSIAN ||
           (options->rule == WEYL_RULE_SVT && options->sigma >= 0);
}

/// Adds the given sigma, in units multiplied by `scale`, and the given rank to `model`.
weyl_shrinker weyl_apply_options(const weyl_denoise_options *options, double scale,
                                 weyl_white_model *model);
