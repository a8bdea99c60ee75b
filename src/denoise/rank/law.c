// Each singular value is tested against the noise that the earlier ones leave (after Kritchman and
// Nadler 2008), and the residual's spectrum by John's 1971 test of sphericity.
#include "denoise/rank/law.h"

#include "laws/laws.h"
#include "laws/spike.h"
#include "laws/wigner.h"

enum {
    SMALL_SIDE = 10,       // Up to this side Tracy-Widom's law is too coarse for a test at 1%.
    MOST_CORRECTIONS = 20, // Of the variance. Each gains a factor of about k / sqrt(mn).
};

/// Limits on what an a x b matrix of white noise shows.
struct weyl_noise_test {
    double highest_top, lowest_top; ///< Of the top square over the variance.
    double concentration, allowed;  ///< The mean of sum s^4 / (sum s^2)^2, and how far it strays.
};

static struct weyl_noise_test noise_test(double a, double b) {
    const weyl_tw_scaling law = weyl_tracy_widom_scaling(a, b);
    const double d = a * b;
    const double mean = law.center + WEYL_TW_MEAN * law.scale;
    // The variance comes from the same data, which narrows the law of the ratio (Nadler 2011).
    const double narrowing =
        (d - 2 * mean * mean / (WEYL_TW_VARIANCE * law.scale * law.scale)) / (d + 2);
    const double concentration = (a + b + 1) / (d + 2);
    const double variance =
        4 * (a - 1) * (a + 2) * (b - 1) * (b + 2) / ((d + 2) * (d + 2) * (d + 4) * (d + 6));
    return (struct weyl_noise_test){
        .highest_top = mean + (WEYL_TW_99 - WEYL_TW_MEAN) * law.scale * sqrt(fmax(narrowing, 0)),
        .lowest_top = fmin(0.9 * law.center, law.center - 5 * law.scale),
        .concentration = concentration,
        .allowed = fmax(0.1 * concentration, 4 * sqrt(variance))};
}

static double symmetric_edge_99(const weyl_noise_law *law, double a) {
    return weyl_wigner_edge_99(a, law->diagonal) + law->excess_kurtosis / sqrt(fmax(a, 1));
}

double weyl_law_edge_99(const weyl_noise_law *law) {
    return law->symmetric ? symmetric_edge_99(law, law->rows) : weyl_edge_99(law->rows, law->cols);
}

double weyl_residual_freedom(const weyl_noise_law *law, int64_t k) {
    const double a = law->rows - (double)k;
    return a * (law->symmetric ? a - 1 + law->diagonal : law->cols - (double)k);
}

/// Symmetric noise has the bulk of square noise, from half as many draws.
static struct weyl_noise_test symmetric_test(const weyl_noise_law *law, double a) {
    struct weyl_noise_test test = noise_test(a, a);
    const double edge = symmetric_edge_99(law, a);
    test.highest_top = edge * edge;
    test.lowest_top = fmin(3.6 * (a - 2), 4 * a - 20 * cbrt(a));
    test.concentration += law->excess_kurtosis / (a * a);
    test.allowed = fmax(0.1 * test.concentration, 4 * sqrt(8) / (a * a + 2 * a));
    return test;
}

static struct weyl_noise_test test_after(const weyl_noise_law *law, int64_t k) {
    if (law->symmetric)
        return symmetric_test(law, law->rows - (double)k);
    return law->tests ? law->tests[k] : noise_test(law->rows - (double)k, law->cols - (double)k);
}

/// Tracy-Widom's limit is out of reach on a short side, where the exact tail takes over.
static bool is_rare_on_short_side(double a, double b, double top) {
    const double least = fmin(a, b);
    return least <= SMALL_SIDE && least >= 2 && weyl_top_share_tail(a, b, top) < WEYL_FALSE_ALARM;
}

weyl_noise_law weyl_noise_law_of(double rows, double cols, weyl_type type, double total) {
    // Floats carry only the rounding of their storage: what needs more is computed in doubles.
    const double relative = (type == WEYL_FLOAT32 ? 3 : 32) * weyl_epsilon(type);
    return (weyl_noise_law){
        .rows = rows, .cols = cols, .rounding = relative * relative * total, .nonzeros = INFINITY};
}

weyl_status weyl_tabulate_tests(weyl_noise_law *law, weyl_scratch *keep, weyl_error *error) {
    struct weyl_noise_test *tests = NULL;
    WEYL_ALLOC(tests, keep, weyl_law_size(law), 1, error);
    for (int64_t k = 0; k < weyl_law_size(law); k++) {
        const double a = law->rows - (double)k;
        const double b = law->cols - (double)k;
        tests[k] = noise_test(a, b);
        double *high = &tests[k].highest_top;
        for (double low = 0; is_rare_on_short_side(a, b, *high) && *high - low > 1e-9 * *high;) {
            const double middle = (low + *high) / 2;
            *(is_rare_on_short_side(a, b, middle) ? high : &low) = middle;
        }
    }
    law->tests = tests;
    return WEYL_OK;
}

/// The noise that k components absorb, over what they leave, if its variance is this.
static double absorbed_share(const weyl_noise_law *law, const weyl_spectrum *spectrum, int64_t k,
                             double variance) {
    const double inverse = 1 / variance;
    double absorbed = 0;
    for (int64_t i = 0; i < k; i++)
        absorbed += 1 / weyl_spike_square(spectrum->squares[i] * inverse, law->rows - (double)k,
                                          law->cols - (double)k);
    return absorbed;
}

/// The noise variance that k components leave, corrected for the noise that they absorb.
static double residual_variance(const weyl_noise_law *law, const weyl_spectrum *spectrum,
                                int64_t k) {
    const double entries = weyl_residual_freedom(law, k);
    if (entries <= 0 || spectrum->tails[k] <= law->rounding)
        return 0;
    const double plain = spectrum->tails[k] / entries;
    double variance = plain;
    for (int round = 0; round < MOST_CORRECTIONS; round++) {
        const double absorbed = absorbed_share(law, spectrum, k, variance);
        const double change = plain * (1 + absorbed) - variance;
        variance += change;
        if (change * absorbed <= 1e-9 * variance) // The next change is about `absorbed` times this.
            break;
    }
    return variance;
}

bool weyl_exceeds_noise(const weyl_noise_law *law, const weyl_spectrum *spectrum, int64_t k) {
    const double a = law->rows - (double)k;
    const double b = law->cols - (double)k;
    const double highest = test_after(law, k).highest_top;
    // The correction of the variance is at most k / sqrt(ab), which settles most cases.
    const double uncorrected =
        spectrum->squares[k] * weyl_residual_freedom(law, k) / spectrum->tails[k];
    if (uncorrected > highest * (1 + (double)k / sqrt(a * b)))
        return true;
    // The correction rises with the variance, so one made at the highest that would do settles
    // more.
    if (uncorrected > highest &&
        uncorrected >
            highest * (1 + absorbed_share(law, spectrum, k, spectrum->squares[k] / highest)))
        return true;
    const bool final = law->tests || law->symmetric || fmin(a, b) > SMALL_SIDE;
    if (final && uncorrected <= highest)
        return false;
    const double top = spectrum->squares[k] / residual_variance(law, spectrum, k);
    return top > highest || (!final && is_rare_on_short_side(a, b, top));
}

static double concentration_after(const weyl_spectrum *spectrum, int64_t k) {
    const double inverse = 1 / spectrum->tails[k];
    double concentration = 0;
    for (int64_t i = k; i < spectrum->count; i++)
        concentration += spectrum->squares[i] * inverse * (spectrum->squares[i] * inverse);
    return concentration;
}

static bool has_white_shape(const weyl_noise_law *law, int64_t k, double concentration) {
    const struct weyl_noise_test test = test_after(law, k);
    return fabs(concentration - test.concentration) <= test.allowed;
}

/// Compares the variance of the squares, over their squared mean, with that of white noise.
static double misfit_of(const weyl_noise_law *law, int64_t k, double concentration) {
    const double size = (double)(weyl_law_size(law) - k);
    const double white = size * test_after(law, k).concentration - 1;
    const double excess = (size * concentration - 1) / white - 1;
    // Chance moves it by 2 / size. Fitted line variances narrow the spectrum, so more is allowed
    // below.
    return size > 1 ? fmax(excess - 6 / size, -excess - 10 / size) : 0;
}

static bool reaches_edge(const weyl_noise_law *law, const weyl_spectrum *spectrum, int64_t k,
                         double variance) {
    return spectrum->squares[k] >= variance * test_after(law, k).lowest_top;
}

weyl_rank_estimate weyl_estimate_at_rank(const weyl_noise_law *law, const weyl_spectrum *spectrum,
                                         int64_t k) {
    weyl_rank_estimate estimate = {.rank = k, .residual = WEYL_RESIDUAL_UNTESTED};
    estimate.demand = (weyl_demand){k, law->rounding, law->rounding};
    if (k > spectrum->count)
        return estimate;
    if (weyl_leaves_rounding(law, spectrum, k)) {
        estimate.residual = WEYL_RESIDUAL_NONE;
        return estimate;
    }
    const double variance = residual_variance(law, spectrum, k);
    estimate.sigma = estimate.measured = sqrt(variance);
    if (spectrum->whole) {
        const double concentration = concentration_after(spectrum, k);
        estimate.misfit = misfit_of(law, k, concentration);
        const bool white =
            has_white_shape(law, k, concentration) && reaches_edge(law, spectrum, k, variance);
        estimate.residual = white ? WEYL_RESIDUAL_WHITE : WEYL_RESIDUAL_NOT_WHITE;
        estimate.demand.limit = spectrum->squares[k];
    } else if (k < weyl_law_size(law)) {
        estimate.demand.limit = fmax(variance * test_after(law, k).highest_top,
                                     k < spectrum->count ? spectrum->squares[k] : 0);
    }
    estimate.demand.smallest = fmax(estimate.demand.limit, law->rounding);
    return estimate;
}

void weyl_test_sampled_residual(const weyl_noise_law *law, const weyl_spectrum *spectrum,
                                weyl_john_statistic concentration, weyl_rank_estimate *estimate) {
    const struct weyl_noise_test test = test_after(law, estimate->rank);
    const double size = (double)(weyl_law_size(law) - estimate->rank);
    const double width = size * test.concentration - 1;
    // The relative standard error of the width that the probes see, and what that does to the rest.
    const double error = sqrt(2 * (1 + width) / (size * (double)concentration.probes));
    const double stray = fabs(concentration.value / size - test.concentration);
    const double stray_error = error * width / size / (1 + width / 2);
    const double misfit = misfit_of(law, estimate->rank, concentration.value / size);
    estimate->misfit = misfit - 2.5 * error;
    if (!(stray - 4 * stray_error <= test.allowed) ||
        !reaches_edge(law, spectrum, estimate->rank, estimate->measured * estimate->measured))
        estimate->residual = WEYL_RESIDUAL_NOT_WHITE;
    else if (stray + 3 * stray_error <= test.allowed && misfit + 2 * error <= WEYL_NO_FLOOR)
        estimate->residual = WEYL_RESIDUAL_WHITE;
}

bool weyl_leaves_white_noise(const weyl_noise_law *law, const weyl_spectrum *spectrum, int64_t k) {
    if (!has_white_shape(law, k, concentration_after(spectrum, k)))
        return false;
    const double variance = residual_variance(law, spectrum, k);
    return spectrum->squares[k - 1] > variance * pow(weyl_law_edge_99(law), 2) &&
           reaches_edge(law, spectrum, k, variance);
}
