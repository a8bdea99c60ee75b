#include "denoise/prepare/gaps.h"

#include <math.h>

#include "linalg/product.h"

static const double FEW = 0.02;

weyl_status weyl_list_gaps(weyl_job *job, weyl_matrix y, weyl_names names, weyl_scratch *keep,
                           weyl_gaps *gaps) {
    *gaps = (weyl_gaps){.negative = {-1, -1}};
    WEYL_ALLOC_ZEROS(gaps->starts, keep, y.rows + 1, 1, job->error);
    for (int64_t i = 0; i < y.rows; i++) {
        for (int64_t j = 0; j < y.cols; j++) {
            const double value = weyl_get(&y, i, j);
            if (isinf(value))
                return weyl_refuse_entry(job, names, i, j, value);
            gaps->count += isnan(value) != 0;
        }
        gaps->starts[i + 1] = gaps->count;
        WEYL_TRY(weyl_poll(job, (double)i / (double)y.rows));
    }
    WEYL_ALLOC(gaps->cols, keep, gaps->count + 1, 1, job->error);
    for (int64_t i = 0, at = 0; i < y.rows; i++) {
        for (int64_t j = 0; at < gaps->starts[i + 1]; j++) {
            gaps->cols[at] = j;
            at += isnan(weyl_get(&y, i, j)) != 0;
        }
    }
    return WEYL_OK;
}

void weyl_fill_by_column(const weyl_gaps *gaps, weyl_matrix y, const double *values) {
    for (int64_t i = 0; i < y.rows; i++)
        for (int64_t gap = gaps->starts[i]; gap < gaps->starts[i + 1]; gap++)
            weyl_set(&y, i, gaps->cols[gap], values ? values[gaps->cols[gap]] : 0);
}

/// `y` has zeros in its gaps. Their numbers go to the lines' shares, and sums over `rows` to
/// `means`.
static void survey(weyl_matrix y, weyl_gaps *gaps, double *means) {
    const double weight = 1 / (double)y.rows;
    gaps->among_counts = true;
    for (int64_t i = 0; i < y.rows; i++) {
        double largest = gaps->largest;
        for (int64_t j = 0; j < y.cols; j++) {
            const double value = weyl_get(&y, i, j);
            means[j] += value * weight;
            largest = fabs(value) > largest ? fabs(value) : largest;
        }
        gaps->largest = largest;
        for (int64_t j = 0; gaps->negative[0] < 0 && j < y.cols; j++) {
            const double value = weyl_get(&y, i, j);
            gaps->among_counts = gaps->among_counts && value >= 0 && value == floor(value);
            if (value < 0) {
                gaps->negative[0] = i;
                gaps->negative[1] = j;
            }
        }
        gaps->row_shares[i] = (double)(gaps->starts[i + 1] - gaps->starts[i]);
    }
    for (int64_t gap = 0; gap < gaps->count; gap++)
        gaps->col_shares[gaps->cols[gap]]++;
}

static int64_t count_empty(const double *missing, int64_t count, int64_t length) {
    int64_t empty = 0;
    for (int64_t i = 0; i < count; i++)
        empty += missing[i] == (double)length;
    return empty;
}

/// A constant column must stay constant to the last bit, which its computed mean may not be.
static double fill_for(const weyl_matrix *y, int64_t col, double mean) {
    double first = NAN;
    for (int64_t i = 0; i < y->rows; i++) {
        const double value = weyl_get(y, i, col);
        if (isnan(first))
            first = value;
        else if (!isnan(value) && value != first)
            return mean;
    }
    return isnan(first) ? 0 : first;
}

static void fill_empty_columns(const weyl_gaps *gaps, const weyl_matrix *filled, double others) {
    for (int64_t i = 0; i < filled->rows; i++) {
        double average = 0;
        for (int64_t j = 0; j < filled->cols; j++)
            average += weyl_get(filled, i, j) / others;
        for (int64_t j = 0; j < filled->cols; j++)
            if (gaps->col_shares[j] == 1)
                weyl_set(filled, i, j, average);
    }
}

weyl_status weyl_find_gaps(weyl_job *job, weyl_matrix y, weyl_names names, weyl_scratch *keep,
                           weyl_gaps *gaps, weyl_matrix *filled) {
    WEYL_SCRATCH(scratch);
    double *means = NULL;
    WEYL_TRY(weyl_alloc_matrix(keep, y.type, y.rows, y.cols, filled, job->error));
    weyl_copy(job, *filled, y);
    WEYL_TRY(weyl_list_gaps(job, *filled, names, keep, gaps));
    WEYL_ALLOC_ZEROS(means, &scratch, y.cols, 1, job->error);
    WEYL_ALLOC_ZEROS(gaps->row_shares, keep, y.rows + y.cols, 1, job->error);
    gaps->col_shares = gaps->row_shares + y.rows;
    weyl_fill_by_column(gaps, *filled, NULL);
    survey(*filled, gaps, means);
    if (gaps->count == y.rows * y.cols)
        return weyl_fail(job->error, WEYL_ERR_DATA,
                         "every value is missing; the matrix needs numbers");

    const double rows = (double)(y.rows - count_empty(gaps->row_shares, y.rows, y.cols));
    const double cols = (double)(y.cols - count_empty(gaps->col_shares, y.cols, y.rows));
    gaps->share = 1 - (double)(y.rows * y.cols - gaps->count) / (rows * cols);
    gaps->many = gaps->share > FEW;
    for (int64_t i = 0; i < y.rows; i++)
        gaps->row_shares[i] = 1 - ((double)y.cols - gaps->row_shares[i]) / cols;
    for (int64_t j = 0; j < y.cols; j++) {
        const double observed = (double)y.rows - gaps->col_shares[j];
        means[j] = fill_for(&y, j, means[j] * ((double)y.rows / observed));
        gaps->col_shares[j] = 1 - observed / rows;
    }
    weyl_fill_by_column(gaps, *filled, means);
    if (cols < (double)y.cols)
        fill_empty_columns(gaps, filled, cols);
    return WEYL_OK;
}
