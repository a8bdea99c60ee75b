#include "report/pages/values.h"

#include <math.h>
#include <string.h>

#include "denoise/denoise.h"
#include "solvers/solvers.h"

/// Arithmetic operations: a few seconds on a laptop.
static const double MOST_WORK = 2.5e11;

static bool is_too_dear(const weyl_operator *a, const weyl_denoise_result *r) {
    const weyl_operator tall = a->rows < a->cols ? weyl_operator_transposed(*a) : *a;
    const double rounds = r->missing > 0 ? 30 : r->row_noise ? 6 : 1;
    return rounds * weyl_gram_cost(&tall) > MOST_WORK;
}

static weyl_status adopt(weyl_page *page, const weyl_denoise_result *r, weyl_all_values *all) {
    WEYL_ALLOC(all->values, page->scratch, r->spectrum_count, 1, page->job->error);
    memcpy(all->values, r->spectrum, (size_t)r->spectrum_count * sizeof *r->spectrum);
    all->count = r->spectrum_count;
    all->law = (weyl_bulk){(double)r->fitted_rows, (double)r->fitted_cols, false};
    return WEYL_OK;
}

/// Fits the same noise model again, with a solver that finds every value.
static weyl_status refit(weyl_page *page, const weyl_denoise_result *r, weyl_all_values *all) {
    weyl_denoise_options options = weyl_denoise_defaults();
    options.noise = r->row_noise ? r->noise : WEYL_NOISE_WHITE;
    options.sigma = r->row_noise || r->missing > 0 ? WEYL_UNKNOWN : r->sigma;
    options.center = r->mean;
    options.solver = WEYL_SOLVER_GRAM;
    __attribute__((cleanup(weyl_denoise_free))) weyl_denoise_result again = {0};
    const weyl_status status = weyl_denoise_operator(page->job, page->source, &options, &again);
    if (status == WEYL_ERR_MEMORY || status == WEYL_ERR_CANCELLED)
        return status;
    // A result does not record all that decided its whitening, such as a given covariance.
    const bool same = r->rank > 0 && again.rank > 0
                          ? fabs(again.observed[0] / r->observed[0] - 1) < 0.02
                          : !r->row_noise;
    if (again.spectrum && same)
        return adopt(page, &again, all);
    all->absence = "Only the kept values are shown; the gram solver finds the others too.";
    return WEYL_OK;
}

weyl_status weyl_find_all_values(weyl_page *page, const weyl_denoise_result *r,
                                 weyl_all_values *all) {
    *all = (weyl_all_values){0};
    if (!(r->sigma > 0) || r->unchanged.data)
        return WEYL_OK;
    if (r->spectrum)
        return adopt(page, r, all);
    if (page->source.backend && !is_too_dear(&page->source, r))
        return refit(page, r, all);
    all->absence = page->source.backend
                       ? "Only the kept values are shown, and no histogram: on a matrix of this "
                         "size the others would take too long to find."
                       : "Only the kept values are shown: the others need the input.";
    return WEYL_OK;
}
