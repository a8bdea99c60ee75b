#include "fill/table.h"

#include "linalg/basis.h"
#include "linalg/product.h"
#include "operator/extremes.h"
#include "operator/mask.h"

// An extreme that this many entries have is a limit of the scale, as with ratings or pixels.
enum { TIES_AT_LIMIT = 8 };

/// Lists the lines with an observed entry, and renumbers the gaps that lie on them.
static weyl_status drop_empty_lines(weyl_job *job, weyl_matrix y, weyl_scratch *keep,
                                    weyl_mask *gaps, weyl_gapped_table *t) {
    WEYL_SCRATCH(scratch);
    int64_t *places = NULL;
    WEYL_ALLOC_ZEROS(places, &scratch, y.cols, 1, job->error);
    WEYL_ALLOC(t->lines[0], keep, y.rows + y.cols, 1, job->error);
    t->lines[1] = t->lines[0] + y.rows;
    for (int64_t at = 0; at < gaps->count; at++)
        places[gaps->cols[at]]++;
    for (int64_t j = 0; j < y.cols; j++) {
        t->lines[1][t->x.cols] = j;
        places[j] = places[j] < y.rows ? t->x.cols++ : -1;
    }
    gaps->count = 0;
    for (int64_t i = 0, at = 0; i < y.rows; i++) {
        const int64_t end = gaps->starts[i + 1];
        const bool empty = end - at == y.cols;
        for (; at < end; at++)
            if (!empty && places[gaps->cols[at]] >= 0)
                gaps->cols[gaps->count++] = places[gaps->cols[at]];
        if (empty)
            continue;
        t->lines[0][t->x.rows++] = i;
        gaps->starts[t->x.rows] = gaps->count;
    }
    return WEYL_OK;
}

/// Copies the live lines, and finds the means and limits. A constant column's mean is exact.
static weyl_status copy_entries(weyl_job *job, weyl_matrix y, weyl_extremes extremes,
                                weyl_gapped_table *t) {
    WEYL_SCRATCH(scratch);
    const int64_t n = t->x.cols;
    int64_t *ties = NULL;
    WEYL_ALLOC_ZEROS(ties, &scratch, 2, n, job->error);
    for (int64_t j = 0; j < n; j++) {
        t->lower[j] = extremes.least[t->lines[1][j]] * t->unit;
        t->upper[j] = extremes.greatest[t->lines[1][j]] * t->unit;
    }
    for (int64_t i = 0; i < t->x.rows; i++) {
        double *row = weyl_row(t->x, i);
        for (int64_t j = 0; j < n; j++) {
            row[j] = weyl_get(&y, t->lines[0][i], t->lines[1][j]) * t->unit;
            t->means[j] += isnan(row[j]) ? 0 : row[j] - t->lower[j];
            ties[j] += row[j] == t->lower[j];
            ties[n + j] += row[j] == t->upper[j];
        }
    }
    for (int64_t j = 0; j < n; j++) {
        const int64_t seen = t->x.rows - weyl_gaps_in(t->gaps.sides + 1, j);
        t->means[j] = t->lower[j] + t->means[j] / (double)seen;
        t->lower[j] = ties[j] >= TIES_AT_LIMIT ? t->lower[j] : -INFINITY;
        t->upper[j] = ties[n + j] >= TIES_AT_LIMIT ? t->upper[j] : INFINITY;
    }
    const weyl_mask *gaps = t->gaps.sides;
    for (int64_t i = 0; i < t->x.rows; i++)
        for (int64_t at = gaps->starts[i]; at < gaps->starts[i + 1]; at++)
            weyl_row(t->x, i)[gaps->cols[at]] = t->means[gaps->cols[at]];
    return WEYL_OK;
}

weyl_status weyl_open_gapped_table(weyl_job *job, weyl_matrix y, weyl_names names,
                                   weyl_scratch *keep, weyl_gapped_table *t) {
    WEYL_SCRATCH(scratch);
    const weyl_operator a = weyl_dense(y);
    weyl_mask gaps;
    weyl_extremes extremes;
    *t = (weyl_gapped_table){0};
    job->stage = "scanning";
    WEYL_TRY(weyl_find_missing(job, &a, names, keep, &gaps));
    WEYL_TRY(weyl_refuse_all_missing(job, &a, &gaps));
    WEYL_TRY(drop_empty_lines(job, y, keep, &gaps, t));
    WEYL_TRY(weyl_pattern_of(job, gaps, t->x.rows, t->x.cols, keep, &t->gaps));
    WEYL_TRY(weyl_find_extremes(job, &a, &scratch, NULL, &extremes));
    double least = INFINITY;
    double greatest = -INFINITY;
    for (int64_t j = 0; j < y.cols; j++) {
        least = fmin(least, extremes.least[j]);
        greatest = fmax(greatest, extremes.greatest[j]);
    }
    const double largest = fmax(-least, greatest);
    t->unit = largest > 0 ? ldexp(1, -(int)weyl_max(weyl_min(ilogb(largest), 1000), -1000)) : 1;
    t->least = least * t->unit;
    t->greatest = greatest * t->unit;
    WEYL_TRY(weyl_alloc_matrix(keep, WEYL_FLOAT64, t->x.rows, t->x.cols, &t->x, job->error));
    WEYL_ALLOC_ZEROS(t->means, keep, 3, t->x.cols, job->error);
    t->lower = t->means + t->x.cols;
    t->upper = t->lower + t->x.cols;
    return copy_entries(job, y, extremes, t);
}
