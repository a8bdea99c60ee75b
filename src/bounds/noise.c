#include "bounds/noise.h"

#include <math.h>

#include "laws/laws.h"
#include "laws/special.h"

enum { NEWTON_STEPS = 3 };

// Edelman's bound on the density of the top value gives, with a = (p - 1) / 2,
// P(norm^2 > 2y) <= sqrt(pi) y^a exp(-y) / ((y - a + 1) Gamma(r / 2) Gamma((p - r) / 2)).
// On a thin block that beats Davidson and Szarek's bound. Both grow with r up to p / 2.
double weyl_cross_block_norm(double p, double most, double t) {
    const double r = fmin(most, p / 2);
    const double general = weyl_edge(p - r, r) + t;
    if (p < 3 || r < 1)
        return general;
    const double a = (p - 1) / 2;
    const double constant =
        (log(M_PI) + t * t) / 2 - weyl_log_gamma(r / 2) - weyl_log_gamma((p - r) / 2);
    double proved = general * general / 2;
    double y = proved;
    for (int step = 0; step < NEWTON_STEPS && y > a; step++) {
        const double excess = constant + a * log(y) - y - log(y - a + 1);
        if (excess > 0)
            break;
        proved = y;
        y -= 0.99 * excess / (a / y - 1 - 1 / (y - a + 1));
    }
    return sqrt(2 * proved);
}

// A signal only makes the singular values stochastically larger, so pure noise is the worst case.
// There the root of the tail is 1-Lipschitz. Each k gets 1 / ((k + 1)(k + 2)) of the chance.
double weyl_least_tail(double m, double n, double k, double t) {
    const double edge = weyl_edge(m, n);
    const double mean = sqrt(fmax(m * n - k * (edge * edge + 1) - 1, 0));
    const double root = fmax(mean - sqrt(t * t + 2 * log((k + 1) * (k + 2))), 0);
    return root * root;
}

double weyl_wigner_norm(double n, double t) {
    return 2 * sqrt(n) + M_SQRT2 * t;
}

double weyl_least_wigner_tail(double n, double most, double k, double t) {
    const double entries = fmax(n - most, 0) * fmax(n - most - 1, 0);
    const double norm = weyl_wigner_norm(n, t);
    return fmax(entries - 2 * t * sqrt(entries) - k * norm * norm, 0);
}
