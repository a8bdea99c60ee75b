// The shrinkers and the hard threshold are those of Gavish and Donoho (2014, 2017), and for the
// operator norm Leeb's (2022).
#include "denoise/rank/rules.h"

#include "denoise/rank/empirical.h"
#include "laws/laws.h"
#include "laws/spike.h"

static double best_hard_threshold(double m, double n) {
    const double beta = fmin(m, n) / fmax(m, n);
    return sqrt(fmax(m, n) *
                (2 * (beta + 1) + 8 * beta / (beta + 1 + sqrt(beta * beta + 14 * beta + 1))));
}

weyl_shrinker weyl_shrinker_of(weyl_rule rule, const weyl_noise_law *model, double delta,
                               bool centred) {
    const double rows = model->rows;
    const double cols = model->cols;
    const double guard = weyl_model_guard(model);
    return (weyl_shrinker){rule,
                           rows,
                           cols,
                           guard,
                           rule == WEYL_RULE_SVT    ? 2 * weyl_tau(rows, cols, delta)
                           : rule == WEYL_RULE_HARD ? best_hard_threshold(rows, cols)
                                                    : guard,
                           centred};
}

static double shrunk(const weyl_shrinker *shrinker, double observed, weyl_spike spike) {
    const double m = shrinker->rows;
    const double n = shrinker->cols;
    const double x = spike.value;
    const double overlap = spike.left * spike.right;
    switch (shrinker->rule) {
    case WEYL_RULE_SHRINK:
        return x * overlap;
    case WEYL_RULE_SOFT:
        return fmax(observed - weyl_edge(m, n), 0);
    case WEYL_RULE_OPERATOR:
        return overlap > 0 ? x * sqrt((x * x + fmin(m, n)) / (x * x + fmax(m, n))) : 0;
    case WEYL_RULE_NUCLEAR: {
        const double sines = (1 - spike.left * spike.left) * (1 - spike.right * spike.right);
        return x * fmax(overlap - sqrt(fmax(sines, 0)), 0);
    }
    default:
        return observed;
    }
}

void weyl_apply_rule(const weyl_shrinker *shrinker, const weyl_spectrum *spectrum,
                     const weyl_rank_estimate *level, bool fixed_rank, weyl_weights *weights) {
    if (weyl_is_empirical(shrinker->rule) && level->left != WEYL_LEFT_NOTHING) {
        weyl_weigh_empirically(shrinker, spectrum, level, weights);
        return;
    }
    const double sigma = level->sigma;
    const bool known = level->left != WEYL_LEFT_TOO_LITTLE;
    weights->rank = 0;
    // Each mean has a variance of sigma^2 / rows, and fills a column.
    weights->loss = !known ? NAN : shrinker->centred ? sigma * sigma * shrinker->cols : 0;
    weights->threshold = sigma * shrinker->threshold;
    if (fixed_rank)
        weights->threshold =
            level->rank < spectrum->count ? sqrt(spectrum->squares[level->rank]) : 0;
    for (int64_t i = 0; i < level->rank; i++) {
        const double observed = sqrt(spectrum->squares[i]);
        double s = observed;
        weyl_spike spike = {.left = known ? 1 : NAN, .right = known ? 1 : NAN};
        if (observed < sigma * 0x1p100) { // Past that, noise is nothing and powers overflow.
            const double y = observed / sigma;
            spike = weyl_spike_of(y, shrinker->rows, shrinker->cols);
            const double eta =
                fixed_rank || y > shrinker->threshold ? shrunk(shrinker, y, spike) : 0;
            s = eta == y ? observed : eta * sigma;
            weights->loss +=
                y > shrinker->guard ? sigma * sigma * weyl_spike_loss(spike, eta) : s * s;
        }
        weights->observed[i] = observed;
        weights->s[i] = s;
        weights->left_cosines[i] = spike.left;
        weights->right_cosines[i] = spike.right;
        weights->rank += fixed_rank || s > 0;
    }
}
