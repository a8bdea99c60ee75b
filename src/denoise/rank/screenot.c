// ScreeNOT (Donoho, Gavish and Romanov 2023) and OptShrink (Nadakuditi 2014) take the noise's
// spectrum from the data, and so allow any correlation in it.
#include <math.h>

#include "denoise/rank/rules.h"

/// The D-transform of a noise spectrum at y is short_side times long_side.
typedef struct {
    double short_side, long_side;
    double slope; ///< The derivative of its logarithm.
} transform;

/// The first `imputed` values are replaced by a guess at the noise under them, or else left out.
static double noise_value(const weyl_spectrum *spectrum, int64_t imputed, int64_t i) {
    if (i >= imputed)
        return sqrt(spectrum->squares[i]);
    const double top = sqrt(spectrum->squares[imputed]);
    const double drop = top - sqrt(spectrum->squares[2 * imputed]);
    return top + drop * (1 - pow((double)i / (double)imputed, 2.0 / 3)) / (cbrt(4) - 1);
}

static transform transform_at(const weyl_spectrum *spectrum, int64_t first, int64_t imputed,
                              double ratio, double y) {
    const double count = (double)(spectrum->count - first);
    double f = 0; // Times y, and its derivative times y^2, so that nothing overflows.
    double derivative = 0;
    for (int64_t i = first; i < spectrum->count; i++) {
        const double z = noise_value(spectrum, imputed, i) / y;
        f += 1 / (1 - z * z) / count;
        derivative -= (1 + z * z) / pow(1 - z * z, 2) / count;
    }
    const double h = ratio * f + 1 - ratio;
    return (transform){f / y, h / y, (derivative / f + (ratio * derivative - 1 + ratio) / h) / y};
}

static double threshold_for(const weyl_spectrum *spectrum, double ratio, int64_t bound) {
    double low = noise_value(spectrum, bound, 0);
    double high = 3 * low;
    while (high - low > 1e-12 * high) {
        const double y = (low + high) / 2;
        *(y * transform_at(spectrum, 0, bound, ratio, y).slope < -4 ? &low : &high) = y;
    }
    return high;
}

/// `bound` limits the rank, or is WEYL_UNKNOWN. The one that was used goes to `*used`.
static double screenot(const weyl_noise_law *law, const weyl_spectrum *spectrum, int64_t bound,
                       int64_t *used) {
    const double ratio = fmin(law->rows, law->cols) / fmax(law->rows, law->cols);
    const int64_t largest = weyl_max((spectrum->count - 2) / 2, 0);
    *used = weyl_min(bound >= 0 ? bound : weyl_max(spectrum->count / 8, 4), largest);
    for (;;) {
        const double threshold = threshold_for(spectrum, ratio, *used);
        // Components that nearly fill the bound, or bend the spectrum just past it, call for more.
        const bool crowded = spectrum->squares[*used * 3 / 4] > threshold * threshold ||
                             spectrum->squares[*used] > 4 * spectrum->squares[2 * *used];
        if (bound >= 0 || *used == largest || !crowded)
            return threshold;
        *used = weyl_min(2 * *used, largest);
    }
}

static weyl_rank_estimate screenot_rank(const weyl_noise_law *law, const weyl_spectrum *spectrum,
                                        const weyl_rank_settings *s) {
    const int64_t exact = weyl_count_above(law, spectrum, 0, s->most);
    if (s->rank < 0 && exact <= weyl_largest_rank(law, s->most) &&
        weyl_leaves_rounding(law, spectrum, exact))
        return weyl_estimate_at_rank(law, spectrum, exact);
    int64_t bound = 0;
    const double threshold =
        screenot(law, spectrum, s->max_rank >= 0 ? s->max_rank : s->rank, &bound);
    weyl_rank_estimate estimate = weyl_estimate_at_rank(
        law, spectrum,
        s->rank >= 0 ? s->rank : weyl_count_above(law, spectrum, threshold * threshold, s->most));
    estimate.threshold = threshold;
    if (estimate.residual == WEYL_RESIDUAL_NONE)
        return estimate;
    const bool crowded = s->rank < 0 && s->max_rank < 0 && 4 * estimate.rank > 3 * bound;
    estimate.residual = crowded ? WEYL_RESIDUAL_NOT_WHITE : WEYL_RESIDUAL_WHITE;
    estimate.demand.smallest =
        fmax(fmin(estimate.demand.smallest, spectrum->squares[2 * bound]), law->rounding);
    return estimate;
}

const weyl_rank_method weyl_screenot_rank = {true, screenot_rank};

void weyl_weigh_empirically(const weyl_shrinker *shrinker, const weyl_spectrum *spectrum,
                            const weyl_rank_estimate *estimate, weyl_weights *weights) {
    const int64_t rank = estimate->rank;
    const bool tall = shrinker->rows >= shrinker->cols;
    const double ratio =
        (double)(spectrum->count - rank) / (fmax(shrinker->rows, shrinker->cols) - (double)rank);
    weights->rank = rank;
    weights->threshold = estimate->threshold;
    weights->loss = shrinker->centred ? estimate->sigma * estimate->sigma * shrinker->cols : 0;
    for (int64_t i = 0; i < rank; i++) {
        const double y = sqrt(spectrum->squares[i]);
        double best = y;
        double cosines[2] = {1, 1}; // On the short side and on the long one.
        if (rank < spectrum->count && spectrum->squares[i] <= spectrum->squares[rank]) {
            best = cosines[0] = cosines[1] = 0;
        } else if (rank < spectrum->count) {
            const transform d = transform_at(spectrum, rank, 0, ratio, y);
            best = fmin(-2 / d.slope, y);
            cosines[0] = sqrt(fmin(best * d.short_side, 1));
            cosines[1] = sqrt(fmin(best * d.long_side, 1));
            weights->loss += fmax(1 / d.short_side / d.long_side - best * best, 0);
        }
        weights->observed[i] = y;
        weights->s[i] = shrinker->rule == WEYL_RULE_SCREENOT ? y : best;
        weights->left_cosines[i] = cosines[tall];
        weights->right_cosines[i] = cosines[!tall];
        weights->loss += pow(weights->s[i] - best, 2);
    }
}
