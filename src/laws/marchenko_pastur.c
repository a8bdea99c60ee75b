// The Marchenko-Pastur law (1967).
#include <math.h>

#include "laws/laws.h"

static double low_end(double beta) {
    return (1 - sqrt(beta)) * (1 - sqrt(beta));
}

static double high_end(double beta) {
    return (1 + sqrt(beta)) * (1 + sqrt(beta));
}

double weyl_marchenko_pastur_cdf(double beta, double x) {
    const double low = low_end(beta);
    const double high = high_end(beta);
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
