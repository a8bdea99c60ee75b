// Ranks that are given, or that a fixed threshold decides.
#include <math.h>

#include "denoise/rank/method.h"
#include "laws/laws.h"

int64_t weyl_count_above(const weyl_noise_law *law, const weyl_spectrum *spectrum, double square,
                         int64_t most) {
    int64_t k = 0;
    while (k < weyl_min(spectrum->count, most) && spectrum->squares[k] > square &&
           !weyl_leaves_rounding(law, spectrum, k))
        k++;
    return k;
}

static weyl_rank_estimate given(const weyl_noise_law *law, const weyl_spectrum *spectrum,
                                const weyl_rank_settings *settings) {
    return weyl_estimate_at_rank(law, spectrum, settings->rank);
}

static weyl_rank_estimate above_sigma(const weyl_noise_law *law, const weyl_spectrum *spectrum,
                                      const weyl_rank_settings *settings) {
    const double limit = pow(settings->threshold * settings->sigma, 2);
    weyl_rank_estimate estimate = weyl_estimate_at_rank(
        law, spectrum, weyl_count_above(law, spectrum, limit, settings->most));
    estimate.demand.limit = fmax(fmin(limit, estimate.demand.limit), law->rounding);
    return estimate;
}

static weyl_rank_estimate above_edge(const weyl_noise_law *law, const weyl_spectrum *spectrum,
                                     const weyl_rank_settings *settings) {
    const int64_t most = weyl_min(settings->most, weyl_law_size(law) - 2);
    for (int64_t k = 0;;) {
        const double limit =
            settings->threshold * weyl_edge_99(law->rows - (double)k, law->cols - (double)k);
        const double variance = spectrum->tails[k] / weyl_residual_freedom(law, k);
        const int64_t next = weyl_count_above(law, spectrum, limit * limit * variance, most);
        if (next <= k)
            return weyl_estimate_at_rank(law, spectrum, k);
        k = next;
    }
}

const weyl_rank_method weyl_given_rank = {.from_spectrum = given};
const weyl_rank_method weyl_given_sigma_rank = {.from_spectrum = above_sigma};
const weyl_rank_method weyl_rough_rank = {.from_spectrum = above_edge};

bool weyl_sigma_misfits(const weyl_noise_law *law, const weyl_rank_settings *settings,
                        const weyl_rank_estimate *estimate) {
    const double sigma = settings->sigma;
    const double entries = weyl_residual_freedom(law, estimate->rank) / (law->symmetric ? 2 : 1);
    if (sigma < 0 || entries <= 0)
        return sigma > 0 && settings->rank < 0 && weyl_law_size(law) >= WEYL_FEWEST_LINES;
    // A tenth, and four standard errors of a standard deviation.
    return fabs(estimate->measured - sigma) > sigma * (0.1 + 4 / sqrt(2 * entries));
}
