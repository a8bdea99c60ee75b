// Whether an estimate of counts is further from their rates than the counts themselves are.
#pragma once

#include "denoise/fit/candidate.h"

/// Between the variance of Poisson counts and their mean, beyond chance. Measured on planted ones.
#define WEYL_POISSON_RATIO 1.1

/// Sums of squares, scaled. For Poisson counts the estimate's error is noise + removed - 2 shared.
typedef struct {
    double noise, removed;
    double shared; ///< The expected product of the noise with what is removed.
} weyl_count_risk;

/// The mean of Poisson's variance over the live entries, scaled, where a gap has none.
double weyl_mean_count(const weyl_problem *problem, const weyl_input *input);

/// The sum of those variances, each times its row's and its column's weight.
weyl_status weyl_sum_variances(const weyl_problem *problem, const weyl_input *input,
                               double *const weights[2], double *sum);

weyl_status weyl_measure_count_risk(const weyl_problem *problem, const weyl_candidate *candidate,
                                    weyl_count_risk *risk);

/** Tests the estimate of `candidate`, a fit of `fitted`, against the counts of `problem`, which
 * `input` holds. The two problems differ if outliers were replaced. */
weyl_status weyl_removes_rates(const weyl_problem *problem, const weyl_input *input,
                               const weyl_problem *fitted, const weyl_candidate *candidate,
                               bool *removes);
