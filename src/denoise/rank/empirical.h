// Rules that take the noise's spectrum from the data, and so allow any correlation in it.
#pragma once

#include "denoise/rank/rules.h"

/** ScreeNOT's threshold (Donoho, Gavish and Romanov 2023), from a whole spectrum. `bound` is an
 * upper bound on the rank, or WEYL_UNKNOWN; the one that was used goes to `*used`. */
double weyl_screenot(const weyl_noise_law *model, const weyl_spectrum *spectrum, int64_t bound,
                     int64_t *used);

/// The weights of the level's components: whole for screenot, or OptShrink's (Nadakuditi 2014).
void weyl_weigh_empirically(const weyl_shrinker *shrinker, const weyl_spectrum *spectrum,
                            const weyl_rank_estimate *level, weyl_weights *weights);
