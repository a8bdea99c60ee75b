// The serial correlation of the noise along one side, from a fit.
#pragma once

#include "denoise/fit/candidate.h"

/** The covariances at lags 0 to 2 in a sample of the series: of the residual alone, and `whole`,
 * with the noise that the components took. */
weyl_status weyl_measure_covariances(const weyl_problem *problem, int side,
                                     const weyl_candidate *candidate, double residual[3],
                                     double whole[3]);

/** One step of expectation and maximisation for a serial side's correlations and, if `opening`,
 * for the variance of its first entry. `next` starts as a copy of the candidate's covariance. */
weyl_status weyl_update_lags(const weyl_problem *problem, int side, bool opening,
                             const weyl_candidate *candidate, weyl_noise_covariance *next);

/// Whether neighbours are alike in what a fit with levels leaves, in the caller's units.
weyl_status weyl_removes_correlated(const weyl_problem *problem, const weyl_candidate *candidate,
                                    bool *correlated);
