// What each rule does with a singular value, and the error to expect of it.
#pragma once

#include "denoise/rank/method.h"

enum { WEYL_MOST_CHOICES = 8 }; ///< Of a rule or a solver: a stack keeps a tally of each.

/// Whether a rule takes the noise's spectrum from the data, and so needs no sigma.
bool weyl_is_empirical(weyl_rule rule);

/// A rule for one shape of matrix, in units of sigma.
typedef struct {
    weyl_rule rule;
    double rows, cols;
    double edge_99;   ///< Noise seldom exceeds this.
    double threshold; ///< Values up to this are dropped.
    bool centred; ///< Whether column means, with errors of their own, are added to the estimate.
} weyl_shrinker;

weyl_shrinker weyl_shrinker_of(weyl_rule rule, const weyl_noise_law *law, double delta,
                               bool centred);

/// The components that a rule keeps. Each array has room for the estimate's rank.
typedef struct {
    int64_t rank;
    double threshold;
    double loss; ///< An estimate of the squared Frobenius error.
    double *observed, *s, *left_cosines, *right_cosines;
} weyl_weights;

/// Points the arrays into `room`, which has 4 x `most` entries.
static inline weyl_weights weyl_weights_in(double *room, int64_t most) {
    return (weyl_weights){.observed = room,
                          .s = room + most,
                          .left_cosines = room + 2 * most,
                          .right_cosines = room + 3 * most};
}

/// With `fixed_rank` every component of the estimate stays, whatever its weight.
void weyl_apply_rule(const weyl_shrinker *shrinker, const weyl_spectrum *spectrum,
                     const weyl_rank_estimate *estimate, bool fixed_rank, weyl_weights *weights);

/// The same for an empirical rule.
void weyl_weigh_empirically(const weyl_shrinker *shrinker, const weyl_spectrum *spectrum,
                            const weyl_rank_estimate *estimate, weyl_weights *weights);
