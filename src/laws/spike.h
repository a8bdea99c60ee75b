// What white noise of level 1 does to one component of an m x n signal (Benaych-Georges and
// Nadakuditi 2012). These are estimates, for a rank well below m and n.
#pragma once

#include <math.h>

/// The square of the true singular value behind an observed square. Below the edge: sqrt(mn).
static inline double weyl_spike_square(double observed_square, double m, double n) {
    const double b = observed_square - m - n;
    const double discriminant = b * b - 4 * m * n;
    return b > 0 && discriminant > 0 ? (b + sqrt(discriminant)) / 2 : sqrt(m * n);
}

typedef struct {
    double value;                 ///< The true singular value.
    double left, right;           ///< The cosines between the observed and the true vectors.
    double left_miss, right_miss; ///< Their squared sines, which 1 - cos^2 would lose.
} weyl_spike;

static inline weyl_spike weyl_spike_of(double observed, double m, double n) {
    const double square = weyl_spike_square(observed * observed, m, n);
    const double visible = square > sqrt(m * n) ? square - m * n / square : 0;
    return (weyl_spike){sqrt(square), sqrt(visible / (square + m)), sqrt(visible / (square + n)),
                        m * (1 + n / square) / (square + m), n * (1 + m / square) / (square + n)};
}

/// The squared error of giving the observed vectors the weight `eta`.
static inline double weyl_spike_loss(weyl_spike spike, double eta) {
    const double x = spike.value;
    const double off = eta - x * spike.left * spike.right;
    return x * x * (spike.left_miss + spike.right_miss - spike.left_miss * spike.right_miss) +
           off * off;
}
