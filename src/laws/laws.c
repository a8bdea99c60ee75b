#include "laws/laws.h"

#include <math.h>

#include "laws/special.h"

/// The t at which exp(-t^2 / 2) = delta.
static double deviation(double delta) {
    return sqrt(-2 * log(delta));
}

double weyl_edge(double m, double n) {
    return sqrt(m) + sqrt(n);
}

double weyl_tau(double m, double n, double delta) {
    return 2 * (sqrt(5 * (m + n)) + deviation(delta));
}

double weyl_gaussian_norm(double m, double n, double delta) {
    return weyl_edge(m, n) + deviation(delta);
}

double weyl_marchenko_pastur_cdf(double beta, double x) {
    const double low = (1 - sqrt(beta)) * (1 - sqrt(beta));
    const double high = (1 + sqrt(beta)) * (1 + sqrt(beta));
    if (x <= low)
        return 0;
    if (x >= high)
        return 1;
    // x = 1 + beta - 2 r cos(phi). The half-angle form keeps the digits near both ends.
    const double r = sqrt(beta);
    const double phi = 2 * atan2(sqrt(x - low), sqrt(high - x));
    const double turn = atan2(r * sin(phi), 1 - r + (x - low) / 2);
    return fmin(fmax((phi + sin(phi) / r - (1 - beta) / beta * turn) / M_PI, 0), 1);
}

double weyl_top_share_tail(double m, double n, double x) {
    const double half_sum = (m + n - 1) / 2;
    // In logarithms: on large shapes the factor overflows while the beta tail underflows.
    const double log_factor =
        log(M_PI) / 2 + weyl_log_gamma(half_sum) - weyl_log_gamma(m / 2) - weyl_log_gamma(n / 2);
    const double log_tail =
        weyl_log_incomplete_beta((m - 1) * (n - 1) / 2, half_sum, 1 - x / (m * n));
    return fmin(exp(log_factor + log_tail), 1);
}
