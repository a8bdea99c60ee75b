// Checking what a caller asks of weyl_denoise, and turning it into a model and a rule.
#pragma once

#include "denoise/rank/rules.h"

weyl_status weyl_check_denoise(const weyl_matrix *y, const weyl_denoise_options *options,
                               weyl_error *error);

/// The same for a matrix of any kind, which is not empty.
weyl_status weyl_check_denoise_of(int64_t rows, int64_t cols, const weyl_denoise_options *options,
                                  weyl_error *error);

/// Refuses `max_rank` where it would serve only the bounds, which `what` has not.
weyl_status weyl_refuse_bound_options(const weyl_denoise_options *options, const char *what,
                                      weyl_error *error);

static inline bool weyl_has_covariance(const weyl_denoise_options *options) {
    return options->row_cov.data || options->col_cov.data;
}

static inline bool weyl_is_count_noise(weyl_noise noise) {
    return noise == WEYL_NOISE_POISSON || noise == WEYL_NOISE_COUNTS;
}

/// Whether the options call on a theorem about, or the truncated SVD of, the matrix as given.
static inline bool weyl_skips_preprocessing(const weyl_denoise_options *options) {
    return options->noise == WEYL_NOISE_SUBGAUSSIAN ||
           (options->rule == WEYL_RULE_SVT && options->sigma >= 0) ||
           (options->rule == WEYL_RULE_HARD && options->rank >= 0 &&
            (options->noise == WEYL_NOISE_AUTO || options->noise == WEYL_NOISE_WHITE));
}

/// Adds the given sigma, in units multiplied by `scale`, and the given rank to `settings`.
weyl_shrinker weyl_apply_options(const weyl_denoise_options *options, weyl_rule rule, double scale,
                                 const weyl_noise_law *law, weyl_rank_settings *settings);

/// Whether the options leave the noise's model and level to be found from the data.
static inline bool weyl_estimates_noise(const weyl_denoise_options *o) {
    return o->noise == WEYL_NOISE_AUTO && o->sigma < 0 && !weyl_has_covariance(o) &&
           o->rule != WEYL_RULE_SVT && !weyl_is_empirical(o->rule) && !weyl_skips_preprocessing(o);
}
