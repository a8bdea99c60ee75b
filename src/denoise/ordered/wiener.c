// A vector is sqrt(1 - e) times the truth plus noise of squared norm e. Plain shrinkage gives each
// of its coefficients the gain 1 - e. Here the gain is 1 - 1 / T, with T the power over the noise's
// at nearby frequencies and components (one step of empirical Bayes, after Zhong, Su and Fan 2022).
// Stein's unbiased estimate of the risk then mixes the two.
#include "denoise/ordered/wiener.h"

#include <math.h>

#include "linalg/basis.h"
#include "linalg/cosine.h"
#include "linalg/product.h"

/// A triangular window, of half-width `first + growth (i + j) / 2` between indices i and j.
typedef struct {
    double first, growth;
} window;

// Empirical, on real matrices: halving or doubling any of these four moves the error by under 3%.
static const window FREQUENCIES = {3, 0.3};
static const window COMPONENTS = {1, 0.2};
static const double MARGIN = 1.5;     // Standard errors by which T must exceed 1.
static const double LEAST_GAIN = 0.2; // Below it e is too uncertain to divide by 1 - e.

static double weight_of(window w, int64_t i, int64_t j) {
    const double weight = 1 - (double)llabs(i - j) / (w.first + w.growth * (double)(i + j) / 2);
    return weight > 0 ? weight : 0;
}

/// A local mean, the weight in it of the entry itself, and the sum of its squared weights.
typedef struct {
    double mean, own, squares;
} local_mean;

static local_mean mean_around(window w, const double *x, int64_t length, int64_t i) {
    const int64_t reach = (int64_t)((w.first + w.growth * (double)i) / (1 - w.growth / 2));
    local_mean sums = {0};
    for (int64_t j = weyl_max(i - reach, 0); j <= weyl_min(i + reach, length - 1); j++) {
        const double weight = weight_of(w, i, j);
        sums.mean += x ? weight * x[j] : 0;
        sums.own += weight;
        sums.squares += weight * weight;
    }
    return (local_mean){sums.mean / sums.own, 1 / sums.own, sums.squares / (sums.own * sums.own)};
}

/// The means are computed three to a half-width and interpolated, so that the cost is O(length).
static void local_means(const double *x, int64_t length, local_mean *out) {
    out[0] = mean_around(FREQUENCIES, x, length, 0);
    for (int64_t from = 0, to = 0; from < length - 1; from = to) {
        const double width = FREQUENCIES.first + FREQUENCIES.growth * (double)from;
        to = weyl_min(from + (int64_t)(width / 3), length - 1);
        const local_mean a = out[from];
        const local_mean b = mean_around(FREQUENCIES, x, length, to);
        for (int64_t i = from + 1; i <= to; i++) {
            const double t = (double)(i - from) / (double)(to - from);
            out[i] = (local_mean){(1 - t) * a.mean + t * b.mean, (1 - t) * a.own + t * b.own,
                                  (1 - t) * a.squares + t * b.squares};
        }
    }
}

typedef struct {
    weyl_matrix powers;
    local_mean *rooms;
} smoothing;

static void smooth_part(void *context, int part, int parts) {
    const smoothing *s = context;
    local_mean *room = s->rooms + part * s->powers.cols;
    for (int64_t k = part; k < s->powers.rows; k += parts) {
        local_means(weyl_row(s->powers, k), s->powers.cols, room);
        for (int64_t f = 0; f < s->powers.cols; f++)
            weyl_row(s->powers, k)[f] = room[f].mean;
    }
}

weyl_status weyl_smooth_powers(weyl_job *job, weyl_matrix powers) {
    WEYL_SCRATCH(scratch);
    smoothing s = {powers, NULL};
    const int parts = weyl_parts(job, 500 * (double)(powers.rows * powers.cols));
    WEYL_ALLOC(s.rooms, &scratch, parts, powers.cols, job->error);
    weyl_parallel(job, parts, smooth_part, &s);
    return weyl_poll(job, NAN);
}

static double variance_at(const weyl_noisy_vectors *v, int64_t k, int64_t f) {
    // The floor is the rounding of a unit vector.
    return fmax(v->misses[k], 0x1p-100) * (v->spectrum ? v->spectrum[f] : 1) /
           (double)v->vectors.cols;
}

/// Sets `means` to T, for vectors that are in the cosine basis.
static weyl_status mean_powers(weyl_job *job, const weyl_noisy_vectors *v, weyl_matrix means) {
    WEYL_SCRATCH(scratch);
    weyl_matrix powers;
    weyl_matrix weights;
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, means.rows, means.cols, &powers, job->error));
    WEYL_TRY(
        weyl_alloc_lines(&scratch, WEYL_FLOAT64, means.rows, means.rows, &weights, job->error));
    for (int64_t k = 0; k < means.rows; k++) {
        const double own = mean_around(COMPONENTS, NULL, means.rows, k).own;
        for (int64_t j = 0; j < means.rows; j++)
            weyl_row(weights, k)[j] = own * weight_of(COMPONENTS, k, j);
        for (int64_t f = 0; f < means.cols; f++)
            weyl_row(powers, k)[f] = pow(weyl_row(v->vectors, k)[f], 2) / variance_at(v, k, f);
    }
    WEYL_TRY(weyl_smooth_powers(job, powers));
    return weyl_shaped_product(job, means, weights, powers, NULL);
}

/// With a share t of the Wiener gains, the risk is that of the plain gain less 2 t slope - t^2
/// curve.
typedef struct {
    double slope, curve;
    double posterior; ///< The risk of the Wiener gains, if T were known.
} risk;

/// Turns row k of `gains` from T into the gains.
static risk find_gains(const weyl_noisy_vectors *v, const local_mean *windows, int64_t k,
                       weyl_matrix gains) {
    const local_mean across = mean_around(COMPONENTS, NULL, gains.rows, k);
    const double plain = 1 - v->misses[k];
    risk r = {0};
    for (int64_t f = 0; f < gains.cols; f++) {
        const double square = pow(weyl_row(v->vectors, k)[f], 2);
        const double variance = variance_at(v, k, f);
        const double power = weyl_row(gains, k)[f];
        const double floor = 1 + MARGIN * sqrt(2 * across.squares * windows[f].squares);
        const double gain = power > floor ? 1 - floor / power : 0;
        // z d(gain) / dz, since the coefficient is part of its own T.
        const double feedback =
            gain > 0 ? 2 * (1 - gain) * across.own * windows[f].own * square / variance / power : 0;
        r.slope += (gain - plain) * v->misses[k] * square - variance * (gain + feedback - plain);
        r.curve += (gain - plain) * (gain - plain) * square;
        r.posterior += gain * variance;
        weyl_row(gains, k)[f] = gain;
    }
    return r;
}

weyl_status weyl_wiener_filter(weyl_job *job, weyl_noisy_vectors v) {
    WEYL_SCRATCH(scratch);
    const int64_t count = v.vectors.rows;
    const int64_t length = v.vectors.cols;
    weyl_matrix gains;
    local_mean *windows = NULL;
    risk *risks = NULL;
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, count, length, &gains, job->error));
    WEYL_ALLOC(windows, &scratch, length, 1, job->error);
    WEYL_ALLOC(risks, &scratch, count, 1, job->error);
    local_means(NULL, length, windows);
    WEYL_TRY(weyl_cosine_transform(job, v.vectors, false));
    WEYL_TRY(mean_powers(job, &v, gains));
    for (int64_t k = 0; k < count; k++)
        risks[k] = find_gains(&v, windows, k, gains);
    for (int64_t k = 0; k < count; k++) {
        risk near = {0};
        for (int64_t j = 0; j < count; j++) {
            near.slope += weight_of(COMPONENTS, k, j) * risks[j].slope;
            near.curve += weight_of(COMPONENTS, k, j) * risks[j].curve;
        }
        const double share = near.slope > 0 ? fmin(near.slope / near.curve, 1) : 0;
        const double plain = fmax(1 - v.misses[k], LEAST_GAIN);
        for (int64_t f = 0; f < length; f++)
            weyl_row(v.vectors, k)[f] *= 1 - share + share * weyl_row(gains, k)[f] / plain;
        // The signal has a squared norm of 1 - e, and the plain risk is e times that.
        const double saved = share * (2 * risks[k].slope - share * risks[k].curve);
        v.misses[k] =
            fmin(v.misses[k], fmax(v.misses[k] - saved / plain, risks[k].posterior / plain));
    }
    return weyl_cosine_transform(job, v.vectors, true);
}
