#include "denoise/noise/lags.h"

#include "denoise/fit/diagnostics.h"
#include "laws/spike.h"
#include "linalg/basis.h"
#include "linalg/product.h"

enum {
    ENOUGH_ENTRIES = 1 << 20,
    ENOUGH_FOR_TRACE = 1 << 16, // Standard errors of 0.001 and 0.004.
    RUNS = 4,                   // Of neighbouring lines, in a sample.
};

/// Adds the sums of x_t x_(t - lag), and the numbers of their terms, over the used lines. NaN is
/// a gap.
static void add_lags(const weyl_noise_covariance *side, const double *x, double sums[3],
                     double terms[3]) {
    const double square = side->used == side->length ? weyl_dot(x, x, side->length) : NAN;
    if (!isnan(square)) {
        for (int lag = 0; lag < 3; lag++) {
            sums[lag] += lag > 0 ? weyl_dot(x, x + lag, side->length - lag) : square;
            terms[lag] += (double)(side->length - lag);
        }
        return;
    }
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

weyl_status weyl_measure_covariances(const weyl_problem *p, int side, const weyl_candidate *c,
                                     double residual[3], double whole[3]) {
    WEYL_SCRATCH(scratch);
    weyl_job *job = p->job;
    weyl_operator a = c->input->a;
    a.adjust.col_shift = c->mean;
    a = side == WEYL_COLS ? a : weyl_operator_transposed(a);
    a.type = WEYL_FLOAT64;
    const weyl_matrix across = c->vectors[!side];
    const bool white = !weyl_is_whitened(c);
    const int64_t count =
        weyl_min(a.rows, (white ? ENOUGH_FOR_TRACE : ENOUGH_ENTRIES) / a.cols + 16);
    // The series are whitened across. A filter needs neighbours, and so takes the first ones.
    weyl_noise_covariance other = c->cov[!side];
    const bool filtered = other.kind == WEYL_COVARIANCE_SERIAL;
    const int64_t lines = filtered ? count : a.rows;
    weyl_matrix along;
    weyl_matrix series;
    weyl_matrix weights;
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, across.rows, a.cols, &along, job->error));
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, count, a.cols, &series, job->error));
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, across.rows, a.rows, &weights, job->error));
    weyl_copy(job, weights, across);
    if (filtered)
        WEYL_TRY(weyl_apply_covariance(job, &other, WEYL_WHITEN_TRANSPOSED, weights));
    else
        a.adjust.row_scale = other.scales;
    if (white) { // u' A = s v'
        weyl_copy(job, along, c->vectors[side]);
        for (int64_t k = 0; k < along.rows; k++)
            weyl_scale(weyl_row(along, k), along.cols, sqrt(c->fit.found.spectrum.squares[k]));
    } else {
        WEYL_TRY(weyl_multiply(job, &a, NULL, &weights, &along));
    }
    for (int64_t i = 0, run = count == lines ? count : 1; i < count; i += run)
        WEYL_TRY(weyl_read(job, &a, i * lines / count, 0, weyl_rows_of(series, i, run)));
    other.length = count;
    if (filtered)
        WEYL_TRY(weyl_apply_covariance(job, &other, WEYL_WHITEN, weyl_transposed(series)));
    for (int64_t k = 0; k < across.rows; k++)
        for (int64_t i = 0; i < count; i++)
            weyl_row(weights, k)[i] = -weyl_row(across, k)[count == lines ? i : i * lines / count];
    WEYL_TRY(weyl_product(job, WEYL_FLOAT64, series,
                          weyl_transposed(weyl_cols_of(weights, 0, count)), along, &series));
    if (!filtered)
        mark_gaps(p, &c->input->mask, side, series);
    double sums[3] = {0};
    double terms[3] = {0};
    for (int64_t i = 0; i < count; i++)
        if (weyl_uses_line(&other, i * lines / count))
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

static weyl_status measure_lags(const weyl_problem *p, int side, const weyl_candidate *c,
                                weyl_noise_covariance *next) {
    double residual[3];
    double means[3];
    WEYL_TRY(weyl_measure_covariances(p, side, c, residual, means));
    const double variance = fmax(means[0], 0x1p-1000);
    const double first =
        fmax(fmin(means[1] / variance, WEYL_STRONGEST_CORRELATION), -WEYL_STRONGEST_CORRELATION);
    const double reach =
        WEYL_STRONGEST_CORRELATION * (1 - first * first); // Of the second, for a stable process.
    next->lags[0] = first;
    next->lags[1] = first * first + fmax(fmin(means[2] / variance - first * first, reach), -reach);
    return WEYL_OK;
}

/// A filter that starts from rest has less noise in its first entry than it has later.
static weyl_status measure_first_variance(const weyl_problem *p, int side, const weyl_candidate *c,
                                          weyl_noise_covariance *s) {
    WEYL_SCRATCH(scratch);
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
                                ? fmax(first_log_variance, log(1 - WEYL_STRONGEST_CORRELATION))
                                : 0;
    return WEYL_OK;
}

weyl_status weyl_update_lags(const weyl_problem *p, int side, bool opening, const weyl_candidate *c,
                             weyl_noise_covariance *next) {
    WEYL_TRY(measure_lags(p, side, c, next));
    return opening ? measure_first_variance(p, side, c, next) : WEYL_OK;
}

typedef struct {
    double sum, squares;
} products;

static void add_products(const double *x, const double *y, int64_t count, double *room,
                         products *p) {
    for (int64_t i = 0; i < count; i++)
        room[i] = x[i] * y[i];
    p->sum += weyl_dot(x, y, count);
    p->squares += weyl_dot(room, room, count);
}

/// Takes from each of the fit's shorter lines its estimate under the rule `shrink`.
static weyl_status subtract_estimate(weyl_job *job, const weyl_candidate *c, weyl_matrix lines) {
    WEYL_SCRATCH(scratch);
    const weyl_matrix vectors = weyl_rows_of(c->fit.found.vectors, 0, c->fit.estimate.rank);
    weyl_matrix scores;
    WEYL_TRY(
        weyl_alloc_matrix(&scratch, WEYL_FLOAT64, vectors.rows, lines.rows, &scores, job->error));
    weyl_dots(job, lines, vectors, scores.data);
    for (int64_t k = 0; k < vectors.rows; k++) {
        const double observed = sqrt(c->fit.found.spectrum.squares[k]) / c->fit.estimate.measured;
        const weyl_spike spike = weyl_spike_of(observed, c->law.rows, c->law.cols);
        weyl_scale(weyl_row(scores, k), scores.cols,
                   -spike.value * spike.left * spike.right / observed);
    }
    return weyl_product(job, WEYL_FLOAT64, lines, weyl_transposed(scores), vectors, &lines);
}

weyl_status weyl_removes_correlated(const weyl_problem *p, const weyl_candidate *c,
                                    bool *correlated) {
    WEYL_SCRATCH(scratch);
    const weyl_operator *a = &c->fit.tall;
    const double *down = c->cov[c->fit.transposed].levels;
    const double *across = c->cov[!c->fit.transposed].levels;
    const int64_t n = a->cols;
    const int64_t run = weyl_min(a->rows / RUNS, ENOUGH_FOR_TRACE / RUNS / n + 2);
    weyl_matrix lines;
    weyl_piece pieces[RUNS];
    double *room = NULL;
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, RUNS * run, n, &lines, p->job->error));
    WEYL_ALLOC(room, &scratch, n, 1, p->job->error);
    for (int64_t r = 0; r < RUNS; r++)
        pieces[r] =
            (weyl_piece){r * (a->rows - run) / (RUNS - 1), 0, weyl_rows_of(lines, r * run, run)};
    WEYL_TRY(weyl_read_pieces(p->job, a, pieces, RUNS));
    WEYL_TRY(subtract_estimate(p->job, c, lines));
    products sides[2] = {0};
    double total = 0;
    for (int64_t i = 0; i < lines.rows; i++) {
        double *x = weyl_row(lines, i);
        const double level = down ? down[pieces[i / run].row + i % run] : 1;
        for (int64_t j = 0; j < n; j++)
            x[j] *= (across ? across[j] : 1) * (level / c->fit.estimate.measured);
        total += weyl_dot(x, x, n);
        add_products(x, x + 1, n - 1, room, sides);
        if (i % run > 0)
            add_products(x, weyl_row(lines, i - 1), n, room, sides + 1);
    }
    // Smooth components take noise with them and leave a negative correlation, which is no fault.
    *correlated = false;
    for (int side = 0; side < 2; side++)
        *correlated |=
            sides[side].sum > fmax(WEYL_LEAST_CORRELATION * total, 4 * sqrt(sides[side].squares));
    return WEYL_OK;
}
