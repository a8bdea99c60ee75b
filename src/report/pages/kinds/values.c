#include "report/pages/kinds/values.h"

#include <math.h>

#include "solvers/values.h"

/// Arithmetic operations: a few seconds on a laptop.
static const double MOST_WORK = 2.5e11;
/// In units of sigma, in which the noise's values span 2 sqrt(shorter side): under a pixel.
static const double ACCURACY = 0.01;
/// How far off the result's own first value may be, as a share: a solver may stop early.
static const double AGREEMENT = 0.02;

/// Sets `*scale` to sigma / level, and to 0 for the lines without noise, which the fit left out.
static weyl_status invert_levels(weyl_page *page, const double *levels, int64_t count, double sigma,
                                 const double **scale) {
    double *inverse = NULL;
    WEYL_ALLOC(inverse, page->scratch, count, 1, page->job->error);
    for (int64_t i = 0; levels && i < count; i++)
        inverse[i] = levels[i] > 0 ? sigma / levels[i] : 0;
    *scale = levels ? inverse : NULL;
    return WEYL_OK;
}

/// The singular values of (y - mean) sigma^2 / (row_noise col_noise), unless they take too long.
static weyl_status compute(weyl_page *page, const weyl_denoise_result *r, weyl_all_values *all) {
    weyl_operator a = page->source;
    a.adjust.scale = 1 / r->sigma; // Squares then stay in range.
    if (r->mean) {
        double *shift = NULL;
        WEYL_ALLOC(shift, page->scratch, r->cols, 1, page->job->error);
        for (int64_t j = 0; j < r->cols; j++)
            shift[j] = r->mean[j] * a.adjust.scale;
        a.adjust.col_shift = shift;
    }
    WEYL_TRY(invert_levels(page, r->row_noise, r->rows, r->sigma, &a.adjust.row_scale));
    WEYL_TRY(invert_levels(page, r->col_noise, r->cols, r->sigma, &a.adjust.col_scale));
    a = a.rows < a.cols ? weyl_operator_transposed(a) : a;
    if (weyl_costs_of(&a).gram + pow((double)a.cols, 3) > MOST_WORK) {
        all->absence = "Only the kept values are shown, and no histogram: on a matrix of this size "
                       "the others would take too long to find.";
        return WEYL_OK;
    }
    weyl_values_request request = {.absolute = ACCURACY};
    WEYL_ALLOC(request.values, page->scratch, a.cols, 1, page->job->error);
    WEYL_TRY(weyl_singular_values(page->job, a, &request));
    for (int64_t i = 0; i < a.cols; i++)
        request.values[i] *= r->sigma;
    // Levels do not record all of a whitening, such as a given covariance.
    if (r->rank > 0 ? fabs(request.values[0] / r->observed[0] - 1) < AGREEMENT
                    : request.values[0] <= r->threshold)
        *all = (weyl_all_values){request.values,
                                 weyl_min(a.cols, (int64_t)fmin(all->law.rows, all->law.cols)),
                                 all->law, NULL};
    return WEYL_OK;
}

weyl_status weyl_find_all_values(weyl_page *page, const weyl_denoise_result *r,
                                 weyl_all_values *all) {
    *all = (weyl_all_values){.law = {(double)r->fitted_rows, (double)r->fitted_cols, false}};
    if (r->fitted_rows == 0) // A model file does not hold them.
        all->law = (weyl_bulk){(double)(r->rows - (r->mean != NULL)), (double)r->cols, false};
    if (!(r->sigma > 0) || r->unchanged.data)
        return WEYL_OK;
    if (r->spectrum) {
        *all = (weyl_all_values){r->spectrum, r->spectrum_count, all->law, NULL};
        return WEYL_OK;
    }
    all->absence = page->source.backend
                       ? "Only the kept values are shown; the gram solver finds the others too."
                       : "Only the kept values are shown: the others need the input.";
    const bool rescaled =
        isnormal(r->sigma) && r->missing == 0 && r->noise != WEYL_NOISE_CORRELATED;
    return page->source.backend && rescaled ? compute(page, r, all) : WEYL_OK;
}
