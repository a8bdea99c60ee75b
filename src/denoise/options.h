// Checking what a caller asks of weyl_denoise, and turning it into a model and a rule.
#pragma once

#include "denoise/rules.h"

weyl_status weyl_check_denoise(const weyl_matrix *y, const weyl_denoise_options *options,
                               weyl_error *error);

/// Adds the given sigma, in units multiplied by `scale`, and the given rank to `model`.
weyl_shrinker weyl_apply_options(const weyl_denoise_options *options, double scale,
                                 weyl_white_model *model);
