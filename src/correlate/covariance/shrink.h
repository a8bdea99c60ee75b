// Shrinking variances: the eigenvalues of a sample covariance, and a set of independent ones.
#pragma once

#include <stdint.h>

/// Of the largest eigenvalue: the others err by some epsilons of it, so this leaves three digits.
#define WEYL_NULL_EIGENVALUE 1e-12

/** Quadratic-inverse shrinkage (Ledoit and Wolf 2022) of the descending eigenvalues of a covariance
 * with `freedom` degrees of freedom. The first `rank` are positive, and the others count as 0.
 * All `cols` cleaned values are positive, and none is below those of the null space. */
void weyl_shrink_eigenvalues(const double *values, int64_t rank, int64_t cols, double freedom,
                             double *cleaned);

/** Pulls the logarithms of variances, each with `freedom` degrees of freedom, towards their mean
 * by the share of their spread that chance explains (James and Stein). */
void weyl_pool_log_variances(double *logs, int64_t count, double freedom);

/// How many leading eigenvalues stand above the white noise that they leave: at most a quarter.
int64_t weyl_count_factors(const double *values, int64_t rank, int64_t cols, double freedom);
