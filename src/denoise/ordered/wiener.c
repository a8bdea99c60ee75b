// A vector is sqrt(1 - e) times the truth plus noise of squared norm e. Plain shrinkage gives each
// of its coefficients the gain 1 - e. Here the gain is 1 - 1 / T, with T the power over the noise's
// at nearby frequencies and components (one step of empirical Bayes, after Zhong, Su and Fan 2022).
// Stein's unbiased estimate of the risk then mixes the two.
#include "denoise/ordered/wiener.h"

#include <math.h>

#include "linalg/basis.h"
#include "linalg/cosine.h"
#include "linalg/product.h"
#include "linalg/smooth.h"

// Empirical, on real matrices: halving or doubling it moves the error by under 3%.
static const double MARGIN = 1.5;     // Standard errors by which T must exceed 1.
static const double LEAST_GAIN = 0.2; // Below it e is too uncertain to divide by 1 - e.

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
        const double own = weyl_mean_around(WEYL_COMPONENT_WINDOW, NULL, means.rows, k).own;
        for (int64_t j = 0; j < means.rows; j++)
            weyl_row(weights, k)[j] = own * weyl_window_weight(WEYL_COMPONENT_WINDOW, k, j);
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
static risk find_gains(const weyl_noisy_vectors *v, const weyl_local_mean *windows, int64_t k,
                       weyl_matrix gains) {
    const weyl_local_mean across = weyl_mean_around(WEYL_COMPONENT_WINDOW, NULL, gains.rows, k);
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
    weyl_local_mean *windows = NULL;
    risk *risks = NULL;
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, count, length, &gains, job->error));
    WEYL_ALLOC(windows, &scratch, length, 1, job->error);
    WEYL_ALLOC(risks, &scratch, count, 1, job->error);
    weyl_local_means(NULL, length, windows);
    WEYL_TRY(weyl_cosine_transform(job, v.vectors, false));
    WEYL_TRY(mean_powers(job, &v, gains));
    for (int64_t k = 0; k < count; k++)
        risks[k] = find_gains(&v, windows, k, gains);
    for (int64_t k = 0; k < count; k++) {
        risk near = {0};
        for (int64_t j = 0; j < count; j++) {
            near.slope += weyl_window_weight(WEYL_COMPONENT_WINDOW, k, j) * risks[j].slope;
            near.curve += weyl_window_weight(WEYL_COMPONENT_WINDOW, k, j) * risks[j].curve;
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
