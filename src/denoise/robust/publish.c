// The outliers in the result, and the notes on them.
#include "denoise/robust/clean.h"
#include "denoise/robust/robust.h"
#include "denoise/robust/suspect.h"

/// The outlier that is farthest from its estimate, in units of its column's noise.
static int64_t farthest_outlier(const weyl_denoise_result *r) {
    int64_t farthest = 0;
    double most = 0;
    for (int64_t at = 0; at < r->outliers.count; at++) {
        const int64_t row = r->outliers.places[2 * at];
        const int64_t col = r->outliers.places[2 * at + 1];
        double off = r->outlier_values[at] - (r->mean ? r->mean[col] : 0);
        for (int64_t k = 0; k < r->rank; k++)
            off -= weyl_get(&r->u, row, k) * r->s[k] * weyl_get(&r->vt, k, col);
        off = fabs(off) / (r->col_noise && r->col_noise[col] > 0 ? r->col_noise[col] : r->sigma);
        farthest = off > most ? at : farthest;
        most = fmax(most, off);
    }
    return farthest;
}

static weyl_status remark(const weyl_problem *p, const weyl_robust_fit *r,
                          const weyl_denoise_result *result) {
    const weyl_cleaning *w = &r->cleaning;
    const int64_t count = result->outliers.count;
    if (w->heavy)
        WEYL_TRY(weyl_remark(p, "The noise has heavy tails, so entries were pulled towards the "
                                "fit, and sigma is the level of what that leaves."));
    if (count == 0)
        return WEYL_OK;
    const int64_t named = count > 2 ? farthest_outlier(result) : 0;
    const int64_t *places = result->outliers.places + 2 * named;
    const weyl_line_name row = weyl_name_of(p, WEYL_ROWS, places[0]);
    const weyl_line_name col = weyl_name_of(p, WEYL_COLS, places[1]);
    if (count == 1)
        return weyl_remark(p, "An outlier was replaced: %.6g at %s, %s.", result->outlier_values[0],
                           row.text, col.text);
    if (count == 2)
        return weyl_remark(p, "Two outliers were replaced: %.6g at %s, %s, and %.6g at %s, %s.",
                           result->outlier_values[0], row.text, col.text, result->outlier_values[1],
                           weyl_name_of(p, WEYL_ROWS, places[2]).text,
                           weyl_name_of(p, WEYL_COLS, places[3]).text);
    return weyl_remark(
        p,
        "%" PRId64 " outliers (%.3g%% of the entries) were replaced. The worst is %.6g at %s, %s.",
        count, 100 * (double)count / (double)p->y.rows / (double)p->y.cols,
        result->outlier_values[named], row.text, col.text);
}

weyl_status weyl_publish_outliers(const weyl_problem *p, const weyl_candidate *c,
                                  const weyl_robust_fit *r, weyl_denoise_result *result) {
    const weyl_cleaning *w = &r->cleaning;
    const bool modelled = result->fit == WEYL_FIT_GOOD && result->sigma > 0;
    const double far = weyl_far_limit((double)p->y.rows * (double)p->y.cols);
    result->outlier_limit = r->least_residual > 0 ? fmax(r->least_residual, far * result->sigma)
                            : r->findings.cleaned
                                ? w->score.width * w->level * (w->score.power == 8 ? 1 : 2)
                            : r->guarded && modelled ? far * result->sigma * weyl_outlier_reach(c)
                                                     : NAN;
    if (r->findings.cleaned || (r->asked && r->guarded))
        result->noise = WEYL_NOISE_ROBUST;
    if (!r->findings.cleaned)
        return WEYL_OK;
    WEYL_TRY(weyl_list_outliers(w, p->keep, &result->outliers, &result->outlier_values));
    return remark(p, r, result);
}
