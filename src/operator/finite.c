#include "operator/finite.h"

#include <math.h>

#include "base/notes.h"
#include "operator/survey.h"

weyl_status weyl_refuse_entry(weyl_job *job, weyl_names names, int64_t row, int64_t col,
                              double value) {
    return weyl_fail_at(job->error, row, col, "%s at %s, %s; replace it with a finite number",
                        isnan(value) ? "a missing value (NaN)" : "infinity",
                        weyl_name_line("row", row, names.rows).text,
                        weyl_name_line("column", col, names.cols).text);
}

static bool is_finite(const weyl_survey *survey) {
    return survey->gaps == 0 && survey->least > -INFINITY && survey->greatest < INFINITY;
}

/// Reads the rows whose sums of squares are not finite.
static weyl_status search_rows(weyl_job *job, const weyl_operator *a, weyl_found_entry *first) {
    WEYL_SCRATCH(scratch);
    weyl_operator data = weyl_operator_unadjusted(*a);
    weyl_scan scan;
    double *x = NULL;
    data.purpose = WEYL_SCAN_ALL;
    WEYL_TRY(weyl_scan_lines(job, &data, &scratch, &scan));
    WEYL_ALLOC(x, &scratch, a->cols, 1, job->error);
    for (int64_t i = 0; i < a->rows && first->row < 0; i++) {
        if (isfinite(scan.rows.squares[i]))
            continue;
        WEYL_TRY(weyl_read(job, &data, i, 0, weyl_doubles(x, 1, a->cols)));
        for (int64_t j = 0; j < a->cols && first->row < 0; j++)
            if (!isfinite(x[j]))
                *first = (weyl_found_entry){i, j, x[j]};
        WEYL_TRY(weyl_poll(job, (double)i / (double)a->rows));
    }
    return WEYL_OK;
}

weyl_status weyl_find_nonfinite(weyl_job *job, const weyl_operator *a, weyl_found_entry *first) {
    weyl_survey survey;
    *first = (weyl_found_entry){-1, -1, 0};
    WEYL_TRY(weyl_survey_entries(job, a, &survey));
    return is_finite(&survey) ? WEYL_OK : search_rows(job, a, first);
}

weyl_status weyl_open_operator(weyl_job *job, weyl_names names, weyl_scratch *keep,
                               weyl_operator *a, weyl_scan *scan, bool *missing) {
    job->stage = "scanning";
    WEYL_TRY(weyl_scan_lines(job, a, keep, scan));
    // Within these limits fourth powers fit a double, and the squares of rounding fit the type.
    const double limit = a->data_type == WEYL_FLOAT32 ? 0x1p60 : 0x1p200;
    if (scan->total < limit * 0x1p30 && scan->total > (double)a->rows * (double)a->cols / limit)
        return WEYL_OK;
    weyl_survey survey = {0};
    if (!(missing && isnan(scan->total))) // A sum of squares is NaN only if an entry is.
        WEYL_TRY(weyl_survey_entries(job, a, &survey));
    if (missing && (isnan(scan->total) || survey.gaps > 0)) {
        *missing = true;
        return WEYL_OK;
    }
    if (!is_finite(&survey)) {
        weyl_found_entry first = {-1, -1, 0};
        WEYL_TRY(search_rows(job, a, &first));
        return weyl_refuse_entry(job, names, first.row, first.col, first.value);
    }
    const double largest = fmax(-survey.least, survey.greatest);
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
