// Expectation and maximisation for the mean and covariance of a few variables.
#include "denoise/fit/impute.h"

#include <string.h>

#include "linalg/solve.h"

enum { MOST = WEYL_FEWEST_LINES, ROUNDS = 60 };

typedef struct {
    weyl_matrix y; ///< The variables are its columns.
    const weyl_line_set *rows;
    const double *missing;
    int count;
    int64_t cols[MOST];
    double scale, mean[MOST];
    double precision[MOST][MOST];
    double unexplained[MOST]; ///< The variance that the other variables leave in each.
} table;

static void deviations(const table *t, int64_t row, double *x) {
    for (int j = 0; j < t->count; j++)
        x[j] = weyl_get(&t->y, row, t->cols[j]) * t->scale - t->mean[j];
}

static void update_mean(table *t) {
    for (int j = 0; j < t->count; j++) {
        t->mean[j] = 0;
        for (int64_t i = 0; i < t->y.rows; i++)
            if (weyl_is_live(t->rows, i))
                t->mean[j] += weyl_get(&t->y, i, t->cols[j]) * t->scale / (double)t->rows->live;
    }
}

/// False if the covariance has no inverse.
static bool update_precision(table *t) {
    const double rows = (double)t->rows->live;
    double c[MOST][2 * MOST] = {0};
    double x[MOST];
    for (int64_t i = 0; i < t->y.rows; i++) {
        deviations(t, i, x);
        for (int j = 0; j < t->count && weyl_is_live(t->rows, i); j++)
            for (int k = 0; k < t->count; k++)
                c[j][k] += x[j] * x[k] / rows;
    }
    // Filled entries lack what is unexplained. One more row, uncorrelated, steadies a short table.
    for (int j = 0; j < t->count; j++)
        c[j][j] += c[j][j] / rows + t->missing[t->cols[j]] * t->unexplained[j];
    const int n = t->count;
    for (int j = 0; j < n; j++)
        c[j][n + j] = 1;
    if (weyl_solve_small((weyl_matrix){c, WEYL_FLOAT64, n, 2L * n, 2L * MOST, 1}) != WEYL_OK)
        return false;
    for (int j = 0; j < n; j++) {
        memcpy(t->precision[j], c[j] + n, sizeof t->precision[j]);
        t->unexplained[j] = 1 / t->precision[j][j];
    }
    return true;
}

static void predict(const table *t, int64_t row, int64_t col) {
    double x[MOST];
    deviations(t, row, x);
    for (int j = 0; j < t->count; j++) {
        double value = t->mean[j];
        for (int k = 0; k < t->count && t->cols[j] == col; k++)
            value -= k == j ? 0 : t->precision[j][k] * t->unexplained[j] * x[k];
        if (t->cols[j] == col)
            weyl_set(&t->y, row, col, value / t->scale);
    }
}

weyl_status weyl_regress_gaps(const weyl_problem *p, weyl_input *in) {
    WEYL_SCRATCH(scratch);
    weyl_matrix y;
    const weyl_operator data = weyl_operator_unadjusted(in->a);
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, data.rows, data.cols, &y, p->job->error));
    WEYL_TRY(weyl_read(p->job, &data, 0, 0, y));
    const bool transposed = p->rows.live < p->cols.live;
    table t = {.y = transposed ? weyl_transposed(y) : y,
               .rows = transposed ? &p->cols : &p->rows,
               .missing = in->shares[!transposed],
               .scale = p->scale};
    for (int64_t j = 0; j < t.y.cols && t.count < MOST; j++)
        if (weyl_is_live(transposed ? &p->rows : &p->cols, j))
            t.cols[t.count++] = j;

    for (int round = 0; round < ROUNDS; round++) {
        update_mean(&t);
        if (!update_precision(&t))
            break;
        for (int64_t i = 0; i < y.rows; i++) {
            for (int64_t gap = in->mask.starts[i]; gap < in->mask.starts[i + 1]; gap++) {
                const int64_t at[2] = {i, in->mask.cols[gap]};
                if (weyl_is_live(t.rows, at[transposed]))
                    predict(&t, at[transposed], at[!transposed]);
                in->mask.values[gap] = weyl_get(&y, at[0], at[1]);
            }
        }
        WEYL_TRY(weyl_poll(p->job, (double)round / ROUNDS));
    }
    in->unsettled = false;
    return weyl_update_input(p, in);
}
