// For Y = X + E with Gaussian noise of variance v, and F = sum f(s_i) u_i v_i', Stein's identity is
//     mean <F, E> = v div F,    div F = sum f'(s_i) + sum f(s_i) psi_i,
//     psi_i = (M - N) / s_i + 2 s_i sum_(j != i) 1 / (s_i^2 - s_j^2).
// So s_i - v psi_i estimates u_i' X v_i. Those are not negative and fall with i, which limits v.
#include "denoise/rank/stein.h"

#include <math.h>

enum { FEWEST_VALUES = 4 }; // That a limit on the variance may rest on.

static const double TIE = 1e-9; // Equal values are moved apart by this share.

// Standard errors allowed in the limit from spacing. In simulations of pure noise, 3 put it under
// the true variance once in 100 draws, and under 0.7 of it once in 1000.
static const double SPACING_MARGIN = 3;
static const double CROWDED = 0.7;

// The share of the noise that shrinking removes is near 1 on a floor, and small without one. Under
// this share the variance is lowered. Both constants were measured on photographs and spectra.
static const double FLOOR_SHARE = 0.8;
static const double CAUTION = 2;

typedef struct {
    int64_t count;    ///< N
    double long_side; ///< M
    double unit;      ///< `s` is in units of the largest value.
    double *s, *psi, *f, *spare;
} values;

/// Values that are only rounding come from dependent lines, which carry no noise of their own.
static values values_of(const weyl_noise_law *law, const weyl_spectrum *spectrum, double *room) {
    const int64_t n = weyl_count_above(law, spectrum, 0, spectrum->count);
    const int64_t all = spectrum->count;
    double *squares = room + 4 * all;
    const values v = {n,
                      fmax(law->rows, law->cols),
                      sqrt(spectrum->squares[0]),
                      room + all,
                      room + 2 * all,
                      room + 3 * all,
                      squares};
    for (int64_t i = 0; i < n; i++) {
        v.s[i] = sqrt(spectrum->squares[i]) / v.unit;
        v.s[i] = i > 0 ? fmin(v.s[i], v.s[i - 1] * (1 - TIE)) : v.s[i];
        squares[i] = v.s[i] * v.s[i];
        v.psi[i] = v.f[i] = 0;
    }
    double *restrict before = v.f; // The sums over j < i, and over j > i.
    double *restrict after = v.psi;
    for (int64_t lag = 1; lag < n; lag++) {
        for (int64_t i = 0; i < n - lag; i++) {
            const double term = 1 / (squares[i] - squares[i + lag]);
            after[i] += term;
            before[i + lag] -= term;
        }
    }
    for (int64_t i = 0; i < n; i++)
        after[i] = (v.long_side - (double)n) / v.s[i] + 2 * v.s[i] * (before[i] + after[i]);
    return v;
}

/// The signal is not negative: <F, Y> / div F for f(s) = s (1 - s^2 / b^2) on the lowest values,
/// plus one standard error.
static double limit_from_size(const values *v, double share) {
    const int64_t count = weyl_max(FEWEST_VALUES, llround(share * (double)v->count));
    const int64_t top = weyl_max(v->count - count - 1, 0);
    double product = 0;
    double divergence = 0;
    for (int64_t i = top + 1; i < v->count; i++) {
        const double t = pow(v->s[i] / v->s[top], 2);
        product += v->s[i] * (1 - t) * v->s[i];
        divergence += 1 - 3 * t + v->s[i] * (1 - t) * v->psi[i];
    }
    return divergence > FEWEST_VALUES ? product / divergence * (1 + sqrt(2 / divergence))
                                      : INFINITY;
}

/// The squared norm of the Jacobian of F, without its diagonal f'. `f` is 0 up to `top`.
static double jacobian_square(const values *v, int64_t top) {
    double sum = 0;
    for (int64_t i = top + 1; i < v->count; i++) {
        const double s = v->s[i];
        const double f = v->f[i];
        sum += (v->long_side - (double)v->count) * (f / s) * (f / s);
        for (int64_t j = 0; j < i; j++) {
            const double inverse = 1 / ((v->s[j] - s) * (v->s[j] + s));
            const double within = (v->f[j] - f) * (v->s[j] + s) * inverse;
            const double across = (v->f[j] + f) * (v->s[j] - s) * inverse;
            sum += within * within + across * across;
        }
    }
    return sum;
}

/** The signal rises with s, so noise must spread the values out. The same ratio, for
 * f(s) = (s - c)(b - s) on the lowest `count` values, with c such that f sums to 0.
 * Returns the lesser of that and `known`. */
static double limit_from_spacing(const values *v, int64_t count, double known) {
    const int64_t top = v->count - count - 1;
    const double b = v->s[top];
    double weight = 0;
    double centre = 0;
    for (int64_t i = top + 1; i < v->count; i++) {
        weight += b - v->s[i];
        centre += (b - v->s[i]) * v->s[i];
    }
    centre /= weight;
    double product = 0;
    double square = 0;
    double slopes = 0;
    double divergence = 0;
    for (int64_t i = 0; i < v->count; i++) {
        const double slope = i > top ? b + centre - 2 * v->s[i] : 0;
        v->f[i] = i > top ? (v->s[i] - centre) * (b - v->s[i]) : 0;
        product += v->f[i] * (v->s[i] - centre);
        square += v->f[i] * v->f[i];
        slopes += slope * slope;
        divergence += slope + v->f[i] * v->psi[i];
    }
    if (!(product > 0 && product < known * divergence))
        return known;
    // The variance of <F, E> / v - div F is |F|^2 / v + |Jacobian|^2.
    divergence -=
        SPACING_MARGIN * sqrt(square * divergence / product + slopes + jacobian_square(v, top));
    return product < known * divergence ? product / divergence : known;
}

static double least_limit_from_spacing(const values *v, double limit) {
    for (int64_t count = FEWEST_VALUES; count < v->count; count *= 2)
        limit = limit_from_spacing(v, count, limit);
    return limit;
}

/** Sets `eta` to the non-increasing least-squares fit to s - variance psi (pool adjacent
 * violators), clipped to [0, s]. Returns the sum of the squares of s - eta. */
static double shrink(const values *v, double variance, double *eta) {
    double *means = v->f;
    double *sizes = v->spare;
    int64_t pools = 0;
    for (int64_t i = 0; i < v->count; i++) {
        double mean = v->s[i] - variance * v->psi[i];
        double size = 1;
        while (pools > 0 && means[pools - 1] < mean) {
            size += sizes[--pools];
            mean += (means[pools] - mean) * sizes[pools] / size;
        }
        means[pools] = mean;
        sizes[pools++] = size;
    }
    double removed = 0;
    for (int64_t pool = 0, i = 0; pool < pools; pool++) {
        for (const int64_t end = i + (int64_t)sizes[pool]; i < end; i++) {
            eta[i] = fmin(fmax(means[pool], 0), v->s[i]);
            removed += (v->s[i] - eta[i]) * (v->s[i] - eta[i]);
        }
    }
    return removed;
}

weyl_stein_fit weyl_fit_stein(const weyl_noise_law *law, const weyl_spectrum *spectrum,
                              double highest, double trusted, double *room) {
    const values v = values_of(law, spectrum, room);
    weyl_stein_fit fit = {.weights = room};
    if (v.count == 0)
        return fit;
    const double entries = v.long_side * (double)v.count;
    const double known =
        fmin(spectrum->tails[0] / spectrum->squares[0] / entries, pow(highest / v.unit, 2));
    const double limit = least_limit_from_spacing(
        &v, fmin(fmin(limit_from_size(&v, 0.25), limit_from_size(&v, 0.5)), known));
    // A guess of r times the true variance keeps 1 - (1 - r)^2 of the gain, and harms past r = 2.
    const double share = shrink(&v, limit, fit.weights) / (limit * entries);
    const double variance = fmin(
        limit * pow(fmin(share / FLOOR_SHARE, 1), CAUTION * sqrt((double)v.count / v.long_side)),
        pow(trusted / v.unit, 2));
    shrink(&v, variance, fit.weights);
    for (int64_t i = 0; i < v.count; i++) {
        fit.rank += fit.weights[i] > 0;
        fit.useful_rank += fit.weights[i] > v.s[i] / 2;
        fit.weights[i] *= sqrt(spectrum->squares[i]) / v.s[i];
        fit.weights[i] = i > 0 ? fmin(fit.weights[i], fit.weights[i - 1]) : fit.weights[i];
    }
    fit.sigma_limit = sqrt(limit) * v.unit;
    fit.sigma = sqrt(variance) * v.unit;
    return fit;
}

bool weyl_is_too_crowded(const weyl_noise_law *law, const weyl_spectrum *spectrum, double sigma,
                         double *room) {
    const values v = values_of(law, spectrum, room);
    const double allowed = CROWDED * pow(sigma / v.unit, 2);
    return least_limit_from_spacing(&v, allowed) < allowed;
}

void weyl_weigh_by_stein(const weyl_shrinker *shrinker, const weyl_spectrum *spectrum,
                         const weyl_stein_fit *fit, weyl_weights *weights) {
    const double m = shrinker->rows;
    const double n = shrinker->cols;
    double removed = spectrum->tails[fit->rank];
    for (int64_t i = 0; i < fit->rank; i++) {
        weights->observed[i] = sqrt(spectrum->squares[i]);
        weights->s[i] = fit->weights[i];
        removed += pow(weights->observed[i] - weights->s[i], 2);
        // The cosines are those of an isolated component that keeps the same share r. `t` is one
        // over its true square.
        const double r = fmin(weights->s[i] / weights->observed[i], 1);
        const double t =
            2 * (1 - r) / (r * (m + n) + sqrt(pow(r * (m + n), 2) + 4 * (1 - r * r) * m * n));
        weights->left_cosines[i] = sqrt(fmax(1 - m * n * t * t, 0) / (1 + m * t));
        weights->right_cosines[i] = sqrt(fmax(1 - m * n * t * t, 0) / (1 + n * t));
    }
    weights->rank = fit->rank;
    weights->threshold = fit->rank < spectrum->count ? sqrt(spectrum->squares[fit->rank]) : 0;
    // The best estimate's error is the noise's sum of squares less that of what it removes.
    const double variance = fit->sigma * fit->sigma;
    weights->loss = fmax(variance * m * n - removed, 0) + (shrinker->centred ? variance * n : 0);
}
