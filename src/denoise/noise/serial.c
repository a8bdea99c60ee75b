// Noise that is correlated along the rows or the columns, as an autoregression of order 2.
#include <math.h>

#include "denoise/fit/diagnostics.h"
#include "denoise/noise/family.h"
#include "linalg/basis.h"
#include "linalg/product.h"

enum { ENOUGH_ENTRIES = 1 << 20, ROUGH_RANK = 64, MOST_ROUNDS = 16 };

static const double STRONGEST = 0.999;

/// Adds the sums of x_t x_(t - lag), and the numbers of their terms, over the used lines. NaN is
/// a gap.
static void add_lags(const weyl_noise_side *side, const double *x, double sums[3],
                     double terms[3]) {
    double before[3] = {NAN, NAN, NAN};
    for (int64_t i = 0; i < side->length; i++) {
        if (!weyl_side_uses(side, i))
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
static weyl_status add_absorbed(weyl_job *job, const weyl_candidate *t, int side, double factor,
                                double sums[3]) {
    WEYL_SCRATCH(scratch);
    const weyl_matrix vectors = t->vectors[side];
    weyl_matrix coloured;
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, vectors.rows, vectors.cols, &coloured,
                               job->error));
    weyl_copy(job, coloured, vectors);
    WEYL_TRY(weyl_map_side(job, t->sides + side, WEYL_COLOUR, coloured));
    const double others =
        (side == WEYL_ROWS ? t->model.cols : t->model.rows) - (double)vectors.rows;
    double unused[3] = {0};
    for (int64_t k = 0; k < vectors.rows; k++) {
        weyl_scale(weyl_row(coloured, k), coloured.cols,
                   t->fit.level.measured * sqrt(others * factor));
        add_lags(t->sides + side, weyl_row(coloured, k), sums, unused);
    }
    return WEYL_OK;
}

/// Series s of the sample is line s * lines / series.rows.
static void mark_gaps(const weyl_problem *p, int side, weyl_matrix series) {
    const int64_t lines = side == WEYL_COLS ? p->a.rows : p->a.cols;
    for (int64_t i = 0; p->gaps.count > 0 && i < p->a.rows; i++) {
        for (int64_t gap = p->gaps.starts[i]; gap < p->gaps.starts[i + 1]; gap++) {
            const int64_t at[2] = {i, p->gaps.cols[gap]};
            const int64_t s = (at[!side] * series.rows + lines - 1) / lines;
            if (s < series.rows && s * lines / series.rows == at[!side])
                weyl_row(series, s)[at[side]] = NAN;
        }
    }
}

/** The covariances at lags 0 to 2 in a sample of the series: of the residual alone, and `whole`,
 * with the noise that the components took. */
static weyl_status measure_covariances(const weyl_problem *p, int side, const weyl_candidate *t,
                                       double residual[3], double whole[3]) {
    WEYL_SCRATCH(scratch);
    weyl_job *job = p->job;
    weyl_operator a = p->a;
    a.adjust.col_shift = t->mean;
    a = side == WEYL_COLS ? a : weyl_operator_transposed(a);
    const weyl_matrix across = t->vectors[!side];
    const int64_t count = weyl_min(a.rows, ENOUGH_ENTRIES / a.cols + 16);
    weyl_matrix along;
    weyl_matrix series;
    weyl_matrix weights;
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, across.rows, a.cols, &along, job->error));
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, count, a.cols, &series, job->error));
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, count, across.rows, &weights, job->error));
    a.type = WEYL_FLOAT64;
    WEYL_TRY(a.backend->multiply(&a, job, NULL, &across, &along));
    for (int64_t i = 0; i < count; i++) {
        const weyl_matrix line = weyl_rows_of(series, i, 1);
        a.backend->read(&a, job, i * a.rows / count, 0, &line);
        for (int64_t k = 0; k < across.rows; k++)
            weyl_row(weights, i)[k] = -weyl_row(across, k)[i * a.rows / count];
    }
    WEYL_TRY(weyl_product(job, WEYL_FLOAT64, series, weights, along, &series));
    mark_gaps(p, side, series);
    double sums[3] = {0};
    double terms[3] = {0};
    for (int64_t i = 0; i < count; i++)
        if (weyl_side_uses(t->sides + !side, i * a.rows / count))
            add_lags(t->sides + side, weyl_row(series, i), sums, terms);
    whole[0] = whole[1] = whole[2] = 0;
    WEYL_TRY(add_absorbed(job, t, side, 1 / (1 - p->gaps.share), whole));
    for (int lag = 0; lag < 3; lag++) {
        residual[lag] = sums[lag] / fmax(terms[lag], 1);
        whole[lag] =
            whole[lag] / (double)(t->sides[!side].used * weyl_max(t->sides[side].used - lag, 1)) +
            residual[lag];
    }
    return WEYL_OK;
}

weyl_status weyl_serial_trace(const weyl_problem *p, int side, const weyl_candidate *white,
                              double *trace) {
    double residual[3];
    double whole[3];
    WEYL_TRY(measure_covariances(p, side, white, residual, whole));
    *trace = fmax((fabs(residual[1]) + fabs(residual[2])) / residual[0],
                  (fabs(whole[1]) + fabs(whole[2])) / whole[0]);
    return WEYL_OK;
}

/// One step of expectation and maximisation.
static weyl_status measure_lags(const weyl_problem *p, int side, weyl_candidate *t) {
    double residual[3];
    double means[3];
    WEYL_TRY(measure_covariances(p, side, t, residual, means));
    const double variance = fmax(means[0], 0x1p-1000);
    const double first = fmax(fmin(means[1] / variance, STRONGEST), -STRONGEST);
    const double reach = STRONGEST * (1 - first * first); // Of the second, for a stable process.
    t->sides[side].lags[0] = first;
    t->sides[side].lags[1] =
        first * first + fmax(fmin(means[2] / variance - first * first, reach), -reach);
    return WEYL_OK;
}

/// A filter that starts from rest has less noise in its first entry than it has later.
static weyl_status measure_opening(const weyl_problem *p, int side, weyl_candidate *t) {
    WEYL_SCRATCH(scratch);
    weyl_noise_side *s = t->sides + side;
    weyl_line_sums sums;
    double *logs = NULL;
    if (t->fit.level.left == WEYL_LEFT_NOTHING)
        return WEYL_OK;
    WEYL_ALLOC(logs, &scratch, s->length, 1, p->job->error);
    WEYL_TRY(weyl_sum_residual(p->job, t, &scratch, &sums));
    WEYL_TRY(weyl_log_variances(p, t, &sums, side, false, 1, logs));
    int64_t first = 0;
    while (!weyl_side_uses(s, first))
        first++;
    const double freedom = weyl_line_freedom(p, t, side);
    const double others = weyl_spread_of(logs + first + 1, s->length - first - 1, freedom).mean;
    const double opening = s->opening + logs[first] - others;
    s->opening = opening < -3 * sqrt(2 / freedom) ? fmax(opening, log(1 - STRONGEST)) : 0;
    return WEYL_OK;
}

/// Whether a round left the fit as far from a low rank in white noise as it was before.
static bool is_stuck(const weyl_candidate *t, const weyl_rank_estimate *before) {
    const weyl_rank_estimate *level = &t->fit.level;
    return 3 * level->rank > weyl_model_size(&t->model) && level->rank >= before->rank &&
           level->misfit > fmax(1, 0.95 * before->misfit);
}

weyl_status weyl_decorrelate(const weyl_problem *p, int side, weyl_candidate *t) {
    static const double lifts[] = {1.5, 1.3, 1.15};
    weyl_begin_trial(p, WEYL_NOISE_CORRELATED, t);
    t->sides[side].kind = WEYL_SIDE_SERIAL;
    t->sides[side].lags[0] = 0.9; // Nearly first differences, in which no noise looks like signal.
    t->sides[side].lags[1] = 0.81;
    // An error in the correlations matters once it rivals the width of the noise's spectrum.
    const double width =
        sqrt(fmin(p->model.rows, p->model.cols) / fmax(p->model.rows, p->model.cols));
    for (int round = 0; round < MOST_ROUNDS; round++) {
        const weyl_noise_side old = t->sides[side];
        const weyl_rank_estimate before = t->fit.level;
        const double *lags = t->sides[side].lags;
        WEYL_TRY(
            weyl_fit_roughly(p, lifts[weyl_min(round, 2)], ROUGH_RANK << weyl_min(round, 2), t));
        if (round > 2 && p->options->noise == WEYL_NOISE_AUTO && p->gaps.count == 0 &&
            is_stuck(t, &before))
            break;
        WEYL_TRY(measure_lags(p, side, t));
        if (round > 0)
            WEYL_TRY(measure_opening(p, side, t));
        const double change = fabs(lags[0] - old.lags[0]) + fabs(lags[1] - old.lags[1]);
        if (round > 0 && change < 0.01 * width * (1 - fabs(lags[0])) &&
            fabs(t->sides[side].opening - old.opening) < 0.3 * width)
            break;
    }
    return WEYL_OK;
}
