#include "fill/new_rows.h"

#include <float.h>

#include "linalg/basis.h"
#include "linalg/product.h"
#include "operator/mask.h"

/// A row of the typical level has standard normal factors. The loadings' own error counts as noise.
static void publish_factors(const weyl_gapped_table *t, const weyl_low_rank *m,
                            weyl_fill_result *r) {
    const weyl_factor_side *rows = m->sides;
    const weyl_factor_side *cols = m->sides + 1;
    for (int64_t j = 0; j < t->x.cols; j++) {
        const int64_t col = t->lines[1][j];
        const double level = 1 / cols->scales[j];
        double variance = m->noise;
        r->intercepts[col] = t->means[j];
        for (int64_t k = 0; k < m->count; k++) {
            const double v = weyl_row(cols->factors, j)[k] * level;
            r->intercepts[col] += rows->centres[k] * v;
            variance += weyl_row(cols->variances, j)[k] *
                        (rows->priors[k] + rows->centres[k] * rows->centres[k]);
            if (k > 0)
                weyl_row(r->loadings, k - 1)[col] = v * sqrt(rows->priors[k]);
        }
        r->noise[col] = sqrt(variance) * level;
    }
}

static weyl_status publish_gaussian(const weyl_gapped_table *t, const weyl_gaussian *g,
                                    weyl_scratch *keep, weyl_fill_result *r) {
    WEYL_ALLOC_ZEROS(r->centre, keep, r->cols + 1, r->cols, g->job->error);
    r->precision = weyl_doubles(r->centre + r->cols, r->cols, r->cols);
    for (int64_t col = 0; col < r->cols; col++)
        weyl_row(r->precision, col)[col] = 1;
    for (int64_t i = 0; i < t->x.cols; i++) {
        r->centre[t->lines[1][i]] = g->mean[i];
        for (int64_t j = 0; j < t->x.cols; j++)
            weyl_row(r->precision, t->lines[1][i])[t->lines[1][j]] =
                weyl_row(g->precision, i)[j] / g->scale;
    }
    return WEYL_OK;
}

weyl_status weyl_publish_row_model(const weyl_gapped_table *t, const weyl_fill_methods *f,
                                   const weyl_mix *mix, const weyl_block_set *blocks,
                                   weyl_scratch *keep, weyl_fill_result *r) {
    double **vectors[] = {&r->mean, &r->spread, &r->lower, &r->upper, &r->intercepts, &r->noise};
    const double of_empty[] = {NAN, 1, -INFINITY, INFINITY, 0, 1};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++) {
        WEYL_ALLOC(*vectors[i], keep, r->cols, 1, f->job->error);
        for (int64_t col = 0; col < r->cols; col++)
            (*vectors[i])[col] = of_empty[i];
    }
    r->rank = weyl_rank_of(&f->low_rank);
    double *loadings = NULL;
    WEYL_ALLOC_ZEROS(loadings, keep, r->rank, r->cols, f->job->error);
    WEYL_ALLOC_ZEROS(r->blocks, keep, r->cols, 1, f->job->error);
    r->loadings = weyl_doubles(loadings, r->rank, r->cols);
    for (int64_t j = 0; j < t->x.cols; j++) {
        const int64_t col = t->lines[1][j];
        r->mean[col] = t->means[j] / t->unit;
        r->spread[col] = sqrt(weyl_variance_about_mean(&f->low_rank, j));
        r->lower[col] = t->lower[j];
        r->upper[col] = t->upper[j];
        r->blocks[col] = t->lines[1][blocks->of[1][j]];
    }
    r->unit = t->unit;
    r->least = t->least;
    r->greatest = t->greatest;
    r->low_rank_weight = mix->weights[WEYL_FILL_LOW_RANK];
    r->gaussian_weight = mix->weights[WEYL_FILL_GAUSSIAN];
    r->calibration = mix->calibration;
    publish_factors(t, &f->low_rank, r);
    return r->gaussian_weight > 0 ? publish_gaussian(t, &f->gaussian, keep, r) : WEYL_OK;
}

weyl_prediction weyl_finish_prediction(const weyl_fill_result *r, int64_t col, bool linked,
                                       weyl_prediction p, weyl_type type) {
    if (!linked)
        p = (weyl_prediction){r->mean[col] * r->unit, r->spread[col]};
    // It takes three standard errors to show that a value lies beyond all that were observed.
    const double inside = fmin(fmax(p.value, r->least), r->greatest);
    p.value = fabs(p.value - inside) <= 3 * p.error ? inside : p.value;
    const double largest = type == WEYL_FLOAT32 ? FLT_MAX : DBL_MAX;
    const double value = fmin(fmax(p.value, r->lower[col]), r->upper[col]) / r->unit;
    return (weyl_prediction){fmin(fmax(value, -largest), largest),
                             fmin(p.error / r->unit, largest)};
}

void weyl_start_errors(weyl_matrix y, weyl_matrix errors) {
    for (int64_t i = 0; i < y.rows; i++)
        for (int64_t j = 0; j < y.cols; j++)
            weyl_set(&errors, i, j, isnan(weyl_get(&y, i, j)) ? NAN : 0);
}
