// Poisson counts. Their variance is their mean, so the scaling that gives the matrix a mean of 1 in
// every line makes its noise white (Landa, Zhang and Kluger 2022).
#include <math.h>

#include "denoise/noise/family.h"
#include "linalg/basis.h"
#include "operator/extremes.h"
#include "operator/finite.h"

enum { MOST_ROUNDS = 200, FEWEST_LINES = 4, SAMPLED_ROWS = 64, SAMPLED_RUN = 1024 };

// A line with few counts, in fewer entries than this, has no level that a scaling could even out.
static const double FEWEST_ENTRIES = 10;
static const double BALANCED = 1e-4;

static weyl_operator counts_of(const weyl_problem *p) {
    weyl_operator a = p->a;
    a.adjust.col_shift = NULL;
    a.purpose = WEYL_SCAN_ALL;
    return a;
}

static bool is_not_negative(double value) {
    return !(value < 0);
}

static bool is_count(double value) {
    return value >= 0 && value < 0x1p62 && value == (double)(int64_t)value;
}

// A sample is enough: the model is only tried, and must then fit.
weyl_status weyl_holds_counts(const weyl_problem *p, bool *counts) {
    *counts = p->gaps.count > 0 && p->gaps.among_counts;
    if (p->gaps.count > 0)
        return WEYL_OK;
    if (p->a.sparse.offsets) { // A sample might hold nothing but zeros.
        *counts = weyl_all_stored(&p->a.sparse, is_count);
        return WEYL_OK;
    }
    WEYL_SCRATCH(scratch);
    const weyl_operator a = weyl_operator_unadjusted(p->a);
    const int64_t rows = weyl_min(a.rows, SAMPLED_ROWS);
    const int64_t length = weyl_min(a.cols, SAMPLED_RUN);
    weyl_piece pieces[SAMPLED_ROWS];
    double *x = NULL;
    WEYL_ALLOC(x, &scratch, rows, length, p->job->error);
    for (int64_t i = 0; i < rows; i++)
        pieces[i] = (weyl_piece){i * a.rows / rows, i * (a.cols - length) / rows,
                                 weyl_doubles(x + i * length, 1, length)};
    *counts = true;
    // The first row rules out most matrices.
    for (int64_t first = 0, end = 1; *counts && first < rows; first = end, end = rows) {
        weyl_read_pieces(p->job, &a, pieces + first, end - first);
        for (int64_t i = first * length; i < end * length; i++)
            *counts &= x[i] >= 0 && x[i] == floor(x[i]);
    }
    return WEYL_OK;
}

/// Sets `at` to the first negative entry, if there is one.
static weyl_status find_negative(const weyl_problem *p, int64_t at[2]) {
    WEYL_SCRATCH(scratch);
    const weyl_operator a = weyl_operator_unadjusted(p->a);
    weyl_extremes rows;
    weyl_matrix line;
    WEYL_TRY(weyl_find_extremes(p->job, &a, &scratch, &rows, NULL));
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, 1, a.cols, &line, p->job->error));
    at[0] = -1;
    for (int64_t i = a.rows - 1; i >= 0; i--)
        at[0] = rows.least[i] < 0 ? i : at[0];
    if (at[0] < 0)
        return WEYL_OK;
    a.backend->read(&a, p->job, at[0], 0, &line);
    for (int64_t j = a.cols - 1; j >= 0; j--)
        at[1] = weyl_row(line, 0)[j] < 0 ? j : at[1];
    return WEYL_OK;
}

weyl_status weyl_check_counts(const weyl_problem *p) {
    int64_t at[2] = {p->gaps.negative[0], p->gaps.negative[1]};
    if (p->a.sparse.offsets && weyl_all_stored(&p->a.sparse, is_not_negative))
        return WEYL_OK;
    if (p->gaps.count == 0)
        WEYL_TRY(find_negative(p, at));
    if (at[0] < 0)
        return WEYL_OK;
    return weyl_fail_at(p->job->error, at[0], at[1],
                        "a negative count at %s, %s; the poisson model needs counts of 0 or more",
                        weyl_name_line("row", at[0], p->options->row_names).text,
                        weyl_name_line("column", at[1], p->options->col_names).text);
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

weyl_status weyl_biwhiten(const weyl_problem *p, weyl_candidate *t, double *sigma) {
    WEYL_SCRATCH(scratch);
    weyl_job *job = p->job;
    const weyl_operator a = counts_of(p);
    const int64_t lengths[2] = {a.rows, a.cols};
    weyl_scan scan = p->scan;
    weyl_begin_trial(p, WEYL_NOISE_POISSON, t);
    if (p->a.adjust.col_shift)
        WEYL_TRY(a.backend->scan(&a, job, &scratch, &scan));
    double *used[2];
    double *variances[2];
    weyl_matrix weights[2];
    weyl_matrix sums[2];
    int64_t marked[2];
    for (int side = 0; side < 2; side++) {
        const int64_t n = lengths[side];
        WEYL_ALLOC(used[side], &scratch, 3, n, job->error);
        WEYL_ALLOC(variances[side], &t->side_memory, n, 1, job->error);
        weights[side] = weyl_doubles(used[side] + n, 1, n);
        sums[side] = weyl_doubles(used[side] + 2 * n, 1, n);
        marked[side] = mark_lines(side == WEYL_ROWS ? scan.rows : scan.cols, n,
                                  t->sides[!side].used, weyl_scale_of(&a), used[side]);
        for (int64_t i = 0; i < n; i++)
            weyl_row(weights[side], 0)[i] = used[side][i];
    }
    *sigma = NAN;
    if (weyl_min(marked[0], marked[1]) < FEWEST_LINES)
        return WEYL_OK;
    job->stage = "balancing counts";
    double error = INFINITY;
    for (int round = 0; round < MOST_ROUNDS && error > BALANCED; round++) {
        WEYL_TRY(a.backend->multiply(&a, job, weights + WEYL_COLS, sums + WEYL_ROWS, NULL));
        rebalance(sums[WEYL_ROWS].data, a.rows, (double)marked[WEYL_COLS], used[WEYL_ROWS],
                  variances[WEYL_ROWS], weights[WEYL_ROWS].data);
        WEYL_TRY(a.backend->multiply(&a, job, NULL, weights + WEYL_ROWS, sums + WEYL_COLS));
        error = rebalance(sums[WEYL_COLS].data, a.cols, (double)marked[WEYL_ROWS], used[WEYL_COLS],
                          variances[WEYL_COLS], weights[WEYL_COLS].data);
        error = round == 0 ? INFINITY : error;
    }
    double square = weyl_scale_of(&a);
    for (int side = 0; side < 2; side++) {
        const weyl_line_set *lines = side == WEYL_ROWS ? &p->rows : &p->cols;
        double sum = 0;
        for (int64_t i = 0; i < lengths[side]; i++)
            sum += variances[side][i];
        square *= sum / (double)lines->live;
        WEYL_TRY(weyl_levels_side(lines, lengths[side], variances[side], used[side],
                                  &t->side_memory, t->sides + side, job->error));
    }
    if (weyl_min(t->sides[0].used, t->sides[1].used) >= FEWEST_LINES && isnormal(square))
        *sigma = sqrt(square);
    return WEYL_OK;
}
