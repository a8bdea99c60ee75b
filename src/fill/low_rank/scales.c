// A noise level for each line. Each line's own log variance is pulled towards what the others
// predict, by the share of the spread that chance explains (as in Smyth 2004).
#include <string.h>

#include "base/select.h"
#include "fill/low_rank/model.h"
#include "linalg/basis.h"
#include "linalg/product.h"

static const double SIGNIFICANT = 3.5;   // Standard errors of the spread.
static const double FAINT_SPREAD = 0.01; // Levels within about 5% count as equal.

static const double DEEPEST_FALL = 7; // Of a log variance under the median: 33 times in level.

typedef struct {
    int64_t count;
    double *logs;    ///< Without bias. They become the pulled ones.
    double *chances; ///< The variance of each: infinite if the line says nothing.
} log_variances;

/// The mean and variance of the logarithm of a chi-square, by their series in 1 / freedom.
static void set_log_variance(const log_variances *v, int64_t i, double squares, double freedom) {
    const bool known = freedom >= 1.5 && squares > 0;
    v->logs[i] = known ? log(squares / freedom) + (1 + 1 / (3 * freedom)) / freedom : 0;
    v->chances[i] = known ? (2 + (2 + 4 / (3 * freedom)) / freedom) / freedom : INFINITY;
}

/// The variance of the logs about `centre + slope guide` beyond chance, and its standard error.
static double excess_spread(const log_variances *v, const double *guide, double centre,
                            double slope, double *error) {
    double misfit = 0;
    double weight = 0;
    double known = 0;
    for (int64_t i = 0; i < v->count; i++) {
        misfit += pow(v->logs[i] - centre - (guide ? slope * guide[i] : 0), 2) / v->chances[i];
        weight += 1 / v->chances[i];
        known += isfinite(v->chances[i]) != 0;
    }
    *error = known > 1 ? sqrt(2 * known) / weight : INFINITY;
    return known > 1 ? fmax(misfit - known + 1, 0) / weight : 0;
}

/** Pulls the logs towards their regression on `guide`, which may be NULL, with a slope from 0 (one
 * level for all) to 1. Returns false, making them equal, if they differ by no more than chance. */
static bool pull(const log_variances *v, const double *guide) {
    double weight = 0;
    double means[2] = {0, 0};
    for (int64_t i = 0; i < v->count; i++) {
        weight += 1 / v->chances[i];
        means[0] += v->logs[i] / v->chances[i];
        means[1] += guide ? guide[i] / v->chances[i] : 0;
    }
    means[0] = weight > 0 ? means[0] / weight : 0;
    means[1] = weight > 0 ? means[1] / weight : 0;
    double error = 0;
    double spread = excess_spread(v, NULL, means[0], 0, &error);
    const bool differ = spread > fmax(SIGNIFICANT * error, FAINT_SPREAD);
    double square = 0;
    double product = 0;
    for (int64_t i = 0; differ && guide && i < v->count; i++) {
        square += pow(guide[i] - means[1], 2) / v->chances[i];
        product += (guide[i] - means[1]) * (v->logs[i] - means[0]) / v->chances[i];
    }
    const double slope = square > 0 ? fmin(fmax(product / square, 0), 1) : 0;
    const double centre = means[0] - slope * means[1];
    spread = differ ? excess_spread(v, guide, centre, slope, &error) : 0;
    for (int64_t i = 0; i < v->count; i++) {
        const double expected = centre + (guide ? slope * guide[i] : 0);
        v->logs[i] = expected + (v->logs[i] - expected) * spread / (spread + v->chances[i]);
    }
    return differ;
}

static weyl_status alloc_logs(const weyl_low_rank *m, int64_t count, weyl_scratch *keep,
                              log_variances *v) {
    v->count = count;
    WEYL_ALLOC(v->logs, keep, 2, count, m->job->error);
    v->chances = v->logs + count;
    return WEYL_OK;
}

/// Gives a side the levels in `logs`, with a geometric mean of 1. Returns its new residual sum.
static double set_scales(weyl_low_rank *m, int side, const double *logs) {
    const weyl_factor_side *s = m->sides + side;
    double mean = 0;
    double residual = 0;
    for (int64_t i = 0; i < s->length; i++)
        mean += s->scales[i] != 0 ? logs[i] / (double)s->live : 0;
    for (int64_t i = 0; i < s->length; i++) {
        if (s->scales[i] == 0)
            continue;
        const double ratio = exp((mean - logs[i]) / 2) / s->scales[i];
        s->scales[i] *= ratio;
        residual += s->residuals[i] * ratio * ratio;
        if (m->count == 0)
            continue;
        weyl_scale(weyl_row(s->factors, i), m->count, ratio);
        weyl_scale(weyl_row(s->variances, i), m->count, ratio * ratio);
    }
    return residual;
}

weyl_status weyl_first_scales(weyl_low_rank *m) {
    WEYL_SCRATCH(scratch);
    weyl_factor_side *s = m->sides + 1;
    log_variances v;
    WEYL_TRY(alloc_logs(m, s->length, &scratch, &v));
    for (int64_t j = 0; j < s->length; j++) {
        const double level = s->scales[j] != 0 ? 1 / s->scales[j] : 0;
        const double mean = m->means[j] / fmax(s->seen[j], 1);
        const double squares = s->totals[j] - mean * m->means[j];
        m->constant[j] = !(squares > 0x1p-44 * s->totals[j] + 0x1p-600);
        set_log_variance(&v, j, m->constant[j] ? 0 : squares * level * level, s->seen[j] - 1);
        m->means[j] = mean * level;
    }
    const bool differ = pull(&v, NULL);
    // Neither the columns in large units nor the nearly constant ones should decide alone.
    memcpy(v.chances, v.logs, (size_t)s->length * sizeof(double));
    const double median = weyl_select(v.chances, s->length, s->length / 2);
    for (int64_t j = 0; j < s->length; j++) {
        m->spreads[j] = exp(v.logs[j]);
        m->weights[j] = exp(-fmax(v.logs[j], median));
    }
    if (s->learns_scales && (s->unequal = differ))
        (void)set_scales(m, 1, v.logs);
    return WEYL_OK;
}

/** A line's residual lacks its own parameters, and its leverage h in the fits of the other side.
 * Those that did not see it have h / (1 - h) in its place, so their mean is a quadratic in h. */
static weyl_status measure(const weyl_low_rank *m, int side, const log_variances *v) {
    const weyl_factor_side *s = m->sides + side;
    const weyl_factor_side *other = m->sides + !side;
    const int64_t k = m->count;
    const weyl_matrix image = weyl_doubles(s->across.data, s->length, k);
    if (k > 0)
        WEYL_TRY(weyl_product(m->job, WEYL_FLOAT64, image, weyl_cols_of(s->factors, 0, k),
                              weyl_block_of(other->covariance, 0, 0, k, k), NULL));
    for (int64_t i = 0; i < s->length; i++) {
        const double mean = weyl_dot(weyl_row(image, i), weyl_row(s->factors, i), k) / m->noise;
        const double share = s->seen[i] / (double)other->live;
        const double h = 2 * mean / (1 + mean + sqrt(fmax(pow(1 + mean, 2) - 4 * share * mean, 0)));
        const bool resolved = s->scales[i] != 0 && !(side && m->constant[i]) &&
                              s->residuals[i] > 0x1p-44 * s->totals[i];
        set_log_variance(v, i, resolved ? s->residuals[i] / pow(s->scales[i], 2) : 0,
                         (s->seen[i] - s->spent[i]) * (1 - h));
    }
    return WEYL_OK;
}

/// A line whose level falls gains weight, is fitted closer and falls again. This ends that.
static void limit_fall(const log_variances *v, const double *guide) {
    double *relative = v->chances;
    for (int64_t i = 0; i < v->count; i++)
        relative[i] = v->logs[i] - (guide ? guide[i] : 0);
    const double least = weyl_select(relative, v->count, v->count / 2) - DEEPEST_FALL;
    const double typical = weyl_sum_of(v->logs, v->count) / (double)v->count;
    for (int64_t i = 0; i < v->count; i++)
        v->logs[i] = fmax(v->logs[i], fmin(least + (guide ? guide[i] : 0), typical));
}

weyl_status weyl_update_scales(weyl_low_rank *m) {
    WEYL_SCRATCH(scratch);
    log_variances v[2] = {0};
    double *guide = NULL;
    WEYL_ALLOC(guide, &scratch, m->a.cols, 1, m->job->error);
    for (int64_t j = 0; j < m->a.cols; j++)
        guide[j] = log(m->spreads[j]);
    for (int side = 0; side < 2; side++) {
        if (!m->sides[side].learns_scales)
            continue;
        WEYL_TRY(alloc_logs(m, m->sides[side].length, &scratch, v + side));
        WEYL_TRY(measure(m, side, v + side));
    }
    bool changed = false;
    for (int side = 0; side < 2; side++) {
        weyl_factor_side *s = m->sides + side;
        const bool was_unequal = s->unequal;
        const double before = weyl_sum_of(s->residuals, s->length);
        if (!v[side].logs || before == 0)
            continue;
        s->unequal = pull(v + side, side ? guide : NULL);
        if (s->unequal)
            limit_fall(v + side, side ? guide : NULL);
        if (s->unequal || was_unequal)
            m->noise *= set_scales(m, side, v[side].logs) / before;
        changed |= s->unequal || was_unequal;
    }
    return changed ? weyl_count_totals(m) : WEYL_OK;
}
