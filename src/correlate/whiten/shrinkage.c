#include "correlate/whiten/shrinkage.h"

#include <math.h>

#include "correlate/algebra.h"

enum { RIDGE_ROUNDINGS = 4 }; // One for each operation that scales a column and adds its ridge.

weyl_status weyl_ledoit_wolf(weyl_job *job, const weyl_columns *columns, double *shrinkage,
                             double *length) {
    WEYL_SCRATCH(scratch);
    weyl_operator a = columns->a;
    const double n = (double)a.rows;
    double common = INFINITY; // One scale for all, which keeps fourth powers in range.
    double *scale = NULL;
    WEYL_ALLOC(scale, &scratch, a.cols, 1, job->error);
    for (int64_t j = 0; j < a.cols; j++)
        common = columns->scale[j] > 0 ? fmin(common, columns->scale[j]) : common;
    for (int64_t j = 0; j < a.cols; j++)
        scale[j] = columns->scale[j] > 0 ? common : 0;
    a.adjust.col_scale = scale;
    a.type = WEYL_FLOAT64;

    weyl_scan scan;
    weyl_matrix gram;
    WEYL_TRY(weyl_scan_lines(job, &a, &scratch, &scan));
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, a.cols, a.cols, &gram, job->error));
    WEYL_TRY(weyl_gram(job, &a, gram));
    const double level = scan.total / (double)a.cols;
    double distance = 0; // From level I, squared.
    for (int64_t j = 0; j < a.cols; j++) {
        weyl_row(gram, j)[j] -= level;
        distance += weyl_dot(weyl_row(gram, j), weyl_row(gram, j), a.cols);
    }
    const double fourth = weyl_dot(scan.rows.squares, scan.rows.squares, a.rows);
    const double variance = fourth - (distance + level * scan.total) / n;
    *shrinkage = distance > 0 && a.cols > 1 ? fmin(1, fmax(0, variance / distance)) : 0;
    *length = sqrt(*shrinkage * level) / common;
    return WEYL_OK;
}

void weyl_add_ridge(weyl_columns *columns, double shrinkage, double length, double *ridge,
                    double *unit) {
    const double kept = sqrt(1 - shrinkage);
    for (int64_t j = 0; j < columns->a.cols; j++) {
        const double own = columns->scale[j] > 0 ? kept / columns->scale[j] : 0;
        unit[j] = hypot(own, length);
        ridge[j] = length / unit[j];
        columns->scale[j] = own > 0 ? kept / unit[j] : 0;
        // The ridge is exact, so the data's rounding can no longer fake a direction.
        columns->rounding[j] = RIDGE_ROUNDINGS * weyl_epsilon(WEYL_FLOAT64);
    }
    columns->live = columns->a.cols;
}
