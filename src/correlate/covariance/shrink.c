#include "correlate/covariance/shrink.h"

#include <math.h>

#include "laws/laws.h"
#include "linalg/basis.h"

static double sum_of(const double *x, int64_t count) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += x[i];
    return sum;
}

/// |1 - c + c g|^2, where g is the mean of 1 / (1 - values[j] / own - i h).
static double stretch(const double *values, int64_t count, double own, double h, double c) {
    const double per_own = 1 / own;
    double real = 0;
    double imaginary = 0;
    for (int64_t j = 0; j < count; j++) {
        const double gap = 1 - values[j] * per_own;
        const double weight = 1 / (gap * gap + h * h);
        real += gap * weight;
        imaginary += h * weight;
    }
    real = 1 - c + c * real / (double)count;
    imaginary *= c / (double)count;
    return real * real + imaginary * imaginary;
}

void weyl_shrink_eigenvalues(const double *values, int64_t rank, int64_t cols, double freedom,
                             double *cleaned) {
    // Fewer directions than both sides allow: in a wide table rows repeat, else columns depend.
    const bool wide = (double)cols > freedom;
    const double p = wide ? (double)cols : (double)rank;
    const double m = wide ? (double)rank : freedom;
    const double c = p / m;
    const double h = pow(fmin(c, 1 / c), 0.7) / pow(p, 0.35); // The paper's bandwidth.
    double inverses = 0;
    for (int64_t i = 0; i < rank; i++) {
        cleaned[i] = values[i] / stretch(values, rank, values[i], h, fmin(c, 1));
        inverses += 1 / values[i];
    }
    double rest = wide ? m / ((c - 1) * inverses) : 0;

    // The jth smallest value of a nearly square matrix is about 2 / (j + |p - m| / 2) of itself
    // from the next. Where that exceeds h the kernel sees no neighbour, and the formula nears 0.
    const int64_t lone = weyl_min((int64_t)fmax(2 / h - fabs(p - m) / 2, 0), rank / 2);
    const double least = lone > 0 ? cleaned[rank - lone - 1] : 0;
    rest = wide ? fmax(rest, least) : 0;
    for (int64_t i = 0; i < cols; i++)
        cleaned[i] =
            i >= rank ? rest : fmax(cleaned[i], i >= rank - lone ? fmax(least, rest) : rest);
    const double trace = sum_of(values, wide ? cols : rank);
    weyl_scale(cleaned, cols, trace / sum_of(cleaned, cols));
    if (wide)
        return;
    // A direction that never varied: as if one row had, by the least variance that was seen.
    rest = INFINITY;
    for (int64_t i = 0; i < rank; i++)
        rest = fmin(rest, cleaned[i] / (freedom + 1));
    for (int64_t i = rank; i < cols; i++)
        cleaned[i] = fmax(rest, WEYL_NULL_EIGENVALUE * cleaned[0]);
    for (int64_t i = 0; i < rank; i++)
        cleaned[i] = fmax(cleaned[i], WEYL_NULL_EIGENVALUE * cleaned[0]);
}

/// By psi'(x) = psi'(x + 1) + 1 / x^2 and the asymptotic series, to about 1e-7.
static double trigamma(double x) {
    return x < 6 ? trigamma(x + 1) + 1 / (x * x)
                 : (1 + (0.5 + (1.0 / 6 - 1 / (30 * x * x)) / x) / x) / x;
}

void weyl_pool_log_variances(double *logs, int64_t count, double freedom) {
    const double mean = sum_of(logs, count) / (double)count;
    for (int64_t i = 0; i < count; i++)
        logs[i] -= mean;
    const double spread = weyl_dot(logs, logs, count) / (double)count;
    const double chance = trigamma(freedom / 2); // The variance of ln chi-squared.
    const double kept = spread > chance ? 1 - chance / spread : 0;
    for (int64_t i = 0; i < count; i++)
        logs[i] = mean + kept * logs[i];
}

int64_t weyl_count_factors(const double *values, int64_t rank, int64_t cols, double freedom) {
    double left = sum_of(values, rank);
    int64_t k = 0;
    for (; k < rank / 4; k++) {
        const double m = freedom - (double)k;
        const double p = (double)(cols - k);
        if (values[k] * m * p <= left * pow(weyl_edge_99(m, p), 2))
            break;
        left -= values[k];
    }
    return k;
}
