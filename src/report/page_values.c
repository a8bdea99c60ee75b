#include "report/page_values.h"

#include <math.h>

#include "denoise/problem.h"
#include "linalg/finite.h"
#include "linalg/solvers.h"

/// Arithmetic operations: a few seconds on a laptop.
static const double MOST_WORK = 5e11;

static weyl_demand resolve_noise(void *threshold, const weyl_spectrum *spectrum) {
    (void)spectrum;
    return (weyl_demand){.smallest = *(double *)threshold * *(double *)threshold};
}

weyl_status weyl_find_all_values(weyl_page *page, const weyl_denoise_result *r,
                                 weyl_all_values *all) {
    const weyl_matrix y = page->inputs[0].matrix;
    const weyl_operator tall = weyl_dense(y.rows < y.cols ? weyl_transposed(y) : y);
    *all = (weyl_all_values){0};
    if (!(r->sigma > 0) || r->unchanged.data)
        return WEYL_OK;
    if (!y.data || weyl_gram_cost(&tall) > MOST_WORK) {
        all->absence = y.data ? "Only the kept values are shown, and no histogram: on a matrix of "
                                "this size the others would take too long to find."
                              : "Only the kept values are shown: the others need the input.";
        return WEYL_OK;
    }
    WEYL_SCRATCH(scratch);
    weyl_denoise_options options = weyl_denoise_defaults();
    options.center = r->mean;
    weyl_problem p = {.job = page->job, .options = &options, .scratch = &scratch, .keep = &scratch};
    WEYL_TRY(weyl_prepare(&p, weyl_dense(y)));
    const double scale = weyl_scale_of(&p.a);
    const weyl_operator a = p.a.rows < p.a.cols ? weyl_operator_transposed(p.a) : p.a;
    double threshold = r->threshold * scale;
    const weyl_request request = {weyl_model_size(&p.model),
                                  p.scan.total,
                                  WEYL_SOLVER_GRAM,
                                  true,
                                  resolve_noise,
                                  &threshold,
                                  false};
    if (request.size == 0)
        return WEYL_OK;
    weyl_decomposition found;
    WEYL_TRY(weyl_decompose(page->job, &a, &request, page->scratch, &found));
    *all = (weyl_all_values){found.spectrum.squares, found.spectrum.count,
                             .law = {p.model.rows, p.model.cols, false}, .sigma = r->sigma};
    for (int64_t i = 0; i < all->count; i++)
        all->values[i] = sqrt(all->values[i]) / scale;
    return WEYL_OK;
}
