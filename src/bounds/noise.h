// Proved limits on Gaussian noise of level 1. Each fails with probability at most exp(-t^2 / 2).
// docs/theory.md has the proofs.
#pragma once

/// Bounds the norm of an r x (p - r) matrix, for any one r up to `most`.
double weyl_cross_block_norm(double p, double most, double t);

/** Bounds from below, for every k at once, the sum of the squared singular values after the first
 * k of any m x n signal plus noise. 0 where nothing can be said. */
double weyl_least_tail(double m, double n, double k, double t);

/// Bounds the eigenvalues of symmetric noise on one side; the diagonal's variance is at most 2.
double weyl_wigner_norm(double n, double t);

/// weyl_least_tail for symmetric noise within weyl_wigner_norm, and a rank of at most `most`.
double weyl_least_wigner_tail(double n, double most, double k, double t);
