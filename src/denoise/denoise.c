// The whole job: prepare, fit, shrink, judge, certify, publish.
#include "denoise/denoise.h"

#include "denoise/certify.h"
#include "denoise/fit.h"
#include "denoise/options.h"
#include "denoise/symmetric.h"
#include "denoise/verdict.h"
#include "linalg/finite.h"
#include "linalg/product.h"

typedef struct {
    weyl_problem problem;
    weyl_matrix y;
    weyl_denoise_result result;
} denoising;

static weyl_status estimate(weyl_problem *p, weyl_white_fit *fit, weyl_factors *f) {
    if (weyl_model_size(&p->model) == 0) { // Every line was set aside.
        fit->level = (weyl_level){.left = WEYL_LEFT_NOTHING};
        fit->found.solver = p->options->solver ? p->options->solver : WEYL_SOLVER_GRAM;
        p->model.sigma = WEYL_UNKNOWN;
        return weyl_take_factors(p, 0, f);
    }
    WEYL_TRY(weyl_fit_white(p->job, &p->a, p->scan.total, &p->model, p->options->solver, p->scratch,
                            fit));
    double *room = NULL;
    WEYL_TAKE(room, p->keep, 4, fit->level.rank, p->job->error);
    f->weights = weyl_weights_in(room, fit->level.rank);
    weyl_apply_rule(&p->shrinker, &fit->found.spectrum, &fit->level, p->model.rank >= 0,
                    &f->weights);

    WEYL_TRY(weyl_fit_vectors(p->job, fit, f->weights.rank, p->scratch, &f->left, &f->right));
    return weyl_project_by_weights(p, f);
}

static weyl_status denoise(void *context) {
    denoising *d = context;
    weyl_problem *p = &d->problem;
    weyl_denoise_result *result = &d->result;
    weyl_white_fit fit;
    weyl_factors factors = {0};
    weyl_promise promise;
    WEYL_TRY(weyl_prepare(p, d->y));
    for (bool again = true; again;) {
        WEYL_TRY(estimate(p, &fit, &factors));
        WEYL_TRY(weyl_fill_diagonal(p, &fit.level, &factors, &again));
    }
    WEYL_TRY(weyl_give_verdict(p, &fit.level, &factors, &result->fit));
    WEYL_TRY(weyl_certify(p, &fit, &factors.weights, result->fit, false, &promise));
    WEYL_TRY(weyl_restore_lines(p, &factors));
    if (p->model.symmetric)
        WEYL_TRY(weyl_sign_components(p, &factors, result));
    WEYL_TRY(weyl_publish_promise(p, &factors, promise, result));
    WEYL_TRY(weyl_publish(p, &factors, result));
    if (fit.level.left == WEYL_LEFT_TOO_LITTLE) {
        WEYL_TRY(weyl_take_matrix(p->keep, d->y.type, d->y.rows, d->y.cols, &result->unchanged,
                                  p->job->error));
        weyl_copy(p->job, result->unchanged, d->y);
    }
    if (p->options->solver == WEYL_SOLVER_LANCZOS && fit.found.solver != WEYL_SOLVER_LANCZOS)
        WEYL_TRY(weyl_remark(p, "This matrix needs most of its spectrum, so the gram solver took "
                                "over from lanczos."));
    result->rows = d->y.rows;
    result->cols = d->y.cols;
    result->sigma =
        p->options->sigma >= 0 ? p->options->sigma : fit.level.sigma / weyl_scale_of(&p->a);
    result->noise = p->options->noise ? p->options->noise : WEYL_NOISE_WHITE;
    result->rule = p->options->rule;
    result->solver = fit.found.solver;
    result->notes = p->notes;
    return WEYL_OK;
}

weyl_status weyl_denoise_job(weyl_job *job, weyl_matrix y, const weyl_denoise_options *options,
                             weyl_denoise_result *result) {
    WEYL_SCRATCH(scratch);
    WEYL_SCRATCH(keep);
    denoising d = {.problem = {.job = job, .options = options, .scratch = &scratch, .keep = &keep},
                   .y = y};
    const double work =
        options->solver == WEYL_SOLVER_EXACT ? 0 : 8 * (double)y.rows * (double)y.cols;
    WEYL_TRY(weyl_with_team(job, work, denoise, &d));
    *result = d.result;
    result->memory = weyl_keep(&keep);
    return WEYL_OK;
}

weyl_status weyl_denoise(const weyl_matrix *y, const weyl_denoise_options *options,
                         weyl_denoise_result *result, weyl_error *error) {
    if (!result)
        return weyl_fail(error, WEYL_ERR_ARGUMENT, "the result is NULL; pass a struct to fill");
    *result = (weyl_denoise_result){0};
    const weyl_denoise_options o = options ? *options : weyl_denoise_defaults();
    weyl_job job;
    WEYL_TRY(weyl_check_denoise(y, &o, error));
    WEYL_TRY(weyl_start(&job, &o.run, error));
    return weyl_denoise_job(&job, *y, &o, result);
}

void weyl_denoise_free(weyl_denoise_result *result) {
    if (!result)
        return;
    weyl_release_kept(result->memory);
    *result = (weyl_denoise_result){0};
}
