// Noise that is correlated along the rows or the columns, as an autoregression of order 2.
#include <math.h>

#include "denoise/fit/diagnostics.h"
#include "denoise/fit/impute.h"
#include "denoise/fit/vectors.h"
#include "denoise/noise/family.h"
#include "linalg/basis.h"
#include "linalg/product.h"

enum { ENOUGH_ENTRIES = 1 << 20, ROUGH_RANK = 64, MOST_ROUNDS = 16 };

static const double STRONGEST = 0.999; // A correlation nearer to 1 would make the filter singular.

// Empirical: a smooth signal that a fit misses leaves up to this much correlation.
static const double FAINT_CORRELATION = 0.14; // Of lags 1 and 2 together.
static const double WEAK_CORRELATION = 0.35;  // At lag 1, if it fades slowly.

/// Adds the sums of x_t x_(t - lag), and the numbers of their terms, over the used lines. NaN is
/// a gap.
static void add_lags(const weyl_noise_covariance *side, const double *x, double sums[3],
                     double terms[3]) {
    double before[3] = {NAN, NAN, NAN};
    for (int64_t i = 0; i < side->length; i++) {
        if (!weyl_uses_line(side, i))
            continue;
        before[2] = before[1];
        before[1] = before[0];
        before[0] = x[i];
        for (int lag = 0; lag < 3; lag++) {
            const double term = x[i] * before[lag];
            sums[lag] += isnan(term) ? 0 : term;
            terms[lag] += !isnan(term);
        }
    }
}

/// The components took some noise with them. This adds what the current model expects that to be.
static weyl_status add_absorbed(weyl_job *job, const weyl_candidate *c, int side, double factor,
                                double sums[3]) {
    WEYL_SCRATCH(scratch);
    const weyl_matrix vectors = c->vectors[side];
    weyl_matrix coloured;
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, vectors.rows, vectors.cols, &coloured,
                               job->error));
    weyl_copy(job, coloured, vectors);
    WEYL_TRY(weyl_apply_covariance(job, c->cov + side, WEYL_COLOUR, coloured));
    const double others = (side == WEYL_ROWS ? c->law.cols : c->law.rows) - (double)vectors.rows;
    double unused[3] = {0};
    for (int64_t k = 0; k < vectors.rows; k++) {
        weyl_scale(weyl_row(coloured, k), coloured.cols,
                   c->fit.estimate.measured * sqrt(others * factor));
        add_lags(c->cov + side, weyl_row(coloured, k), sums, unused);
    }
    return WEYL_OK;
}

/// Series s of the sample is line s * lines / series.rows.
static void mark_gaps(const weyl_problem *p, const weyl_mask *gaps, int side, weyl_matrix series) {
    const int64_t lines = side == WEYL_COLS ? p->y.rows : p->y.cols;
    for (int64_t i = 0; gaps->count > 0 && i < p->y.rows; i++) {
        for (int64_t gap = gaps->starts[i]; gap < gaps->starts[i + 1]; gap++) {
            const int64_t at[2] = {i, gaps->cols[gap]};
            const int64_t s = (at[!side] * series.rows + lines - 1) / lines;
            if (s < series.rows && s * lines / series.rows == at[!side])
                weyl_row(series, s)[at[side]] = NAN;
        }
    }
}

/** The covariances at lags 0 to 2 in a sample of the series: of the residual alone, and `whole`,
 * with the noise that the components took. */
static weyl_status measure_covariances(const weyl_problem *p, int side, const weyl_candidate *c,
                                       double residual[3], double whole[3]) {
    WEYL_SCRATCH(scratch);
    weyl_job *job = p->job;
    weyl_operator a = c->input->a;
    a.adjust.col_shift = c->mean;
    a = side == WEYL_COLS ? a : weyl_operator_transposed(a);
    const weyl_matrix across = c->vectors[!side];
    const int64_t count = weyl_min(a.rows, ENOUGH_ENTRIES / a.cols + 16);
    weyl_matrix along;
    weyl_matrix series;
    weyl_matrix weights;
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, across.rows, a.cols, &along, job->error));
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, count, a.cols, &series, job->error));
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, count, across.rows, &weights, job->error));
    a.type = WEYL_FLOAT64;
    WEYL_TRY(weyl_multiply(job, &a, NULL, &across, &along));
    for (int64_t i = 0; i < count; i++) {
        const weyl_matrix line = weyl_rows_of(series, i, 1);
        WEYL_TRY(weyl_read(job, &a, i * a.rows / count, 0, line));
        for (int64_t k = 0; k < across.rows; k++)
            weyl_row(weights, i)[k] = -weyl_row(across, k)[i * a.rows / count];
    }
    WEYL_TRY(weyl_product(job, WEYL_FLOAT64, series, weights, along, &series));
    mark_gaps(p, &c->input->mask, side, series);
    double sums[3] = {0};
    double terms[3] = {0};
    for (int64_t i = 0; i < count; i++)
        if (weyl_uses_line(c->cov + !side, i * a.rows / count))
            add_lags(c->cov + side, weyl_row(series, i), sums, terms);
    whole[0] = whole[1] = whole[2] = 0;
    WEYL_TRY(add_absorbed(job, c, side, 1 / (1 - c->input->share), whole));
    for (int lag = 0; lag < 3; lag++) {
        residual[lag] = sums[lag] / fmax(terms[lag], 1);
        whole[lag] =
            whole[lag] / (double)(c->cov[!side].used * weyl_max(c->cov[side].used - lag, 1)) +
            residual[lag];
    }
    return WEYL_OK;
}

/// One step of expectation and maximisation.
static weyl_status measure_lags(const weyl_problem *p, int side, weyl_candidate *c) {
    double residual[3];
    double means[3];
    WEYL_TRY(measure_covariances(p, side, c, residual, means));
    const double variance = fmax(means[0], 0x1p-1000);
    const double first = fmax(fmin(means[1] / variance, STRONGEST), -STRONGEST);
    const double reach = STRONGEST * (1 - first * first); // Of the second, for a stable process.
    c->cov[side].lags[0] = first;
    c->cov[side].lags[1] =
        first * first + fmax(fmin(means[2] / variance - first * first, reach), -reach);
    return WEYL_OK;
}

/// A filter that starts from rest has less noise in its first entry than it has later.
static weyl_status measure_first_variance(const weyl_problem *p, int side, weyl_candidate *c) {
    WEYL_SCRATCH(scratch);
    weyl_noise_covariance *s = c->cov + side;
    weyl_line_sums sums;
    double *logs = NULL;
    if (c->fit.estimate.residual == WEYL_RESIDUAL_NONE)
        return WEYL_OK;
    WEYL_ALLOC(logs, &scratch, s->length, 1, p->job->error);
    WEYL_TRY(weyl_sum_residual(p->job, c, &scratch, &sums));
    WEYL_TRY(weyl_log_variances(p, c, &sums, side, false, 1, logs));
    int64_t first = 0;
    while (!weyl_uses_line(s, first))
        first++;
    const double freedom = weyl_line_freedom(c, side);
    const double others = weyl_spread_of(logs + first + 1, s->length - first - 1, freedom).mean;
    const double first_log_variance = s->first_log_variance + logs[first] - others;
    s->first_log_variance = first_log_variance < -3 * sqrt(2 / freedom)
                                ? fmax(first_log_variance, log(1 - STRONGEST))
                                : 0;
    return WEYL_OK;
}

/// Whether a round left the fit as far from a low rank in white noise as it was before.
static bool is_stuck(const weyl_candidate *c, const weyl_rank_estimate *before) {
    const weyl_rank_estimate *estimate = &c->fit.estimate;
    return 3 * estimate->rank > weyl_law_size(&c->law) && estimate->rank >= before->rank &&
           estimate->misfit > fmax(1, 0.95 * before->misfit);
}

static weyl_status decorrelate(const weyl_problem *p, int side, weyl_candidate *c) {
    static const double factors[] = {1.5, WEYL_ROUGH_FACTOR, 1.15};
    weyl_reset_candidate(p, WEYL_NOISE_CORRELATED, c);
    c->cov[side].kind = WEYL_COVARIANCE_SERIAL;
    c->cov[side].lags[0] = 0.9; // Nearly first differences, in which no noise looks like signal.
    c->cov[side].lags[1] = 0.81;
    // An error in the correlations matters once it rivals the width of the noise's spectrum.
    const double width = sqrt(fmin(p->law.rows, p->law.cols) / fmax(p->law.rows, p->law.cols));
    for (int round = 0; round < MOST_ROUNDS; round++) {
        const weyl_noise_covariance old = c->cov[side];
        const weyl_rank_estimate before = c->fit.estimate;
        const double *lags = c->cov[side].lags;
        WEYL_TRY(
            weyl_fit_roughly(p, factors[weyl_min(round, 2)], ROUGH_RANK << weyl_min(round, 2), c));
        if (round > 2 && p->options->noise == WEYL_NOISE_AUTO && p->missing == 0 &&
            is_stuck(c, &before))
            break;
        WEYL_TRY(measure_lags(p, side, c));
        if (round > 0)
            WEYL_TRY(measure_first_variance(p, side, c));
        const double change = fabs(lags[0] - old.lags[0]) + fabs(lags[1] - old.lags[1]);
        if (round > 0 && change < 0.01 * width * (1 - fabs(lags[0])) &&
            fabs(c->cov[side].first_log_variance - old.first_log_variance) < 0.3 * width)
            break;
    }
    return WEYL_OK;
}

static weyl_status estimate(const weyl_noise_family *family, const weyl_problem *p,
                            weyl_candidate *c) {
    const int64_t rank = c->input->rank;
    if (c->cov[family->side].used < WEYL_SHORTEST_SERIES)
        return WEYL_OK;
    WEYL_TRY(decorrelate(p, family->side, c));
    if (!c->input->diluted)
        return WEYL_OK;
    // The gaps lack the noise that their neighbours predict, which lowers the correlations.
    WEYL_TRY(weyl_impute(p, c, WEYL_IMPUTE_ROUGHLY, false));
    if (c->input->rank > rank || c->input->unsettled) {
        weyl_reset_candidate(p, family->noise, c);
        return WEYL_OK;
    }
    WEYL_TRY(decorrelate(p, family->side, c));
    return weyl_impute(p, c, WEYL_IMPUTE_FULLY, false);
}

/// A filter would fill in the zeros of a matrix that has little else.
static double priority(const weyl_noise_family *family, const weyl_problem *p,
                       const weyl_candidate *baseline) {
    if (!baseline || weyl_is_mostly_zero(p))
        return 0;
    const weyl_diagnostics *d = &baseline->diagnostics;
    const bool seen = d->serial[WEYL_ROWS] || d->serial[WEYL_COLS];
    const int likelier = fabs(d->correlation[WEYL_COLS]) > fabs(d->correlation[WEYL_ROWS]);
    if (family->side == likelier && seen)
        return 3;
    return baseline->input->diluted ? 0 : family->side == likelier ? 1.5 : 1;
}

/// The model takes many fits, so it is tried only where the baseline shows a trace of it.
static weyl_status screen(const weyl_noise_family *family, const weyl_problem *p,
                          const weyl_input *input, weyl_candidate *baseline, bool *promising) {
    double residual[3];
    double whole[3];
    const int side = family->side;
    *promising = baseline->cov[side].used >= WEYL_SHORTEST_SERIES &&
                 weyl_costs_of(&input->a).may_materialize;
    if (!*promising || baseline->diagnostics.serial[side])
        return WEYL_OK;
    WEYL_TRY(weyl_materialize_input(p, baseline->input, promising));
    WEYL_TRY(weyl_gather_left(p->job, baseline));
    WEYL_TRY(measure_covariances(p, side, baseline, residual, whole));
    *promising = !(fmax((fabs(residual[1]) + fabs(residual[2])) / residual[0],
                        (fabs(whole[1]) + fabs(whole[2])) / whole[0]) < FAINT_CORRELATION / 2);
    return WEYL_OK;
}

/// Weak correlation that fades slowly may be a smooth signal that was left in white noise.
static bool is_plausible(const weyl_candidate *c) {
    const double *lags = c->cov[c->cov[WEYL_COLS].kind == WEYL_COVARIANCE_SERIAL].lags;
    const double chance = 4 / sqrt(c->law.rows * c->law.cols);
    return fabs(lags[0]) + fabs(lags[1]) >= FAINT_CORRELATION &&
           (fabs(lags[0]) >= WEAK_CORRELATION || lags[1] - lags[0] * lags[0] <= fmax(0.04, chance));
}

/// The empirical rules need no model.
static weyl_status fall_back(const weyl_problem *p, weyl_candidate *c) {
    if (weyl_is_empirical(c->rule))
        return WEYL_OK;
    if (p->options->sigma >= 0 || (c->rule != WEYL_RULE_SHRINK && c->rule != WEYL_RULE_HARD))
        return weyl_fail(
            p->job->error, WEYL_ERR_DATA,
            "no serial model fits this noise, so it has no level for sigma or the rule "
            "%s to use; leave them out, or give row_cov or col_cov",
            weyl_rule_names()[c->rule]);
    c->rule = c->rule == WEYL_RULE_HARD ? WEYL_RULE_SCREENOT : WEYL_RULE_OPTSHRINK;
    return weyl_remark(p,
                       "No serial model fits this noise, so its spectrum was taken as it is, by "
                       "the rule %s.",
                       weyl_rule_names()[c->rule]);
}

#define SERIAL_NOISE(side)                                                                         \
    {                                                                                              \
        WEYL_NOISE_CORRELATED, side, .mixes_lines = true, .priority = priority, .screen = screen,  \
                                     .estimate = estimate, .is_plausible = is_plausible,           \
                                     .fall_back = fall_back                                        \
    }

const weyl_noise_family weyl_serial_noise[2] = {SERIAL_NOISE(WEYL_ROWS), SERIAL_NOISE(WEYL_COLS)};
