#include "denoise/result/support.h"

#include "denoise/options.h"

// Leaving an entry out multiplies its residual by 1 / (1 - h), which this keeps from doubling.
static const double MOST_LEVERAGE = 0.5;

/// A noise model that the user names, or implies by sigma or by a truncated SVD, stays linear.
static weyl_support support_of(const weyl_problem *p) {
    const weyl_denoise_options *o = p->options;
    const bool named = weyl_is_count_noise(o->noise);
    const bool found = p->counts && o->noise == WEYL_NOISE_AUTO && o->sigma < 0 &&
                       !weyl_has_covariance(o) && !weyl_skips_preprocessing(o);
    if (!named && !found)
        return WEYL_SUPPORT_REAL;
    if (!p->counts || o->noise == WEYL_NOISE_POISSON || p->greatest > 2)
        return WEYL_SUPPORT_COUNTS;
    return p->greatest > 1 ? WEYL_SUPPORT_TERNARY : WEYL_SUPPORT_BINARY;
}

/// An entry moves its own estimate through its column, and through the average row.
static weyl_status publish_leverage(const weyl_problem *p, weyl_denoise_result *r) {
    double of_row = 0;
    WEYL_ALLOC_ZEROS(r->col_leverage, p->keep, r->cols, 1, p->job->error);
    for (int64_t k = 0; k < r->rank; k++)
        for (int64_t j = 0; j < r->cols; j++)
            r->col_leverage[j] += weyl_get(&r->projection, j, k) * weyl_get(&r->vt, k, j);
    for (int64_t j = 0; j < r->cols; j++)
        of_row += r->col_leverage[j] / (double)weyl_max(p->rows.live, 1);
    for (int64_t j = 0; j < r->cols; j++)
        r->col_leverage[j] =
            fmin(fmax(of_row + (1 - of_row) * r->col_leverage[j], 0), MOST_LEVERAGE);
    return WEYL_OK;
}

static weyl_status publish_means(const weyl_problem *p, weyl_denoise_result *r) {
    double sum = 0;
    WEYL_ALLOC(r->col_means, p->keep, r->cols, 1, p->job->error);
    WEYL_ALLOC_ZEROS(r->depth_weights, p->keep, r->rank, 1, p->job->error);
    for (int64_t j = 0; j < r->cols; j++) {
        r->col_means[j] = p->totals[j] / p->scale / (double)r->rows;
        sum += r->col_means[j];
    }
    for (int64_t k = 0; k < r->rank; k++)
        for (int64_t j = 0; j < r->cols; j++)
            r->depth_weights[k] += weyl_get(&r->vt, k, j) / sum;
    return WEYL_OK;
}

weyl_status weyl_publish_support(const weyl_problem *p, const weyl_candidate *c,
                                 weyl_denoise_result *result) {
    result->support = support_of(p);
    if (result->support == WEYL_SUPPORT_REAL)
        return WEYL_OK;
    WEYL_TRY(publish_leverage(p, result));
    // The smooth floor treats rows and columns differently, and would break a symmetry.
    const bool thin = weyl_is_levelled(c) || (c->noise == WEYL_NOISE_POISSON && weyl_has_zeros(p));
    return thin && !result->symmetric ? publish_means(p, result) : WEYL_OK;
}
