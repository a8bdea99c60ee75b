// A handful of gaps cannot move a fit. Each is predicted by regression in a small sample of the
// matrix around it, so that they cost a copy and a scan, and no further fit.
#include <math.h>

#include "denoise/prepare/prepare.h"
#include "fill/gaussian.h"
#include "linalg/basis.h"

enum {
    MOST_GAPS = 4,
    SHORTEST_SIDE = 16,
    // Chosen so that a sample costs about a tenth of a fit, and still spans the usual ranks.
    NARROWEST = 14,
    WIDEST = 64,
    SIDE_PER_VARIABLE = 16,
    ROWS_PER_VARIABLE = 5,
};

/// Lists the gaps from the rows whose sums are NaN. Its `count` is 0 if they are not so few.
static weyl_status list_gaps(const weyl_problem *p, const weyl_scan *scan, weyl_scratch *keep,
                             weyl_mask *gaps) {
    const int64_t rows = p->y.rows;
    double *x = NULL;
    *gaps = (weyl_mask){0};
    WEYL_ALLOC_ZEROS(gaps->starts, keep, rows + 1 + MOST_GAPS, 1, p->job->error);
    WEYL_ALLOC(x, keep, p->y.cols + MOST_GAPS, 1, p->job->error);
    gaps->cols = gaps->starts + rows + 1;
    gaps->values = x + p->y.cols;
    for (int64_t i = 0; i < rows; gaps->starts[++i] = gaps->count) {
        if (isfinite(scan->rows.squares[i]))
            continue;
        WEYL_TRY(weyl_read(p->job, &p->y, i, 0, weyl_doubles(x, 1, p->y.cols)));
        for (int64_t j = 0; j < p->y.cols; j++) {
            if (isfinite(x[j]))
                continue;
            if (isinf(x[j]) || gaps->count == MOST_GAPS) {
                gaps->count = 0;
                return WEYL_OK;
            }
            gaps->cols[gaps->count++] = j;
        }
    }
    return WEYL_OK;
}

static weyl_status predict(const weyl_problem *p, const int64_t at[2], double *value) {
    WEYL_SCRATCH(scratch);
    const int64_t sides[2] = {p->y.rows, p->y.cols};
    const int shorter = sides[1] <= sides[0];
    const int64_t width = (int64_t)sqrt((double)sides[0] * (double)sides[1]) / SIDE_PER_VARIABLE;
    int64_t sizes[2];
    int64_t first[2];
    sizes[shorter] = weyl_min(weyl_min(weyl_max(width, NARROWEST), WIDEST), sides[shorter]);
    sizes[!shorter] = weyl_min(ROWS_PER_VARIABLE * sizes[shorter], sides[!shorter]);
    for (int side = 0; side < 2; side++)
        first[side] = weyl_min(weyl_max(at[side] - sizes[side] / 2, 0), sides[side] - sizes[side]);
    weyl_matrix x;
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, sizes[0], sizes[1], &x, p->job->error));
    WEYL_TRY(weyl_read(p->job, &p->y, first[0], first[1], x));
    double *entry = weyl_row(x, at[0] - first[0]) + (at[1] - first[1]);
    double largest = 0x1p-1000;
    for (int64_t i = 0; i < sizes[0] * sizes[1]; i++)
        largest = fabs(weyl_row(x, 0)[i]) > largest ? fabs(weyl_row(x, 0)[i]) : largest;
    for (int side = 0; side < 2; side++) { // A constant line must stay exactly that.
        const weyl_matrix line =
            weyl_rows_of(side ? weyl_transposed(x) : x, at[side] - first[side], 1);
        double range[2] = {INFINITY, -INFINITY};
        for (int64_t i = 0; i < line.cols; i++) {
            range[0] = fmin(range[0], weyl_get(&line, 0, i));
            range[1] = fmax(range[1], weyl_get(&line, 0, i));
        }
        *value = range[0];
        if (range[0] == range[1])
            return WEYL_OK;
    }
    const double unit = ldexp(1, -ilogb(largest));
    weyl_scale(x.data, sizes[0] * sizes[1], unit);
    WEYL_TRY(weyl_fill_by_gaussian(p->job, x, 2));
    *value = *entry / unit;
    return WEYL_OK;
}

weyl_status weyl_predict_few_gaps(const weyl_problem *p, const weyl_scan *scan, weyl_scratch *keep,
                                  weyl_mask *gaps) {
    *gaps = (weyl_mask){0};
    if (weyl_min(p->y.rows, p->y.cols) < SHORTEST_SIDE)
        return WEYL_OK;
    WEYL_TRY(list_gaps(p, scan, keep, gaps));
    for (int64_t i = 0; gaps->count > 0 && i < p->y.rows; i++)
        for (int64_t at = gaps->starts[i]; at < gaps->starts[i + 1]; at++)
            WEYL_TRY(predict(p, (int64_t[]){i, gaps->cols[at]}, gaps->values + at));
    return WEYL_OK;
}
