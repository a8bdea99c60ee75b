// The Tracy-Widom law for real matrices.
#include <math.h>

#include "laws/laws.h"
#include "laws/special.h"

enum { NODES = 40 };
static const double reach = 8; // The law has less than 1e-8 of its mass outside [-reach, reach].

weyl_tw_scaling weyl_tracy_widom_scaling(double m, double n) {
    const double a = sqrt(m - 0.5);
    const double b = sqrt(n - 0.5);
    return (weyl_tw_scaling){(a + b) * (a + b), (a + b) * cbrt((a + b) / (a * b))};
}

double weyl_edge_99(double m, double n) {
    const weyl_tw_scaling law = weyl_tracy_widom_scaling(m, n);
    return sqrt(law.center + WEYL_TW_99 * law.scale);
}

// The Gauss-Legendre rule on [0, length], by Newton's method on the Legendre polynomial.
static void gauss_legendre(double length, double *nodes, double *weights) {
    for (int i = 0; i < NODES; i++) {
        double x = cos(M_PI * (i + 0.75) / (NODES + 0.5));
        double slope = 1;
        for (int step = 0; step < 5; step++) {
            double previous = 1;
            double value = x;
            for (int degree = 2; degree <= NODES; degree++) {
                const double next =
                    ((2 * degree - 1) * x * value - (degree - 1) * previous) / degree;
                previous = value;
                value = next;
            }
            slope = NODES * (x * value - previous) / (x * x - 1);
            x -= value / slope;
        }
        nodes[i] = length * (1 - x) / 2;
        weights[i] = length / ((1 - x * x) * slope * slope);
    }
}

// Of a positive definite matrix, from its lower triangle, which it overwrites.
static double determinant(double a[NODES][NODES]) {
    double product = 1;
    for (int k = 0; k < NODES; k++) {
        if (a[k][k] <= 0) // Rounding, far in the left tail.
            return 0;
        product *= a[k][k];
        for (int i = k + 1; i < NODES; i++)
            for (int j = k + 1; j <= i; j++)
                a[i][j] -= a[i][k] * a[j][k] / a[k][k];
    }
    return product;
}

// The Fredholm determinant of the kernel Ai(x + y + z), by quadrature (Bornemann 2010).
double weyl_tracy_widom_cdf(double z) {
    if (z < -reach)
        return 0;
    if (z > reach)
        return 1;
    double nodes[NODES];
    double weights[NODES];
    double a[NODES][NODES];
    gauss_legendre(12 - z, nodes, weights);
    for (int i = 0; i < NODES; i++)
        for (int j = 0; j <= i; j++)
            a[i][j] = (i == j) - sqrt(weights[i] * weights[j]) * weyl_airy(nodes[i] + nodes[j] + z);
    return determinant(a);
}

static double cdf(double unused, double z) {
    (void)unused;
    return weyl_tracy_widom_cdf(z);
}

double weyl_tracy_widom_quantile(double probability) {
    return weyl_bisect(cdf, 0, probability, -reach, reach, 1e-8);
}
