// The covariance of a table with gaps.
#pragma once

#include "correlate/covariance/estimate.h"

/** Stochastic EM (Celeux and Diebolt 1985): draws the gaps from their law under the estimate, given
 * the rest of their rows, and estimates again. `covariance` and `mean` average the last rounds.
 * @param z       Doubles in C order, scaled to variances near 1. Its gaps are overwritten.
 * @param sample  Describes `z`, apart from its `table` and `variances`.
 * @param mean    NULL if it is known to be 0.
 * @param last    Receives the estimate of the last round. */
weyl_status weyl_estimate_with_gaps(weyl_job *job, weyl_scratch *keep, weyl_matrix z,
                                    weyl_sample sample, double *mean, weyl_matrix covariance,
                                    weyl_spectral_covariance *last);
