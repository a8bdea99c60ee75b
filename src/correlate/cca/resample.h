// Figures from refitting or reordering the rows. Each draw depends on the seed and its number.
#pragma once

#include "base/random.h"
#include "correlate/cca/pairs.h"

/// A fit to all the rows.
typedef struct {
    weyl_job *job;
    weyl_cca_data data;
    weyl_reduced reduced;
    weyl_pairs pairs;
} weyl_cca_fit;

typedef enum { WEYL_DRAW_FOLDS, WEYL_DRAW_BOOTSTRAP, WEYL_DRAW_PERMUTATION } weyl_draw;

static inline uint64_t weyl_draw_seed(const weyl_job *job, weyl_draw kind, int64_t number) {
    return weyl_random_bits(weyl_random_bits(job->run.seed, kind), (uint64_t)number);
}

/// Fills `order` with a random permutation of 0 to `count - 1`.
void weyl_shuffle(uint64_t seed, int64_t count, int64_t *order);

/// The ridge whose first pair correlates best on held-out rows.
weyl_status weyl_choose_ridge(weyl_job *job, const weyl_cca_data *data, double *ridge);

/** The correlation of each of `count` pairs on rows that took no part in their fit, nor in the
 * choice of a `ridge` that is WEYL_RIDGE_AUTO. NaN for a pair that no fold has. */
weyl_status weyl_held_out(const weyl_cca_fit *fit, double ridge, int64_t folds, int64_t count,
                          double *correlations);

weyl_status weyl_stability(const weyl_cca_fit *fit, double ridge, int64_t resamples, int64_t count,
                           double *stability);

/** The stepwise test of Winkler, Renaud, Smith and Nichols (2020), for `count` complete pairs.
 * `whiteners`, if not NULL, replace the pairs, and give one test of any relation at all. */
weyl_status weyl_permutation_test(const weyl_cca_fit *fit, const weyl_pairs *whiteners,
                                  int64_t permutations, int64_t count, double *p_values);
