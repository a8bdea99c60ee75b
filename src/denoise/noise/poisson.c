// Poisson counts. Their variance is their mean, so the scaling that gives the matrix a mean of 1 in
// every line makes its noise white (Landa, Zhang and Kluger 2022).
#include <math.h>

#include "denoise/noise/family.h"
#include "linalg/basis.h"
#include "operator/extremes.h"

enum { MOST_ROUNDS = 200, PATIENT_ROUNDS = 30, FEWEST_SCALED = WEYL_FEWEST_LINES / 2 };

// A line with few counts, in fewer entries than this, has no level that a scaling could even out.
static const double LEAST_LEVEL = 0.7; // Of the noise, over that of Poisson counts.
static const double FEWEST_ENTRIES = 10;
// Some patterns of zeros have no such scaling, and the scales then grow by a factor in each round.
static const double DIVERGING = 0.1;
static const double BALANCED = 1e-4; // Far below what widens the noise's spectrum.

weyl_status weyl_refuse_negative_count(const weyl_problem *p) {
    WEYL_SCRATCH(scratch);
    weyl_extremes rows;
    double *line = NULL;
    int64_t row = 0;
    int64_t col = 0;
    WEYL_TRY(weyl_find_extremes(p->job, &p->y, &scratch, &rows, NULL));
    while (row + 1 < p->y.rows && !(rows.least[row] < 0))
        row++;
    WEYL_ALLOC(line, &scratch, p->y.cols, 1, p->job->error);
    WEYL_TRY(weyl_read(p->job, &p->y, row, 0, weyl_doubles(line, 1, p->y.cols)));
    while (col + 1 < p->y.cols && !(line[col] < 0))
        col++;
    return weyl_fail_at(p->job->error, row, col,
                        "a negative count at %s, %s; the %s model needs counts of 0 or more",
                        weyl_name_of(p, WEYL_ROWS, row).text, weyl_name_of(p, WEYL_COLS, col).text,
                        weyl_noise_names()[p->options->noise]);
}

/// Marks the lines with enough counts, and returns how many there are.
static int64_t mark_lines(weyl_moments moments, int64_t count, int64_t length, double unit,
                          double *used) {
    const double fewest = fmin(FEWEST_ENTRIES, (double)length / 8);
    int64_t marked = 0;
    for (int64_t i = 0; i < count; i++) {
        const double sum = moments.sums[i];
        used[i] = sum > 0 && (sum * sum >= fewest * moments.squares[i] || sum >= 4 * fewest * unit);
        marked += used[i] != 0;
    }
    return marked;
}

/// Sets `variances` to the lines' means under `weights`, and returns how far the old ones were off.
static double rebalance(const double *sums, int64_t count, double others, const double *used,
                        double *variances, double *weights) {
    double error = 0;
    for (int64_t i = 0; i < count; i++) {
        variances[i] = fmax(sums[i], 0) / others;
        if (used[i] != 0 && variances[i] > 0)
            error = fmax(error, fabs(variances[i] * weights[i] - 1));
        weights[i] = used[i] != 0 && variances[i] > 0 ? 1 / variances[i] : 0;
    }
    return error;
}

/// Sinkhorn's iteration.
weyl_status weyl_scale_for_poisson(const weyl_problem *p, weyl_candidate *c) {
    WEYL_SCRATCH(scratch);
    weyl_job *job = p->job;
    weyl_operator a = c->input->a;
    a.adjust.col_shift = NULL;
    a.purpose = WEYL_SCAN_ALL;
    const int64_t lengths[2] = {a.rows, a.cols};
    weyl_scan scan = c->input->scan;
    if (c->input->a.adjust.col_shift)
        WEYL_TRY(weyl_scan_lines(job, &a, &scratch, &scan));
    double *used[2];
    double *variances[2];
    weyl_matrix weights[2];
    weyl_matrix sums[2];
    int64_t marked[2];
    for (int side = 0; side < 2; side++) {
        const int64_t n = lengths[side];
        WEYL_ALLOC(used[side], &scratch, 3, n, job->error);
        WEYL_ALLOC(variances[side], &c->cov_memory, n, 1, job->error);
        weights[side] = weyl_doubles(used[side] + n, 1, n);
        sums[side] = weyl_doubles(used[side] + 2 * n, 1, n);
        marked[side] = mark_lines(side == WEYL_ROWS ? scan.rows : scan.cols, n, c->cov[!side].used,
                                  p->scale, used[side]);
        for (int64_t i = 0; i < n; i++)
            weyl_row(weights[side], 0)[i] = used[side][i];
    }

    if (weyl_min(marked[0], marked[1]) < FEWEST_SCALED)
        return WEYL_OK;
    job->stage = "balancing counts";
    double error = INFINITY;
    for (int round = 0; round < MOST_ROUNDS && error > BALANCED; round++) {
        WEYL_TRY(weyl_multiply(job, &a, weights + WEYL_COLS, sums + WEYL_ROWS, NULL));
        rebalance(sums[WEYL_ROWS].data, a.rows, (double)marked[WEYL_COLS], used[WEYL_ROWS],
                  variances[WEYL_ROWS], weights[WEYL_ROWS].data);
        WEYL_TRY(weyl_multiply(job, &a, NULL, weights + WEYL_ROWS, sums + WEYL_COLS));
        error = rebalance(sums[WEYL_COLS].data, a.cols, (double)marked[WEYL_ROWS], used[WEYL_COLS],
                          variances[WEYL_COLS], weights[WEYL_COLS].data);
        error = round == 0 ? INFINITY : error;
        if (round == PATIENT_ROUNDS && error > DIVERGING && p->options->noise == WEYL_NOISE_AUTO)
            break;
    }
    if (error > DIVERGING && p->options->noise == WEYL_NOISE_AUTO)
        return WEYL_OK;
    double square = p->scale;
    for (int side = 0; side < 2; side++) {
        const weyl_line_set *lines = weyl_lines_of_side(p, side);
        double sum = 0;
        for (int64_t i = 0; i < lengths[side]; i++)
            sum += variances[side][i];
        square *= sum / (double)lines->live;
        WEYL_TRY(weyl_diagonal_covariance(lines, lengths[side], variances[side], used[side],
                                          &c->cov_memory, c->cov + side, job->error));
    }
    if (weyl_min(c->cov[0].used, c->cov[1].used) >= FEWEST_SCALED && isnormal(square))
        c->implied_sigma = sqrt(square * (1 - c->input->share));
    return WEYL_OK;
}

/// The larger relative variance of a side's totals, or NaN if any is negative.
static double spread_of_totals(const weyl_problem *p, const weyl_scan *scan) {
    double spread = 0;
    for (int side = 0; side < 2; side++) {
        const double *totals = side == WEYL_ROWS ? scan->rows.sums : scan->cols.sums;
        const int64_t count = side == WEYL_ROWS ? p->y.rows : p->y.cols;
        double sum = 0;
        double squares = 0;
        for (int64_t i = 0; i < count; i++) {
            if (totals[i] < 0)
                return NAN;
            sum += totals[i];
            squares += totals[i] * totals[i];
        }
        const int64_t live = side == WEYL_ROWS ? p->rows.live : p->cols.live;
        spread = fmax(spread, squares * (double)live / (sum * sum) - 1);
    }
    return spread;
}

static double priority(const weyl_noise_family *family, const weyl_problem *p,
                       const weyl_candidate *baseline) {
    (void)family, (void)baseline;
    return p->counts ? 4 : 0;
}

/** Two counts differ by a variance of at least their sum. In a photograph most neighbours are far
 * closer than even the least plausible level allows, which a few rows show without any fit. */
static weyl_status neighbours_differ(const weyl_problem *p, bool *differ) {
    enum { ROWS = 16, RUN = 64, LEAST_SUM = 32, FEWEST_PAIRS = 200 };
    const double median_square = 0.455; // Of a standard Gaussian.
    const int64_t rows = weyl_min(ROWS, p->y.rows);
    const int64_t run = weyl_min(RUN, p->y.cols);
    double x[ROWS][RUN];
    weyl_piece pieces[ROWS] = {0};
    for (int64_t i = 0; i < rows; i++)
        pieces[i] = (weyl_piece){i * p->y.rows / rows, i * (p->y.cols - run) / rows,
                                 weyl_doubles(x[i], 1, run)};
    WEYL_TRY(weyl_read_pieces(p->job, &p->y, pieces, rows));
    int64_t pairs = 0;
    int64_t close = 0;
    for (int64_t i = 0; i < rows; i++) {
        for (int64_t j = 1; j < run; j++) {
            const double sum = x[i][j] + x[i][j - 1];
            const double square = pow((x[i][j] - x[i][j - 1]) / LEAST_LEVEL, 2);
            pairs += sum >= LEAST_SUM;
            close += sum >= LEAST_SUM && square < median_square * sum;
        }
    }
    *differ = pairs < FEWEST_PAIRS || 2 * close < pairs || p->cols.copies > 0;
    return WEYL_OK;
}

static weyl_status screen(const weyl_noise_family *family, const weyl_problem *p, weyl_input *input,
                          weyl_candidate *baseline, bool *promising) {
    (void)family;
    const double spread = spread_of_totals(p, &input->scan);
    // Levels whose variance is e change the misfit by about e M / N. Four times that is allowed.
    const double reach = 4 * spread * fmax(p->law.rows / p->law.cols, p->law.cols / p->law.rows);
    *promising = baseline
                     ? input->diluted || !(baseline->fit.estimate.misfit > WEYL_NO_FLOOR + reach)
                     : spread > 4 * WEYL_FAINT_SPREAD;
    return *promising ? neighbours_differ(p, promising) : WEYL_OK;
}

static weyl_status estimate(const weyl_noise_family *family, const weyl_problem *p,
                            const weyl_candidate *baseline, weyl_candidate *c) {
    (void)baseline;
    WEYL_TRY(weyl_scale_for_poisson(p, c));
    if (!isnan(c->implied_sigma))
        return WEYL_OK;
    weyl_reset_candidate(p, family->noise, c);
    if (p->options->noise == WEYL_NOISE_AUTO)
        return WEYL_OK;
    return weyl_fail(p->job->error, WEYL_ERR_DATA,
                     "too few rows and columns have enough counts for the poisson model; add "
                     "up neighbouring ones, or use another noise model");
}

/// Whole numbers whose variance is not from half to four times their mean are not counts.
static bool is_plausible(const weyl_candidate *c) {
    const double ratio = c->fit.estimate.sigma / c->implied_sigma;
    return ratio > LEAST_LEVEL && ratio < 2;
}

const weyl_noise_family weyl_poisson_noise = {WEYL_NOISE_POISSON, .priority = priority,
                                              .screen = screen, .estimate = estimate,
                                              .is_plausible = is_plausible};
