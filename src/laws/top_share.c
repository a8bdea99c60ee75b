// The share of the largest singular value in the energy of Gaussian noise.
#include <math.h>

#include "laws/laws.h"
#include "laws/special.h"

double weyl_top_share_tail(double m, double n, double x) {
    const double half_sum = (m + n - 1) / 2;
    // In logarithms: on large shapes the factor overflows while the beta tail underflows.
    const double log_factor =
        log(M_PI) / 2 + weyl_log_gamma(half_sum) - weyl_log_gamma(m / 2) - weyl_log_gamma(n / 2);
    const double log_tail =
        weyl_log_incomplete_beta((m - 1) * (n - 1) / 2, half_sum, 1 - x / (m * n));
    return fmin(exp(log_factor + log_tail), 1);
}
