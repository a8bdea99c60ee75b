#include "correlate/columns.h"

#include <math.h>

#include "base/notes.h"
#include "correlate/algebra.h"
#include "operator/extremes.h"

// Sums of squares outside this range may have overflowed or underflowed.
static const double WIDEST_SQUARES = 0x1p600;
// A column whose centring leaves less of its sum of squares has lost two digits: it is scanned
// again.
static const double LEAST_SHARE = 0.01;

// Powers of two. Doubles end at 1023, and these leave room for a column's length and its weights.
enum { LEAST_SCALED_EXPONENT = -1000, WIDEST_SCALE_EXPONENT = 1010 };

static weyl_status require_value(const weyl_named_table *table, int64_t row, int64_t col,
                                 double value, weyl_error *error) {
    if (isfinite(value))
        return WEYL_OK;
    return weyl_fail_at(error, row, col, "%s at %s, %s%s%s; remove the row, or %s",
                        isnan(value) ? "a missing value (NaN)" : "infinity",
                        weyl_name_line("row", row, table->names.rows).text,
                        weyl_name_line("column", col, table->names.cols).text,
                        table->name ? " of " : "", table->name ? table->name : "",
                        isnan(value) ? "fill it in" : "correct it");
}

weyl_status weyl_require_entry(const weyl_named_table *table, int64_t row, int64_t col,
                               weyl_error *error) {
    return require_value(table, row, col, weyl_get(&table->data, row, col), error);
}

weyl_status weyl_require_finite(weyl_job *job, const weyl_named_table *tables, int count,
                                const weyl_operator *joined) {
    weyl_found_entry first = {.row = -1};
    if (joined)
        WEYL_TRY(weyl_find_nonfinite(job, joined, &first));
    for (int64_t i = 0, before = 0; i < count; before += tables[i++].data.cols) {
        if (!joined && tables[i].data.cols > 0) {
            const weyl_operator own = weyl_dense(tables[i].data);
            WEYL_TRY(weyl_find_nonfinite(job, &own, &first));
            first.col += before;
        }
        if (first.row < 0 || first.col >= before + tables[i].data.cols)
            continue;
        const weyl_status status =
            require_value(tables + i, first.row, first.col - before, first.value, job->error);
        if (job->error)
            job->error->col = first.col;
        return status;
    }
    return WEYL_OK;
}

weyl_status weyl_refuse_overflow(weyl_job *job, weyl_matrix result, const char *message) {
    const weyl_operator a = weyl_dense(result);
    weyl_found_entry first;
    WEYL_TRY(weyl_find_nonfinite(job, &a, &first));
    if (first.row < 0)
        return WEYL_OK;
    return weyl_fail(job->error, WEYL_ERR_DATA, "%s; use larger numbers", message);
}

weyl_status weyl_open_table(weyl_job *job, const weyl_blocks *blocks, const weyl_workers *workers,
                            weyl_scratch *keep, weyl_operator *a) {
    WEYL_TRY(weyl_open_blocks(job, blocks, workers, keep, a));
    if (!weyl_is_short(a))
        return WEYL_OK;
    weyl_blocks unlimited = *blocks;
    unlimited.copy_bytes = INT64_MAX;
    return weyl_open_blocks(job, &unlimited, workers, keep, a);
}

static weyl_status join(weyl_job *job, weyl_scratch *keep, const weyl_named_table *tables,
                        int count, weyl_operator *a) {
    if (count == 1) {
        *a = weyl_dense(tables[0].data);
        return WEYL_OK;
    }
    weyl_matrix right = tables[1].data;
    if (count == 3 && tables[2].data.cols > 0) {
        const weyl_matrix y = tables[1].data;
        const weyl_matrix z = tables[2].data;
        WEYL_TRY(weyl_alloc_matrix(keep, y.type == z.type ? y.type : WEYL_FLOAT64, y.rows,
                                   y.cols + z.cols, &right, job->error));
        weyl_copy(job, weyl_cols_of(right, 0, y.cols), y);
        weyl_copy(job, weyl_cols_of(right, y.cols, z.cols), z);
    }
    *a = weyl_dense_pair(tables[0].data, right);
    return WEYL_OK;
}

/// Sets each column's scale to the power of two that brings its largest entry near 1.
static weyl_status scale_by_largest(weyl_job *job, weyl_columns *c) {
    WEYL_SCRATCH(scratch);
    weyl_extremes cols;
    WEYL_TRY(weyl_find_extremes(job, &c->a, &scratch, NULL, &cols));
    for (int64_t j = 0; j < c->a.cols; j++) {
        const double largest = fmax(-cols.least[j], cols.greatest[j]);
        c->scale[j] =
            largest > 0 ? ldexp(1, -(int)weyl_max(ilogb(largest), LEAST_SCALED_EXPONENT)) : 1;
    }
    c->a.adjust.col_scale = c->scale;
    return WEYL_OK;
}

static weyl_status scan_columns(weyl_job *job, weyl_scratch *keep, const weyl_columns *c,
                                weyl_moments *moments) {
    weyl_operator a = c->a;
    weyl_scan scan;
    a.type = WEYL_FLOAT64;
    a.purpose = WEYL_SCAN_COLUMNS;
    WEYL_TRY(weyl_scan_lines(job, &a, keep, &scan));
    *moments = scan.cols;
    return WEYL_OK;
}

/// Moves the sums into the means. False if that cancelled too much of a sum of squares.
static bool take_out_means(weyl_columns *c, weyl_moments moments) {
    bool accurate = true;
    for (int64_t j = 0; j < c->a.cols; j++) {
        const double shift = moments.sums[j] / (double)c->a.rows;
        const double left = moments.squares[j] - shift * moments.sums[j];
        accurate &= left >= LEAST_SHARE * moments.squares[j];
        moments.squares[j] = fmax(left, 0);
        c->mean[j] += shift / c->scale[j];
    }
    c->a.adjust.col_shift = c->mean;
    return accurate;
}

static weyl_status finish_scales(weyl_job *job, weyl_columns *c, const double *squares) {
    for (int64_t j = 0; j < c->a.cols; j++) {
        const double length = sqrt(squares[j]);
        const bool live = length > WEYL_VARYING_ROUNDINGS * c->rounding[j];
        c->live += live;
        c->rounding[j] = live ? c->rounding[j] / length : 0;
        c->scale[j] = live ? c->scale[j] / length : 0;
        if (!isfinite(length) || (live && !(fabs(log2(c->scale[j])) < WIDEST_SCALE_EXPONENT)))
            return weyl_fail_at(job->error, -1, j,
                                "a column's spread is at the end of the range of floating-point "
                                "numbers; change its unit");
    }
    c->a.adjust.col_scale = c->scale;
    return WEYL_OK;
}

weyl_status weyl_open_columns(weyl_job *job, weyl_scratch *keep, const weyl_named_table *tables,
                              int count, const weyl_operator *joined, bool center,
                              weyl_columns *c) {
    WEYL_SCRATCH(scratch);
    *c = (weyl_columns){0};
    if (joined)
        c->a = *joined;
    else
        WEYL_TRY(join(job, keep, tables, count, &c->a));
    const int64_t cols = c->a.cols;
    WEYL_ALLOC_ZEROS(c->mean, keep, 3, cols, job->error);
    c->scale = c->mean + cols;
    c->rounding = c->scale + cols;

    weyl_moments moments;
    WEYL_TRY(scan_columns(job, &scratch, c, &moments));
    bool finite = true;
    bool in_range = true;
    for (int64_t j = 0; j < cols; j++) {
        c->scale[j] = 1;
        finite &= isfinite(moments.squares[j]) != 0;
        in_range &= moments.squares[j] < WIDEST_SQUARES && moments.squares[j] > 1 / WIDEST_SQUARES;
    }
    if (!finite)
        WEYL_TRY(weyl_require_finite(job, tables, count, joined));
    if (!in_range) {
        WEYL_TRY(scale_by_largest(job, c));
        WEYL_TRY(scan_columns(job, &scratch, c, &moments));
    }
    for (int64_t i = 0, j = 0; i < count; i++)
        for (const int64_t end = j + tables[i].data.cols; j < end; j++)
            c->rounding[j] = weyl_stored_rounding(tables[i].data.type) * sqrt(moments.squares[j]);
    if (center && !take_out_means(c, moments)) {
        WEYL_TRY(scan_columns(job, &scratch, c, &moments));
        take_out_means(c, moments);
    }
    return finish_scales(job, c, moments.squares);
}
