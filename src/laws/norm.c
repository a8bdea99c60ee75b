// The size of the largest singular value of noise.
#include <math.h>

#include "laws/laws.h"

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
