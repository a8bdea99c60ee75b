#include "laws/wigner.h"

#include <math.h>

static const double TRACY_WIDOM_995 = 2.4224; // The 99.5% quantile: half of 1% for each edge.

double weyl_wigner_edge_99(double n, double diagonal) {
    return 2 * sqrt(fmax(n + diagonal - 2.5, 0)) + TRACY_WIDOM_995 / sqrt(cbrt(fmax(n, 1)));
}

double weyl_semicircle_cdf(double x) {
    x = fmin(fmax(x, -2), 2);
    return 0.5 + (x * sqrt(4 - x * x) / 4 + asin(x / 2)) / M_PI;
}
