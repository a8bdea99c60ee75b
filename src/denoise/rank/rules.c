// The shrinkers and the hard threshold are those of Gavish and Donoho (2014, 2017), and for the
// operator norm Leeb's (2022). All is in units of sigma, for an m x n matrix.
#include "denoise/rank/rules.h"

#include "laws/laws.h"
#include "laws/spike.h"

static double hard_threshold(double m, double n, double delta) {
    (void)delta;
    const double beta = fmin(m, n) / fmax(m, n);
    return sqrt(fmax(m, n) *
                (2 * (beta + 1) + 8 * beta / (beta + 1 + sqrt(beta * beta + 14 * beta + 1))));
}

static double svt_threshold(double m, double n, double delta) {
    return 2 * weyl_tau(m, n, delta);
}

typedef struct {
    double m, n, observed;
    weyl_spike spike;
} component;

static double frobenius_weight(const component *c) {
    return c->spike.value * (c->spike.left * c->spike.right);
}

static double soft_weight(const component *c) {
    return fmax(c->observed - weyl_edge(c->m, c->n), 0);
}

static double operator_weight(const component *c) {
    const double x = c->spike.value;
    return frobenius_weight(c) > 0
               ? x * sqrt((x * x + fmin(c->m, c->n)) / (x * x + fmax(c->m, c->n)))
               : 0;
}

static double nuclear_weight(const component *c) {
    const weyl_spike s = c->spike;
    const double sines = (1 - s.left * s.left) * (1 - s.right * s.right);
    return s.value * fmax(s.left * s.right - sqrt(fmax(sines, 0)), 0);
}

static const struct {
    double (*threshold)(double m, double n, double delta); ///< NULL: the noise's edge.
    double (*weight)(const component *c);                  ///< NULL: the observed value.
    bool empirical;
} RULES[] = {
    [WEYL_RULE_SHRINK] = {.weight = frobenius_weight},
    [WEYL_RULE_SVT] = {.threshold = svt_threshold},
    [WEYL_RULE_HARD] = {.threshold = hard_threshold},
    [WEYL_RULE_SOFT] = {.weight = soft_weight},
    [WEYL_RULE_OPERATOR] = {.weight = operator_weight},
    [WEYL_RULE_NUCLEAR] = {.weight = nuclear_weight},
    [WEYL_RULE_SCREENOT] = {.empirical = true},
    [WEYL_RULE_OPTSHRINK] = {.empirical = true},
};

const char *const *weyl_rule_names(void) {
    static const char *const names[] = {"shrink",  "svt",      "hard",      "soft", "operator",
                                        "nuclear", "screenot", "optshrink", NULL};
    _Static_assert(sizeof names / sizeof *names - 1 == sizeof RULES / sizeof *RULES &&
                       sizeof RULES / sizeof *RULES <= WEYL_MOST_CHOICES,
                   "one name for each rule");
    return names;
}

bool weyl_is_empirical(weyl_rule rule) {
    return RULES[rule].empirical;
}

weyl_shrinker weyl_shrinker_of(weyl_rule rule, const weyl_noise_law *law, double delta,
                               bool centred) {
    const double edge = weyl_law_edge_99(law);
    const double threshold =
        RULES[rule].threshold ? RULES[rule].threshold(law->rows, law->cols, delta) : edge;
    return (weyl_shrinker){rule, law->rows, law->cols, edge, threshold, centred};
}

static double shrunk(const weyl_shrinker *s, double observed, weyl_spike spike) {
    const component c = {s->rows, s->cols, observed, spike};
    return RULES[s->rule].weight ? RULES[s->rule].weight(&c) : observed;
}

void weyl_apply_rule(const weyl_shrinker *shrinker, const weyl_spectrum *spectrum,
                     const weyl_rank_estimate *estimate, bool fixed_rank, weyl_weights *weights) {
    if (weyl_is_empirical(shrinker->rule) && estimate->residual != WEYL_RESIDUAL_NONE) {
        weyl_weigh_empirically(shrinker, spectrum, estimate, weights);
        return;
    }
    const double sigma = estimate->sigma;
    const bool known = estimate->residual != WEYL_RESIDUAL_TOO_SMALL;
    weights->rank = 0;
    // Each mean has a variance of sigma^2 / rows, and fills a column.
    weights->loss = !known ? NAN : shrinker->centred ? sigma * sigma * shrinker->cols : 0;
    weights->threshold = sigma * shrinker->threshold;
    if (fixed_rank)
        weights->threshold =
            estimate->rank < spectrum->count ? sqrt(spectrum->squares[estimate->rank]) : 0;
    for (int64_t i = 0; i < estimate->rank; i++) {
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
                y > shrinker->edge_99 ? sigma * sigma * weyl_spike_loss(spike, eta) : s * s;
        }
        weights->observed[i] = observed;
        weights->s[i] = s;
        weights->left_cosines[i] = spike.left;
        weights->right_cosines[i] = spike.right;
        weights->rank += fixed_rank || s > 0;
    }
}
