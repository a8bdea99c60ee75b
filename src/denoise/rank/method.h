// Ways to choose the rank from a spectrum, whole or partial.
#pragma once

#include "denoise/rank/law.h"

typedef struct weyl_rank_settings weyl_rank_settings;

typedef struct {
    bool needs_all_values;
    /// Its `demand` tells the solver what else it has to find.
    weyl_rank_estimate (*from_spectrum)(const weyl_noise_law *law, const weyl_spectrum *spectrum,
                                        const weyl_rank_settings *settings);
} weyl_rank_method;

extern const weyl_rank_method weyl_sequential_rank; ///< Tests each value in turn.
extern const weyl_rank_method weyl_rough_rank;      ///< Keeps what exceeds `threshold` noise edges.
extern const weyl_rank_method weyl_given_rank;
extern const weyl_rank_method weyl_given_sigma_rank; ///< Keeps what exceeds `threshold` sigmas.
extern const weyl_rank_method weyl_screenot_rank;

struct weyl_rank_settings {
    const weyl_rank_method *method;
    double sigma;           ///< Or WEYL_UNKNOWN.
    int64_t rank, max_rank; ///< Or WEYL_UNKNOWN. Only ScreeNOT reads the second.
    double threshold;
    int64_t most;   ///< A limit on the rank that is found.
    bool rough;     ///< Whether a few digits of the components will do, with no tests.
    bool tentative; ///< Whether the fit is dropped unless it leaves white noise.
    bool whole;     ///< Whether every singular value is wanted.
    /// Whether the weights that need no floor may follow, so that their vectors are wanted too.
    bool may_lack_floor;
    bool noise_is_complete; ///< Whether every entry has its noise, so that spacing can be tested.
};

static inline weyl_rank_settings weyl_rank_defaults(void) {
    return (weyl_rank_settings){&weyl_sequential_rank, WEYL_UNKNOWN, WEYL_UNKNOWN, WEYL_UNKNOWN,
                                .most = INT64_MAX};
}

static inline weyl_rank_estimate weyl_estimate_rank(const weyl_noise_law *law,
                                                    const weyl_spectrum *spectrum,
                                                    const weyl_rank_settings *settings) {
    weyl_rank_estimate estimate = settings->method->from_spectrum(law, spectrum, settings);
    estimate.sigma = settings->sigma >= 0 ? settings->sigma : estimate.sigma;
    return estimate;
}

/// The highest rank that a search goes to: the last quarter of the values gives the noise level.
static inline int64_t weyl_largest_rank(const weyl_noise_law *law, int64_t most) {
    return weyl_min(3 * weyl_law_size(law) / 4, most);
}

/// How many squares, `most` at most, exceed `square` and rounding.
int64_t weyl_count_above(const weyl_noise_law *law, const weyl_spectrum *spectrum, double square,
                         int64_t most);

/// Whether a given sigma is clearly not the level of the residual.
bool weyl_sigma_misfits(const weyl_noise_law *law, const weyl_rank_settings *settings,
                        const weyl_rank_estimate *estimate);
