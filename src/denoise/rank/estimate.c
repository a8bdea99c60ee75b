// A sequential test of each singular value against the noise that the earlier ones leave (after
// Kritchman and Nadler 2008), and John's 1971 test of whether that remainder is white.
#include "denoise/rank/estimate.h"

#include "denoise/rank/empirical.h"
#include "laws/laws.h"
#include "laws/spike.h"
#include "laws/wigner.h"

enum { FEWEST_LINES = 8, SPARE_LINES = 3, SMALL_SIDE = 10, MOST_CORRECTIONS = 20 };

static const double FALSE_ALARM = 0.01;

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

static double symmetric_guard(const weyl_noise_law *model, double a) {
    return weyl_wigner_guard(a, model->diagonal) + model->excess_kurtosis / sqrt(fmax(a, 1));
}

double weyl_model_guard(const weyl_noise_law *model) {
    return model->symmetric ? symmetric_guard(model, model->rows)
                            : weyl_guard(model->rows, model->cols);
}

/// The expected sum of squares of the noise that k components leave, over its variance.
static double entries_after(const weyl_noise_law *model, int64_t k) {
    const double a = model->rows - (double)k;
    return a * (model->symmetric ? a - 1 + model->diagonal : model->cols - (double)k);
}

/// Symmetric noise has the bulk of square noise, from half as many draws.
static struct weyl_noise_test symmetric_test(const weyl_noise_law *model, double a) {
    struct weyl_noise_test test = noise_test(a, a);
    const double guard = symmetric_guard(model, a);
    test.highest_top = guard * guard;
    test.lowest_top = fmin(3.6 * (a - 2), 4 * a - 20 * cbrt(a));
    test.concentration += model->excess_kurtosis / (a * a);
    test.allowed = fmax(0.1 * test.concentration, 4 * sqrt(8) / (a * a + 2 * a));
    return test;
}

static struct weyl_noise_test test_after(const weyl_noise_law *model, int64_t k) {
    if (model->symmetric)
        return symmetric_test(model, model->rows - (double)k);
    return model->tests ? model->tests[k]
                        : noise_test(model->rows - (double)k, model->cols - (double)k);
}

/// Tracy-Widom's limit is out of reach on a short side, where the exact tail takes over.
static bool is_rare_on_short_side(double a, double b, double top) {
    const double least = fmin(a, b);
    return least <= SMALL_SIDE && least >= 2 && weyl_top_share_tail(a, b, top) < FALSE_ALARM;
}

weyl_noise_law weyl_noise_law_of(double rows, double cols, weyl_type type, double total) {
    // Floats carry only the rounding of their storage: what needs more is computed in doubles.
    const double relative = (type == WEYL_FLOAT32 ? 3 : 32) * weyl_epsilon(type);
    return (weyl_noise_law){.rows = rows,
                            .cols = cols,
                            .rounding = relative * relative * total,
                            .sigma = WEYL_UNKNOWN,
                            .rank = WEYL_UNKNOWN,
                            .most = INT64_MAX};
}

weyl_status weyl_tabulate_tests(weyl_noise_law *model, weyl_scratch *keep, weyl_error *error) {
    struct weyl_noise_test *tests = NULL;
    WEYL_ALLOC(tests, keep, weyl_model_size(model), 1, error);
    for (int64_t k = 0; k < weyl_model_size(model); k++) {
        const double a = model->rows - (double)k;
        const double b = model->cols - (double)k;
        tests[k] = noise_test(a, b);
        double *high = &tests[k].highest_top;
        for (double low = 0; is_rare_on_short_side(a, b, *high) && *high - low > 1e-9 * *high;) {
            const double middle = (low + *high) / 2;
            *(is_rare_on_short_side(a, b, middle) ? high : &low) = middle;
        }
    }
    model->tests = tests;
    return WEYL_OK;
}

/// The noise variance that k components leave, corrected for the noise that they absorb.
static double residual_variance(const weyl_noise_law *model, const weyl_spectrum *spectrum,
                                int64_t k) {
    const double a = model->rows - (double)k;
    const double b = model->cols - (double)k;
    const double entries = entries_after(model, k);
    if (entries <= 0 || spectrum->tails[k] <= model->rounding)
        return 0;
    const double plain = spectrum->tails[k] / entries;
    double variance = plain;
    for (int round = 0; round < MOST_CORRECTIONS; round++) {
        const double inverse = 1 / variance;
        double absorbed = 0;
        for (int64_t i = 0; i < k; i++)
            absorbed += 1 / weyl_spike_square(spectrum->squares[i] * inverse, a, b);
        const double change = plain * (1 + absorbed) - variance;
        variance += change;
        if (change * absorbed <= 1e-9 * variance) // The next change is about `absorbed` times this.
            break;
    }
    return variance;
}

static bool is_rounding(const weyl_noise_law *model, const weyl_spectrum *spectrum, int64_t k) {
    return spectrum->tails[k] <= model->rounding;
}

/// Whether the value after the first k is too large for noise.
static bool stands_out(const weyl_noise_law *model, const weyl_spectrum *spectrum, int64_t k) {
    const double a = model->rows - (double)k;
    const double b = model->cols - (double)k;
    const double highest = test_after(model, k).highest_top;
    // The correction of the variance is at most k / sqrt(ab), which settles most cases.
    const double uncorrected = spectrum->squares[k] * entries_after(model, k) / spectrum->tails[k];
    if (uncorrected > highest * (1 + (double)k / sqrt(a * b)))
        return true;
    const bool final = model->tests || model->symmetric || fmin(a, b) > SMALL_SIDE;
    if (final && uncorrected <= highest)
        return false;
    const double top = spectrum->squares[k] / residual_variance(model, spectrum, k);
    return top > highest || (!final && is_rare_on_short_side(a, b, top));
}

static int64_t largest_rank(const weyl_noise_law *model) {
    return weyl_min(3 * weyl_model_size(model) / 4, model->most);
}

static int64_t climb(const weyl_noise_law *model, const weyl_spectrum *spectrum, int64_t k) {
    const int64_t end = weyl_min(largest_rank(model), spectrum->count);
    while (k < end && !is_rounding(model, spectrum, k) && stands_out(model, spectrum, k))
        k++;
    return k;
}

static double concentration_after(const weyl_spectrum *spectrum, int64_t k) {
    const double inverse = 1 / spectrum->tails[k];
    double concentration = 0;
    for (int64_t i = k; i < spectrum->count; i++)
        concentration += spectrum->squares[i] * inverse * (spectrum->squares[i] * inverse);
    return concentration;
}

static bool has_white_shape(const weyl_noise_law *model, int64_t k, double concentration) {
    const struct weyl_noise_test test = test_after(model, k);
    return fabs(concentration - test.concentration) <= test.allowed;
}

/// Compares the variance of the squares, over their squared mean, with that of white noise.
static double misfit_of(const weyl_noise_law *model, int64_t k, double concentration) {
    const double size = (double)(weyl_model_size(model) - k);
    const double white = size * test_after(model, k).concentration - 1;
    const double excess = (size * concentration - 1) / white - 1;
    // Levels that were fitted to each line even out its chance variation too, which narrows the
    // width.
    return size > 1 ? fmax(excess - 6 / size, -excess - 10 / size) : 0;
}

static bool reaches_edge(const weyl_noise_law *model, const weyl_spectrum *spectrum, int64_t k,
                         double variance) {
    return spectrum->squares[k] >= variance * test_after(model, k).lowest_top;
}

static weyl_rank_estimate level_at(const weyl_noise_law *model, const weyl_spectrum *spectrum,
                                   int64_t k) {
    weyl_rank_estimate level = {.rank = k, .left = WEYL_LEFT_UNTESTED};
    level.demand = (weyl_demand){k, model->rounding, model->rounding, false};
    if (k > spectrum->count)
        return level;
    if (is_rounding(model, spectrum, k)) {
        level.left = WEYL_LEFT_NOTHING;
        return level;
    }
    const double variance = residual_variance(model, spectrum, k);
    level.sigma = level.measured = sqrt(variance);
    if (spectrum->whole) {
        const double concentration = concentration_after(spectrum, k);
        level.misfit = misfit_of(model, k, concentration);
        const bool white =
            has_white_shape(model, k, concentration) && reaches_edge(model, spectrum, k, variance);
        level.left = white ? WEYL_LEFT_WHITE : WEYL_LEFT_NOT_WHITE;
        level.demand.limit = spectrum->squares[k];
    } else if (k < weyl_model_size(model)) {
        level.demand.limit = fmax(variance * test_after(model, k).highest_top,
                                  k < spectrum->count ? spectrum->squares[k] : 0);
    }
    level.demand.smallest = fmax(level.demand.limit, model->rounding);
    return level;
}

/// Many similar components can mask each other. This looks past them for a white remainder.
static weyl_rank_estimate look_further(const weyl_noise_law *model, const weyl_spectrum *spectrum,
                                       weyl_rank_estimate level) {
    const double guard = weyl_model_guard(model);
    const int64_t end = largest_rank(model);
    for (int64_t j = level.rank + 1; j <= end; j++) {
        if (is_rounding(model, spectrum, j))
            return level_at(model, spectrum, j);
        if (!has_white_shape(model, j, concentration_after(spectrum, j)))
            continue;
        const double variance = residual_variance(model, spectrum, j);
        if (spectrum->squares[j - 1] > variance * guard * guard &&
            reaches_edge(model, spectrum, j, variance))
            return level_at(model, spectrum, climb(model, spectrum, j));
    }
    level.demand.smallest = fmax(spectrum->squares[end], model->rounding);
    return level;
}

static int64_t count_above(const weyl_noise_law *model, const weyl_spectrum *spectrum,
                           double square) {
    int64_t k = 0;
    while (k < weyl_min(spectrum->count, model->most) && spectrum->squares[k] > square &&
           !is_rounding(model, spectrum, k))
        k++;
    return k;
}

static weyl_rank_estimate level_with_sigma(const weyl_noise_law *model,
                                           const weyl_spectrum *spectrum) {
    const double limit = model->guard * model->sigma * model->guard * model->sigma;
    weyl_rank_estimate level = level_at(model, spectrum, count_above(model, spectrum, limit));
    level.demand.limit = fmax(fmin(limit, level.demand.limit), model->rounding);
    return level;
}

static weyl_rank_estimate level_from_data(const weyl_noise_law *model,
                                          const weyl_spectrum *spectrum) {
    const int64_t size = weyl_model_size(model);
    weyl_rank_estimate level = level_at(model, spectrum, climb(model, spectrum, 0));
    if (level.left == WEYL_LEFT_NOT_WHITE)
        level = look_further(model, spectrum, level);
    if (size >= FEWEST_LINES || level.left == WEYL_LEFT_NOTHING || !spectrum->whole ||
        (level.left == WEYL_LEFT_WHITE && !model->symmetric && level.rank + SPARE_LINES <= size))
        return level;
    weyl_noise_law unlimited = *model;
    unlimited.most = size;
    level = level_at(model, spectrum, count_above(&unlimited, spectrum, 0));
    level.left = WEYL_LEFT_TOO_LITTLE;
    if (level.rank == size)
        level.demand.smallest = fmax(spectrum->squares[size - 1], model->rounding);
    return level;
}

static weyl_rank_estimate rough_level(const weyl_noise_law *model, const weyl_spectrum *spectrum) {
    int64_t k = 0;
    for (;;) {
        const double limit =
            model->guard * weyl_guard(model->rows - (double)k, model->cols - (double)k);
        const double square = limit * limit * spectrum->tails[k] / entries_after(model, k);
        const int64_t next =
            weyl_min(count_above(model, spectrum, square), weyl_model_size(model) - 2);
        if (next <= k)
            return level_at(model, spectrum, k);
        k = next;
    }
}

static weyl_rank_estimate empirical_level(const weyl_noise_law *model,
                                          const weyl_spectrum *spectrum) {
    const int64_t exact = count_above(model, spectrum, 0);
    if (model->rank < 0 && exact <= largest_rank(model) && is_rounding(model, spectrum, exact))
        return level_at(model, spectrum, exact);
    int64_t bound = 0;
    const double threshold =
        weyl_screenot(model, spectrum, model->bound >= 0 ? model->bound : model->rank, &bound);
    weyl_rank_estimate level = level_at(
        model, spectrum,
        model->rank >= 0 ? model->rank : count_above(model, spectrum, threshold * threshold));
    level.threshold = threshold;
    if (level.left == WEYL_LEFT_NOTHING)
        return level;
    const bool crowded = model->rank < 0 && model->bound < 0 && 4 * level.rank > 3 * bound;
    level.left = crowded ? WEYL_LEFT_NOT_WHITE : WEYL_LEFT_WHITE;
    level.demand.smallest =
        fmax(fmin(level.demand.smallest, spectrum->squares[2 * bound]), model->rounding);
    return level;
}

weyl_rank_estimate weyl_find_level(const weyl_noise_law *model, const weyl_spectrum *spectrum) {
    weyl_rank_estimate level = model->empirical    ? empirical_level(model, spectrum)
                               : model->rank >= 0  ? level_at(model, spectrum, model->rank)
                               : model->sigma >= 0 ? level_with_sigma(model, spectrum)
                               : model->rough      ? rough_level(model, spectrum)
                                                   : level_from_data(model, spectrum);
    if (model->sigma >= 0)
        level.sigma = model->sigma;
    return level;
}

void weyl_judge_sampled(const weyl_noise_law *model, const weyl_spectrum *spectrum,
                        weyl_john_statistic concentration, weyl_rank_estimate *level) {
    const struct weyl_noise_test test = test_after(model, level->rank);
    const double size = (double)(weyl_model_size(model) - level->rank);
    const double width = size * test.concentration - 1;
    // The relative standard error of the width that the probes see, and what that does to the rest.
    const double error = sqrt(2 * (1 + width) / (size * (double)concentration.probes));
    const double stray = fabs(concentration.value / size - test.concentration);
    const double stray_error = error * width / size / (1 + width / 2);
    const double misfit = misfit_of(model, level->rank, concentration.value / size);
    level->misfit = misfit - 2.5 * error;
    if (!(stray - 4 * stray_error <= test.allowed) ||
        !reaches_edge(model, spectrum, level->rank, level->measured * level->measured))
        level->left = WEYL_LEFT_NOT_WHITE;
    else if (stray + 3 * stray_error <= test.allowed && misfit + 2 * error <= WEYL_NO_FLOOR)
        level->left = WEYL_LEFT_WHITE;
}

bool weyl_sigma_misfits(const weyl_noise_law *model, const weyl_rank_estimate *level) {
    const double entries = entries_after(model, level->rank) / (model->symmetric ? 2 : 1);
    if (model->sigma < 0 || entries <= 0)
        return model->sigma > 0 && model->rank < 0 && weyl_model_size(model) >= FEWEST_LINES;
    return fabs(level->measured - model->sigma) > model->sigma * (0.1 + 4 / sqrt(2 * entries));
}
