// Figures from refitting or reordering the rows. Each draw depends on the seed and its number.
#pragma once

#include "correlate/cca/units.h"

/// A fit to all the rows.
typedef struct {
    weyl_job *job;
    weyl_cca_data data;
    weyl_reduced reduced;
    weyl_pairs pairs;
} weyl_cca_fit;

/// The ridge whose first pair correlates best on held-out rows.
weyl_status weyl_choose_ridge(weyl_job *job, const weyl_cca_data *data, double *ridge);

/** The correlation of each of `count` pairs on rows that took no part in their fit, nor in the
 * choice of a `ridge` that is WEYL_RIDGE_AUTO. NaN for a pair that no fold has. */
weyl_status weyl_held_out(const weyl_cca_fit *fit, double ridge, int64_t folds, int64_t count,
                          double *correlations);

weyl_status weyl_stability(const weyl_cca_fit *fit, double ridge, int64_t resamples, int64_t count,
                           double *stability);

/** The stepwise test of Winkler, Renaud, Smith and Nichols (2020), for `count` complete pairs.
 * `whiteners`, if not NULL, replace the pairs, and give one test of any relation at all. Rows that
 * depend on each other are not permuted, but change sign in blocks. */
weyl_status weyl_permutation_test(const weyl_cca_fit *fit, const weyl_pairs *whiteners,
                                  int64_t permutations, int64_t count, double *p_values);
