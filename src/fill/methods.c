#include "fill/methods.h"

#include "fill/spectral.h"
#include "linalg/basis.h"
#include "linalg/product.h"

enum { SHORTEST_SERIES = 16, MOST_RANK = 127 };

// Of the Gaussian method: its rounds, and the share of the low-rank variances that starts them.
// Measured on real tables, where more rounds gain nothing.
enum { TRIAL_ROUNDS = 3, FINAL_ROUNDS = 2 };
static const double FIRST_UNKNOWN = 0.3;

static const double TOLERANCE = 0.02; // Of a sweep's change, against the estimate's own error.

// Operations for each entry that a round of the Gaussian method may take. This keeps the time in
// proportion to the size, and under that of an imputer by nearest neighbours.
static const double GAUSSIAN_BUDGET = 8000;
static const double SMALL_COST = 2e8;    // A few milliseconds, which any matrix may take.
static const double ORDERED_BUDGET = 10; // Times as much, as the spectral methods take that long.

static bool is_ordered(const weyl_fill_methods *f, int side) {
    return (f->ordered == WEYL_ORDERED_BOTH ||
            f->ordered == (side ? WEYL_ORDERED_COLS : WEYL_ORDERED_ROWS)) &&
           (side ? f->x.cols : f->x.rows) >= SHORTEST_SERIES;
}

static weyl_matrix along(int side, weyl_matrix a) {
    return side ? weyl_transposed(a) : a;
}

/// Copies the matrix to `to`, a view of its shape, with one method's predictions in the gaps.
static void copy_filled(const weyl_fill_methods *f, const weyl_pattern *p, int method,
                        weyl_matrix to) {
    const weyl_mask *gaps = p->sides;
    weyl_copy(f->job, to, f->x);
    for (int64_t i = 0; i < to.rows; i++)
        for (int64_t at = gaps->starts[i]; at < gaps->starts[i + 1]; at++)
            weyl_set(&to, i, gaps->cols[at], f->values[method][at] + f->shift[gaps->cols[at]]);
}

static void read_filled(const weyl_fill_methods *f, const weyl_pattern *p, int method,
                        weyl_matrix from) {
    weyl_gather_gaps(p, from, f->values[method]);
    for (int64_t at = 0; at < p->sides[0].count; at++)
        f->values[method][at] -= f->shift[p->sides[0].cols[at]];
}

static weyl_status run_gaussian(weyl_fill_methods *f, const weyl_pattern *p) {
    WEYL_SCRATCH(scratch);
    weyl_gaussian *g = &f->gaussian;
    const weyl_mask *gaps = p->sides;
    const weyl_matrix shape = along(f->side, f->x);
    const bool first = !g->x.data;
    weyl_matrix x = g->x;
    if (first) {
        WEYL_TRY(
            weyl_alloc_matrix(f->scratch, WEYL_FLOAT64, shape.rows, shape.cols, &x, f->job->error));
        WEYL_TRY(weyl_start_gaussian(f->job, x, NULL, f->scratch, g));
    }
    g->gaps = p->sides + f->side;
    copy_filled(f, p, WEYL_FILL_LOW_RANK, along(f->side, x));
    for (int64_t i = 0; first && i < f->x.rows; i++) {
        for (int64_t at = gaps->starts[i]; at < gaps->starts[i + 1]; at++) {
            const int64_t variable = f->side ? i : gaps->cols[at];
            weyl_row(g->unknown, variable)[variable] +=
                FIRST_UNKNOWN * f->variances[WEYL_FILL_LOW_RANK][at];
        }
    }
    const int rounds = first ? TRIAL_ROUNDS : FINAL_ROUNDS; // The second fit carries on.
    for (int round = 0; round < rounds; round++) {
        if (first || round > 0)
            WEYL_TRY(weyl_fit_gaussian(g));
        if (round == rounds - 1)
            WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, x.rows, x.cols, &g->variances,
                                       f->job->error));
        WEYL_TRY(weyl_condition_gaussian(g, true));
    }
    read_filled(f, p, WEYL_FILL_GAUSSIAN, along(f->side, x));
    weyl_gather_gaps(p, along(f->side, g->variances), f->variances[WEYL_FILL_GAUSSIAN]);
    g->variances = (weyl_matrix){0};
    return WEYL_OK;
}

static weyl_status run_spectral(weyl_fill_methods *f, const weyl_pattern *p, int method) {
    WEYL_SCRATCH(scratch);
    const int start = f->wanted[WEYL_FILL_GAUSSIAN] ? WEYL_FILL_GAUSSIAN : WEYL_FILL_LOW_RANK;
    const int side = is_ordered(f, f->side) ? f->side : !f->side;
    weyl_spectral s = {f->job, .gaps = p->sides + side, .cosines = method == WEYL_FILL_FIELD};
    s.gaussian = start == WEYL_FILL_GAUSSIAN && side == f->side ? &f->gaussian : NULL;
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, p->lengths[!side], p->lengths[side], &s.z,
                               f->job->error));
    copy_filled(f, p, start, along(!side, s.z));
    WEYL_TRY(weyl_fill_spectrally(&s));
    read_filled(f, p, method, along(!side, s.z));
    f->variances[method] = f->variances[start];
    return WEYL_OK;
}

/// The arrays are the trial's, which has the more gaps.
static weyl_status run_all(weyl_fill_methods *f, const weyl_pattern *p) {
    const weyl_low_rank *m = &f->low_rank;
    for (int64_t at = 0; at < p->sides[0].count; at++) {
        const int64_t j = p->sides[0].cols[at];
        f->values[WEYL_FILL_MEAN][at] = p->held > 0 ? m->means[j] : 0;
        f->variances[WEYL_FILL_MEAN][at] = weyl_variance_about_mean(m, j);
    }
    weyl_predict_low_rank(m, f->values[WEYL_FILL_LOW_RANK], f->variances[WEYL_FILL_LOW_RANK]);
    if (f->wanted[WEYL_FILL_GAUSSIAN])
        WEYL_TRY(run_gaussian(f, p));
    for (int method = WEYL_FILL_SERIES; method <= WEYL_FILL_FIELD; method++)
        if (f->wanted[method] && p->sides[0].count > 0)
            WEYL_TRY(run_spectral(f, p, method));
    return WEYL_OK;
}

/// Whether one column varies more than all the others together, as one in larger units does.
static bool has_dominant_column(const weyl_low_rank *m) {
    const double total = weyl_sum_of(m->spreads, m->a.cols);
    for (int64_t j = 0; j < m->a.cols; j++)
        if (2 * m->spreads[j] > total)
            return true;
    return false;
}

weyl_status weyl_try_methods(weyl_fill_methods *f, const weyl_pattern *trial) {
    f->side = f->x.rows < f->x.cols;
    const bool ordered = is_ordered(f, 0) || is_ordered(f, 1);
    const double budget = fmax(GAUSSIAN_BUDGET * (double)f->x.rows * (double)f->x.cols, SMALL_COST);
    f->wanted[WEYL_FILL_MEAN] = f->wanted[WEYL_FILL_LOW_RANK] = true;
    f->wanted[WEYL_FILL_GAUSSIAN] =
        weyl_min(f->x.rows, f->x.cols) > 1 &&
        weyl_gaussian_cost(trial, f->side) <= budget * (ordered ? ORDERED_BUDGET : 1);
    f->wanted[WEYL_FILL_SERIES] = ordered;
    f->wanted[WEYL_FILL_FIELD] = is_ordered(f, 0) && is_ordered(f, 1);
    for (int method = 0; method < WEYL_FILL_METHODS; method++) {
        if (f->wanted[method])
            WEYL_ALLOC(f->values[method], f->scratch, trial->sides[0].count, 1, f->job->error);
        if (f->wanted[method] && method <= WEYL_FILL_GAUSSIAN)
            WEYL_ALLOC(f->variances[method], f->scratch, trial->sides[0].count, 1, f->job->error);
    }
    weyl_low_rank *m = &f->low_rank;
    *m = (weyl_low_rank){f->job, weyl_dense(f->x), .offset = true, .most = MOST_RANK};
    m->a.adjust.col_shift = f->shift;
    m->sides[0].learns_scales = m->sides[1].learns_scales = true;
    WEYL_TRY(weyl_choose_rank(m, trial));
    // The columns of a wide table are the Gaussian's draws, and such a one would set its
    // covariance.
    if (f->side && has_dominant_column(m))
        f->wanted[WEYL_FILL_GAUSSIAN] = false;
    if (weyl_is_exact(m))
        WEYL_TRY(weyl_refit_low_rank(m, trial, TOLERANCE));
    return run_all(f, trial);
}

weyl_status weyl_refit_methods(weyl_fill_methods *f, const weyl_pattern *real) {
    WEYL_TRY(weyl_refit_low_rank(&f->low_rank, real, TOLERANCE));
    return run_all(f, real);
}
