// What noise does to a spectrum. Shapes are m x n, and the noise level sigma is 1.
#pragma once

/// The mean, variance and 99% quantile of the Tracy-Widom law for real matrices.
#define WEYL_TW_MEAN (-1.20653)
#define WEYL_TW_VARIANCE 1.60778
#define WEYL_TW_99 2.02345

/// sqrt(m) + sqrt(n), about which the spectrum of white noise ends. It is no bound.
double weyl_edge(double m, double n);
/// A bound on the norm of sub-Gaussian noise that holds with probability 1 - delta.
double weyl_tau(double m, double n, double delta);
/// The same for independent Gaussian entries (Davidson and Szarek 2001).
double weyl_gaussian_norm(double m, double n, double delta);

/// For Gaussian noise E, (||E||^2 - center) / scale is close to the Tracy-Widom law (Ma 2012).
typedef struct {
    double center, scale;
} weyl_tw_scaling;
weyl_tw_scaling weyl_tracy_widom_scaling(double m, double n);
/// The level that the norm of Gaussian noise exceeds in about 1% of draws.
double weyl_edge_99(double m, double n);
/// Accurate to 1e-9. A value costs milliseconds, and a quantile some thirty values.
double weyl_tracy_widom_cdf(double z);
double weyl_tracy_widom_quantile(double probability);

/// The Marchenko-Pastur law of s^2 / max(m, n), with beta = min(m, n) / max(m, n).
double weyl_marchenko_pastur_cdf(double beta, double x);

/** An upper bound on the chance that the largest squared singular value of Gaussian noise exceeds
 * x times the mean squared entry. It becomes tight as x nears mn. Needs m, n >= 2. */
double weyl_top_share_tail(double m, double n, double x);
