#include "operator/finite.h"

#include <math.h>

#include "base/notes.h"
#include "operator/extremes.h"

weyl_status weyl_refuse_entry(weyl_job *job, weyl_names names, int64_t row, int64_t col,
                              double value) {
    return weyl_fail_at(job->error, row, col, "%s at %s, %s; replace it with a finite number",
                        isnan(value) ? "a missing value (NaN)" : "infinity",
                        weyl_name_line("row", row, names.rows).text,
                        weyl_name_line("column", col, names.cols).text);
}

/// Reads the rows that may hold the largest magnitude, or an entry that is not finite.
static weyl_status search_rows(weyl_job *job, weyl_names names, const weyl_operator *a,
                               const weyl_scan *scan, double limit, bool *missing,
                               double *largest) {
    WEYL_SCRATCH(scratch);
    double *x = NULL;
    WEYL_ALLOC(x, &scratch, a->cols, 1, job->error);
    const weyl_matrix line = weyl_doubles(x, 1, a->cols);
    *largest = 0;
    for (int64_t i = 0; i < a->rows; i++) {
        if (!isfinite(scan->total) && scan->rows.squares[i] < limit)
            continue;
        WEYL_TRY(weyl_read(job, a, i, 0, line));
        for (int64_t j = 0; j < a->cols; j++) {
            if (missing && isnan(x[j])) {
                *missing = true;
                *largest = 0;
                return WEYL_OK;
            }
            if (!isfinite(x[j]))
                return weyl_refuse_entry(job, names, i, j, x[j]);
            *largest = fabs(x[j]) > *largest ? fabs(x[j]) : *largest;
        }
        WEYL_TRY(weyl_poll(job, (double)i / (double)a->rows));
    }
    return WEYL_OK;
}

static weyl_status largest_by_pass(weyl_job *job, const weyl_operator *a, double *largest) {
    WEYL_SCRATCH(scratch);
    weyl_extremes cols;
    WEYL_TRY(weyl_find_extremes(job, a, &scratch, NULL, &cols));
    *largest = 0;
    for (int64_t j = 0; j < a->cols; j++)
        *largest = fmax(*largest, fmax(-cols.least[j], cols.greatest[j]));
    return WEYL_OK;
}

weyl_status weyl_open_operator(weyl_job *job, weyl_names names, weyl_scratch *keep,
                               weyl_operator *a, weyl_scan *scan, bool *missing) {
    job->stage = "scanning";
    WEYL_TRY(weyl_scan_lines(job, a, keep, scan));
    // Within these limits fourth powers fit a double, and the squares of rounding fit the type.
    const double limit = a->data.type == WEYL_FLOAT32 ? 0x1p60 : 0x1p200;
    if (scan->total < limit * 0x1p30 && scan->total > (double)a->rows * (double)a->cols / limit)
        return WEYL_OK;
    double largest = NAN;
    if (a->stream && !isnan(scan->total))
        WEYL_TRY(largest_by_pass(job, a, &largest));
    if (!isfinite(largest))
        WEYL_TRY(search_rows(job, names, a, scan, limit, missing, &largest));
    if (largest == 0)
        return WEYL_OK;
    a->adjust.scale = ldexp(1, -(int)weyl_max(weyl_min(ilogb(largest), 1000), -1000));
    return weyl_scan_lines(job, a, keep, scan);
}

weyl_status weyl_open(weyl_job *job, weyl_matrix y, weyl_names names, weyl_scratch *keep,
                      weyl_operator *a, weyl_scan *scan) {
    *a = weyl_dense(y);
    return weyl_open_operator(job, names, keep, a, scan, NULL);
}
