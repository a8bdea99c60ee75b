// Shrinking a whole spectrum that has no flat floor of noise, by Stein's identity (Stein 1981;
// Candes, Sing-Long and Trzasko 2013). All of it is estimation: nothing here is a bound.
#pragma once

#include "denoise/rank/rules.h"

typedef struct {
    int64_t rank, useful_rank; ///< How many weights are above 0, and above half their value.
    double sigma_limit;        ///< The highest level of white noise that the spectrum allows.
    double sigma;              ///< The level that the weights assume, which is at most that.
    double *weights;           ///< One for each value, descending.
} weyl_stein_fit;

/// Room for the fit of `count` values: this many doubles for each.
enum { WEYL_STEIN_ROOM = 5 };

/// The weights stay in `room`. It takes about count^2 divisions.
/// `highest` is a limit on sigma from elsewhere, or infinite. The weights assume no more than
/// `trusted`, a level of noise that the data is known to have, or infinite.
weyl_stein_fit weyl_fit_stein(const weyl_noise_law *law, const weyl_spectrum *spectrum,
                              double highest, double trusted, double *room);

/// Whether the values lie closer together than noise of this level would leave them.
bool weyl_is_too_crowded(const weyl_noise_law *law, const weyl_spectrum *spectrum, double sigma,
                         double *room);

/// `weights` has room for the fit's rank.
void weyl_weigh_by_stein(const weyl_shrinker *shrinker, const weyl_spectrum *spectrum,
                         const weyl_stein_fit *fit, weyl_weights *weights);
