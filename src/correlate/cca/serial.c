#include "correlate/cca/serial.h"

#include <math.h>

#include "correlate/algebra.h"

enum {
    MOST_SCORES = 8,   // Chance pairs the smoothest directions first.
    LAGS = 2,          // Every sinusoid correlates by 1/2 or more at one of the first two lags.
    TRUSTED_ROWS = 20, // For each column. Measured: with fewer, overfitting whitens the residuals.
    RUNS = 8,
    RUN_ROWS = 512, // These rows show an autocorrelation of 0.07, which moves a variance by 1%.
};
// Each table's p-value must be under the first, and their product under the second to the power
// 1 + r^2. Independent rows then pass for a series about 3 times in 10,000, at any correlation r.
static const double EACH_LEVEL = 0.02;
static const double JOINT_LEVEL = 3e-4;

/// The scores, as rows, of evenly spaced runs of rows. X's come first.
static weyl_status sample_scores(weyl_job *job, weyl_scratch *keep, const weyl_reduced *d,
                                 const weyl_pairs *pairs, int64_t count, weyl_matrix *scores) {
    WEYL_SCRATCH(scratch);
    weyl_operator a = d->columns.a;
    weyl_matrix weights;
    weyl_matrix rows;
    const int64_t runs = a.rows > (int64_t)RUNS * RUN_ROWS ? RUNS : 1;
    const int64_t length = runs > 1 ? RUN_ROWS : a.rows;
    a.adjust.col_scale = NULL;
    WEYL_TRY(weyl_alloc_blank(job, &scratch, 2 * count, a.cols, &weights));
    for (int side = 0; side < 2; side++) {
        const weyl_matrix own = weyl_transposed(weyl_rows_of(weights, side * count, count));
        const weyl_variates *v = &pairs->sides[side];
        weyl_copy(job, weyl_rows_of(own, d->first[side], v->weights.rows),
                  weyl_cols_of(v->weights, 0, count));
        if (v->confound_weights.rows > 0)
            weyl_copy(job, weyl_rows_of(own, d->first[WEYL_CONFOUNDS], v->confound_weights.rows),
                      weyl_cols_of(v->confound_weights, 0, count));
    }
    WEYL_TRY(weyl_alloc_lines(keep, WEYL_FLOAT64, 2 * count, runs * length, scores, job->error));
    a.type = WEYL_FLOAT64;
    if (runs == 1)
        return weyl_multiply(job, &a, &weights, scores, NULL);
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, length, a.cols, &rows, job->error));
    const weyl_operator run = weyl_dense(rows);
    for (int64_t i = 0; i < runs; i++) {
        const weyl_matrix own = weyl_cols_of(*scores, i * length, length);
        WEYL_TRY(weyl_read(job, &a, i * (a.rows - length) / (runs - 1), 0, rows));
        WEYL_TRY(weyl_multiply(job, &run, &weights, &own, NULL));
    }
    return WEYL_OK;
}

/** The autocorrelation of `e` in standard errors, allowing for heavy tails.
 * @param bias  How negative the regression on the confounds may have made it. */
static double autocorrelation_score(const double *e, int64_t length, int64_t lag, double squares,
                                    double bias) {
    double sum = 0;
    double spread = 0;
    for (int64_t i = lag; i < length; i++) {
        sum += e[i] * e[i - lag];
        spread += e[i] * e[i - lag] * e[i] * e[i - lag];
    }
    const double n = (double)length;
    const double error = sqrt(fmax(squares * squares / n, spread - sum * sum / n));
    return error > 0 ? (sum > 0 ? sum : fmin(sum + bias * squares, 0)) / error : 0;
}

/// The p-value of the most extreme among each row's score and their sum, at each lag.
static double test_rows(weyl_matrix e, double bias) {
    double sums[LAGS] = {0};
    double worst = 0;
    for (int64_t k = 0; k < e.rows; k++) {
        const double *row = weyl_row(e, k);
        const double squares = weyl_dot(row, row, e.cols);
        for (int lag = 1; lag <= LAGS; lag++) {
            const double z = autocorrelation_score(row, e.cols, lag, squares, bias);
            sums[lag - 1] += z / sqrt((double)e.rows);
            worst = fmax(worst, fabs(z));
        }
    }
    for (int lag = 0; lag < LAGS; lag++)
        worst = fmax(worst, fabs(sums[lag]));
    return erfc(worst / sqrt(2)) * LAGS * (double)(e.rows + (e.rows > 1));
}

/// Replaces each score by what its partner leaves of it.
static void take_residuals(weyl_matrix x_scores, weyl_matrix y_scores, const double *correlations) {
    for (int64_t k = 0; k < x_scores.rows; k++) {
        double *x = weyl_row(x_scores, k);
        double *y = weyl_row(y_scores, k);
        const double r = correlations[k];
        for (int64_t i = 0; i < x_scores.cols; i++) {
            const double own = x[i];
            x[i] = own - r * y[i];
            y[i] -= r * own;
        }
    }
}

weyl_status weyl_find_serial_dependence(weyl_job *job, const weyl_reduced *d,
                                        const weyl_pairs *pairs, bool *serial) {
    WEYL_SCRATCH(scratch);
    const int64_t count =
        weyl_min(MOST_SCORES, weyl_min(pairs->sides[0].weights.cols, pairs->sides[1].weights.cols));
    weyl_matrix scores;
    *serial = false;
    if (count == 0)
        return WEYL_OK;
    WEYL_TRY(sample_scores(job, &scratch, d, pairs, count, &scores));
    const weyl_matrix x = weyl_rows_of(scores, 0, count);
    const weyl_matrix y = weyl_rows_of(scores, count, count);
    const double bias = 1 - d->freedom / (double)d->columns.a.rows;
    const double r = pairs->correlations ? pairs->correlations[0] : 1;
    const double first = test_rows(x, bias);
    const double second = first < EACH_LEVEL ? test_rows(y, bias) : 1;
    *serial = second < EACH_LEVEL && first * second < pow(JOINT_LEVEL, 1 + r * r);
    const int64_t ranks = pairs->sides[0].rank + pairs->sides[1].rank;
    if (!*serial || !pairs->correlations || d->freedom < (double)(TRUSTED_ROWS * ranks))
        return WEYL_OK;
    // Sorting by a column leaves the other table's residuals white. A series keeps at least half
    // the digits of its p-values.
    take_residuals(x, y, pairs->correlations);
    const double level = fmax(JOINT_LEVEL, fmin(EACH_LEVEL, sqrt(fmax(first, second))));
    *serial = test_rows(x, bias) < level && test_rows(y, bias) < level;
    return WEYL_OK;
}
