#include "laws/special.h"

#include <float.h>
#include <math.h>

static double away_from_zero(double x) {
    return fabs(x) < DBL_MIN / DBL_EPSILON ? DBL_MIN / DBL_EPSILON : x;
}

// The denominator 1 + d1/(1 + d2/(1 + ...)) of I_x(a, b), by Lentz's method. Below the mean of
// the law it needs at most about sqrt(max(a, b)) terms.
static double beta_fraction(double a, double b, double x) {
    enum { MOST_TERMS = 1 << 20 };
    double value = 1;
    double upper = 1;
    double lower = 0;
    for (int index = 1; index < MOST_TERMS; index++) {
        const double k = index >> 1;
        const double top = index % 2 ? -(a + k) * (a + b + k) : k * (b - k);
        const double term = top * x / ((a + index - 1) * (a + index));
        lower = 1 / away_from_zero(1 + term * lower);
        upper = away_from_zero(1 + term / upper);
        value *= upper * lower;
        if (index % 2 && !(fabs(upper * lower - 1) > 4 * DBL_EPSILON))
            break;
    }
    return value;
}

double weyl_log_incomplete_beta(double a, double b, double x) {
    if (x <= 0)
        return -INFINITY;
    if (x >= 1)
        return 0;
    const double log_front =
        a * log(x) + b * log1p(-x) + weyl_log_gamma(a + b) - weyl_log_gamma(a) - weyl_log_gamma(b);
    if (x < (a + 1) / (a + b + 2))
        return log_front - log(a * beta_fraction(a, b, x));
    return log1p(-exp(log_front) / (b * beta_fraction(b, a, 1 - x)));
}

double weyl_incomplete_beta(double a, double b, double x) {
    return exp(weyl_log_incomplete_beta(a, b, x));
}

// Airy's integral along the line Im t = 1, where it decays like a Gaussian and the trapezoid rule
// converges geometrically.
double weyl_airy(double x) {
    enum { STEPS = 130 };
    const double step = 0.05;
    double sum = 0.5;
    for (int j = 1; j <= STEPS; j++) {
        const double t = step * j;
        sum += exp(-t * t) * cos(t * (t * t / 3 + x - 1));
    }
    return step / M_PI * exp(1.0 / 3 - x) * sum;
}

double weyl_bisect(double (*f)(double parameter, double x), double parameter, double target,
                   double low, double high, double tolerance) {
    double middle = (low + high) / 2;
    while (high - low > tolerance && low < middle && middle < high) {
        if (f(parameter, middle) < target)
            low = middle;
        else
            high = middle;
        middle = (low + high) / 2;
    }
    return middle;
}
