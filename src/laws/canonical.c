#include "laws/canonical.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>

#include "laws/special.h"

double weyl_f_tail(double f, double df1, double df2) {
    return weyl_incomplete_beta(df2 / 2, df1 / 2, df2 / (df2 + df1 * f));
}

static weyl_f_test f_test(double statistic, double ratio, double df1, double df2) {
    const double f = ratio * df2 / df1;
    return (weyl_f_test){statistic, f, df1, df2, weyl_f_tail(f, df1, df2)};
}

static int64_t count_of(const weyl_canonical *c) {
    return (int64_t)fmin(c->p, c->q);
}

static double odds(double r) {
    return r * r / ((1 - r) * (1 + r));
}

weyl_f_test weyl_wilks_test(const weyl_canonical *c, int64_t skipped) {
    double log_inverse = 0;
    for (int64_t i = skipped; i < count_of(c); i++)
        log_inverse += log1p(odds(c->correlations[i]));
    const double a = c->p - (double)skipped;
    const double b = c->q - (double)skipped;
    const double t = a * a + b * b > 5 ? sqrt((a * a * b * b - 4) / (a * a + b * b - 5)) : 1;
    const double df2 = (c->freedom - (c->p + c->q + 1) / 2) * t - a * b / 2 + 1;
    return f_test(exp(-log_inverse), expm1(log_inverse / t), a * b, df2);
}

weyl_f_test weyl_pillai_test(const weyl_canonical *c) {
    const double count = (double)count_of(c);
    double sum = 0;
    for (int64_t i = 0; i < count_of(c); i++)
        sum += c->correlations[i] * c->correlations[i];
    return f_test(sum, sum / (count - sum), c->p * c->q, count * (c->freedom - fmax(c->p, c->q)));
}

weyl_f_test weyl_hotelling_test(const weyl_canonical *c) {
    const double count = (double)count_of(c);
    double sum = 0;
    for (int64_t i = 0; i < count_of(c); i++)
        sum += odds(c->correlations[i]);
    return f_test(sum, sum / count, c->p * c->q, count * (c->freedom - c->p - c->q - 1) + 2);
}

/** The upper tail of the Tracy-Widom law, as that of a shifted gamma law with the same first three
 * moments (Chiani 2014). The exact value would cost more than a small analysis. */
static double tracy_widom_tail(double z) {
    const double shape = 46.446;
    const double x = (z + 9.84801) / 0.186054;
    if (!(x > 0) || isinf(x))
        return x > 0 ? 0 : 1;
    const double front = exp(shape * log(x) - x - weyl_log_gamma(shape));
    const bool lower = x < shape;
    double sum = 0;
    double term = 1 / (lower ? shape : x);
    // The upper series is asymptotic, and its terms fall below 1e-18 before they grow.
    for (int k = 1; fabs(term) > DBL_EPSILON * sum && (lower || k < shape + x); k++) {
        sum += term;
        term *= lower ? x / (shape + k) : (shape - k) / x;
    }
    return lower ? 1 - front * sum : front * sum;
}

weyl_f_test weyl_roy_test(const weyl_canonical *c) {
    weyl_f_test test = {odds(c->correlations[0]), NAN, NAN, NAN, NAN};
    if (count_of(c) == 1) { // Then all four tests are one exact F test.
        test.p_value = weyl_wilks_test(c, 0).p_value;
        return test;
    }
    const double n = c->freedom - 1;
    const double g = 2 * asin(sqrt((fmin(c->p, c->q) - 0.5) / n));
    const double f = 2 * asin(sqrt((fmax(c->p, c->q) - 0.5) / n));
    const double center = 2 * log(tan((f + g) / 2));
    const double scale = cbrt(16 / (n * n * sin(f + g) * sin(f + g) * sin(f) * sin(g)));
    test.p_value = tracy_widom_tail((log(test.statistic) - center) / scale);
    return test;
}

double weyl_chance_correlation(double p, double q, double freedom) {
    const double a = p / freedom;
    const double b = q / freedom;
    return a + b < 1 ? sqrt(a * (1 - b)) + sqrt(b * (1 - a)) : 1;
}
