// Variances are about the mean with or without `center`, as in scikit-learn's PCA and TruncatedSVD.
#include "denoise/result/variance.h"

#include "denoise/apply/row_frame.h"
#include "linalg/basis.h"

// Sums of squares are trusted while their rounding is under this share of what centring leaves.
static const double MOST_ROUNDING = 1e-5;

static double centred_total(const weyl_scan *scan, int64_t cols, double rows) {
    return scan->total - weyl_dot(scan->cols.sums, scan->cols.sums, cols) / rows;
}

/// Sets `*mask` to 0 for the empty lines and 1 for the others, unless there are none.
static weyl_status mask_empty(const weyl_problem *p, const weyl_line_set *lines, int64_t length,
                              weyl_scratch *keep, const double **mask) {
    double *scales = NULL;
    if (lines->empty == 0)
        return WEYL_OK;
    WEYL_ALLOC(scales, keep, length, 1, p->job->error);
    for (int64_t i = 0; i < length; i++)
        scales[i] = lines->source[i] != WEYL_EMPTY_LINE;
    *mask = scales;
    return WEYL_OK;
}

/// The sum of squares about the column means, of the lines with values, in the operator's units.
static weyl_status total_variation(const weyl_problem *p, const weyl_candidate *c,
                                   const weyl_factors *f, double rows, double *total) {
    WEYL_SCRATCH(scratch);
    weyl_operator a = f->source;
    weyl_scan scan = c->input->scan;
    a.purpose = WEYL_SCAN_COLUMNS;
    WEYL_TRY(mask_empty(p, &p->rows, a.rows, &scratch, &a.adjust.row_scale));
    WEYL_TRY(mask_empty(p, &p->cols, a.cols, &scratch, &a.adjust.col_scale));
    if (p->rows.mask || p->cols.mask)
        WEYL_TRY(weyl_scan_lines(p->job, &a, &scratch, &scan));
    *total = centred_total(&scan, a.cols, rows);
    if (a.adjust.col_shift || weyl_epsilon(a.type) * scan.total <= MOST_ROUNDING * *total)
        return WEYL_OK;
    double *means = NULL;
    WEYL_ALLOC(means, &scratch, a.cols, 1, p->job->error);
    for (int64_t j = 0; j < a.cols; j++)
        means[j] = scan.cols.sums[j] / rows;
    a.adjust.col_shift = means;
    WEYL_TRY(weyl_scan_lines(p->job, &a, &scratch, &scan));
    *total = centred_total(&scan, a.cols, rows);
    return WEYL_OK;
}

/// Of column `k` of `u`, which has length 1 and is 0 but on `rows`: its sum of squares about its
/// mean.
static double variation_of(const weyl_matrix *u, int64_t k, double rows) {
    const double sum = weyl_sum_of_column(u, k);
    const double mean = sum / rows;
    if (u->row_stride == 0 || 2 * sum * mean < 1) // Only the mean is at hand, or nothing cancels.
        return fmax(1 - sum * mean, 0);
    double squares = 0;
    for (int64_t i = 0; i < u->rows; i++)
        squares += pow(weyl_get(u, i, k) - mean, 2);
    return fmax(squares - ((double)u->rows - rows) * mean * mean, 0);
}

weyl_status weyl_explain_variance(const weyl_problem *p, const weyl_candidate *c,
                                  const weyl_factors *f, weyl_denoise_result *r) {
    double total = 0;
    double explained = 0;
    const double rows = (double)weyl_max(r->rows - p->rows.empty, 1);
    WEYL_TRY(total_variation(p, c, f, rows, &total));
    total += (double)r->missing * pow(fmax(r->sigma, 0) * p->scale, 2); // Filled gaps lack noise.
    WEYL_ALLOC(r->explained_variance, p->keep, 2, r->rank, p->job->error);
    double *ratio = r->explained_variance_ratio = r->explained_variance + r->rank;
    for (int64_t k = 0; k < r->rank; k++) {
        const bool centred = r->mean && !f->reorthogonalized;
        ratio[k] = pow(r->s[k] * p->scale, 2) * (centred ? 1 : variation_of(&r->u, k, rows));
        r->explained_variance[k] = ratio[k] / fmax(rows - 1, 1) / p->scale / p->scale;
        explained += ratio[k];
    }
    weyl_scale(ratio, r->rank, total > 0 ? 1 / fmax(total, explained) : 0);
    return WEYL_OK;
}
