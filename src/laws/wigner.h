// What symmetric noise does to a spectrum. The matrix is n x n, with variance 1 off the diagonal
// and `diagonal` on it: 2 for (G + G') / sqrt(2), and 0 for a constant diagonal.
#pragma once

/// The level that the norm of Gaussian noise exceeds, at either edge, in about 1% of draws.
double weyl_wigner_edge_99(double n, double diagonal);

/// The semicircle law of eigenvalue / sqrt(n), on [-2, 2].
double weyl_semicircle_cdf(double x);
