// The whole job: prepare, choose the noise model, shrink, judge, certify, map back, publish.
#include "denoise/denoise.h"

#include <math.h>

#include "base/arguments.h"
#include "denoise/fit/dependent.h"
#include "denoise/fit/impute.h"
#include "denoise/fit/missing_correction.h"
#include "denoise/fit/vectors.h"
#include "denoise/noise/family.h"
#include "denoise/noise/select.h"
#include "denoise/options.h"
#include "denoise/prepare/symmetric.h"
#include "denoise/result/certify.h"
#include "denoise/result/remarks.h"
#include "denoise/result/unwhiten.h"
#include "denoise/result/verdict.h"

typedef struct {
    weyl_problem problem;
    weyl_denoise_result result;
} denoising;

/// Whether the result's `u` will be the rows' scores over `s`.
static bool left_follows_from_scores(const weyl_problem *p, const weyl_weights *w) {
    for (int64_t k = 0; k < w->rank; k++)
        if (w->s[k] == 0)
            return false;
    return w->rank > 0 && !weyl_restoring_adds(p);
}

/// The estimate of the whitened matrix.
static weyl_status estimate(weyl_problem *p, weyl_candidate *t, weyl_factors *f) {
    if (weyl_model_size(&p->model) == 0) { // Every line was set aside.
        weyl_begin_trial(p, p->options->noise ? p->options->noise : WEYL_NOISE_WHITE, t);
        WEYL_TRY(weyl_whiten_trial(p, t));
        t->fit.level = (weyl_rank_estimate){.left = WEYL_LEFT_NOTHING};
        t->fit.found.solver = p->options->solver ? p->options->solver : WEYL_SOLVER_GRAM;
        return weyl_alloc_factors(p, 0, p->a.rows, f);
    }
    WEYL_TRY(p->gaps.share > 0 ? weyl_fill_gaps(p, t) : weyl_choose_noise(p, t));
    const weyl_shrinker shrinker =
        weyl_shrinker_of(p->rule, &t->model, p->options->delta, p->options->center);
    double *room = NULL;
    WEYL_ALLOC(room, p->keep, 4, t->fit.level.rank, p->job->error);
    f->weights = weyl_weights_in(room, t->fit.level.rank);
    weyl_apply_rule(&shrinker, &t->fit.found.spectrum, &t->fit.level, t->model.rank >= 0,
                    &f->weights);
    if (!weyl_left_stays_lazy(t) || !left_follows_from_scores(p, &f->weights))
        WEYL_TRY(weyl_gather_left(p->job, t));
    f->left = weyl_rows_of(t->vectors[WEYL_ROWS], 0, f->weights.rank);
    f->lazy = weyl_has_lazy_left(t);
    f->right = weyl_rows_of(t->vectors[WEYL_COLS], 0, f->weights.rank);
    return weyl_project_by_weights(p, f);
}

static weyl_status publish_spectrum(weyl_problem *p, const weyl_candidate *t,
                                    weyl_denoise_result *result) {
    const weyl_spectrum *spectrum = &t->fit.found.spectrum;
    result->fitted_rows = (int64_t)t->model.rows;
    result->fitted_cols = (int64_t)t->model.cols;
    if (!spectrum->whole)
        return WEYL_OK;
    WEYL_ALLOC(result->spectrum, p->keep, spectrum->count, 1, p->job->error);
    result->spectrum_count = spectrum->count;
    for (int64_t i = 0; i < spectrum->count; i++)
        result->spectrum[i] = sqrt(spectrum->squares[i]) / weyl_scale_of(&p->a);
    return WEYL_OK;
}

static weyl_status describe(weyl_problem *p, const weyl_candidate *t, weyl_denoise_result *result) {
    const weyl_denoise_options *options = p->options;
    if (t->fit.level.left == WEYL_LEFT_TOO_LITTLE) {
        if (p->a.stream && !weyl_may_hold(p->a.stream))
            return weyl_fail(
                p->job->error, WEYL_ERR_DATA,
                "with so few lines, noise cannot be told from signal; give sigma or the rank");
        const weyl_operator input = weyl_operator_unadjusted(p->a);
        WEYL_TRY(weyl_alloc_matrix(p->keep, input.data.type, input.rows, input.cols,
                                   &result->unchanged, p->job->error));
        input.backend->read(&input, p->job, 0, 0, &result->unchanged);
    }
    if (options->solver == WEYL_SOLVER_LANCZOS && t->fit.found.solver != WEYL_SOLVER_LANCZOS)
        WEYL_TRY(weyl_remark(p, "This matrix needs most of its spectrum, so the gram solver took "
                                "over from lanczos."));
    result->rows = p->a.rows;
    result->cols = p->a.cols;
    result->sigma =
        options->sigma >= 0 ? options->sigma : t->fit.level.sigma / weyl_scale_of(&p->a);
    result->noise = t->noise;
    result->rule = p->rule;
    result->solver = t->fit.found.solver;
    result->missing = p->gaps.count;
    result->passes = p->job->pass_count;
    result->notes = p->notes;
    return weyl_is_whitened(t) ? weyl_publish_levels(p, t, result) : WEYL_OK;
}

static weyl_status denoise(void *context) {
    denoising *d = context;
    weyl_problem *p = &d->problem;
    weyl_denoise_result *result = &d->result;
    WEYL_TRIAL(trial);
    weyl_factors factors = {0};
    weyl_promise promise;
    WEYL_TRY(weyl_prepare(p, p->a));
    if (p->options->noise == WEYL_NOISE_POISSON)
        WEYL_TRY(weyl_check_counts(p));
    for (bool again = true; again;) {
        WEYL_TRY(estimate(p, &trial, &factors));
        WEYL_TRY(weyl_fill_diagonal(p, &trial.fit.level, &factors, &again));
        WEYL_TRY(weyl_allow_for_dependence(p, &trial, &again));
    }
    WEYL_TRY(weyl_give_verdict(p, &trial, &factors, &result->fit));
    WEYL_TRY(weyl_certify(p, &trial, &factors.weights, result->fit, &promise));
    WEYL_TRY(weyl_remark_on_result(p, &trial, &factors));
    if (weyl_is_whitened(&trial))
        WEYL_TRY(weyl_unwhiten(p, &trial, &factors));
    const bool all_seen = trial.sides[WEYL_ROWS].used == p->a.rows;
    if (factors.lazy && !(factors.skewed && all_seen)) // Copies and unseen rows count from here on.
        WEYL_TRY(
            weyl_stand_in(p->job, &trial, NULL, factors.weights.rank, p->scratch, &factors.left));
    if (p->gaps.share > 0)
        weyl_allow_for_gaps(p, &trial, &factors.weights);
    p->a.adjust.col_shift = trial.mean;
    WEYL_TRY(weyl_restore_lines(p, &factors, &result->fit));
    if (p->model.symmetric)
        WEYL_TRY(weyl_sign_components(p, &factors, result));
    WEYL_TRY(weyl_publish_promise(p, &factors, promise, result));
    WEYL_TRY(weyl_publish(p, &factors, result));
    WEYL_TRY(publish_spectrum(p, &trial, result));
    return describe(p, &trial, result);
}

static weyl_status run(weyl_problem problem, weyl_denoise_result *result) {
    WEYL_SCRATCH(scratch);
    WEYL_SCRATCH(keep);
    denoising d = {.problem = problem};
    d.problem.scratch = &scratch;
    d.problem.keep = &keep;
    const double entries = (double)problem.a.rows * (double)problem.a.cols;
    const double work = problem.options->solver == WEYL_SOLVER_EXACT ? 0 : 8 * entries;
    WEYL_TRY(weyl_run_on_stream(problem.job, problem.a.stream, work, denoise, &d));
    *result = d.result;
    result->memory = weyl_keep(&keep);
    return WEYL_OK;
}

weyl_status weyl_denoise_operator(weyl_job *job, weyl_operator a,
                                  const weyl_denoise_options *options,
                                  weyl_denoise_result *result) {
    return run((weyl_problem){.job = job, .options = options, .a = a}, result);
}

weyl_status weyl_denoise_member(weyl_job *job, weyl_matrix y, const weyl_denoise_options *options,
                                weyl_denoise_result *result) {
    const bool white = options->noise == WEYL_NOISE_WHITE;
    return run(
        (weyl_problem){.job = job, .options = options, .a = weyl_dense(y), .spectrum_only = white},
        result);
}

weyl_status weyl_denoise(const weyl_matrix *y, const weyl_denoise_options *options,
                         weyl_denoise_result *result, weyl_error *error) {
    WEYL_CLEAR_RESULT(result, error);
    const weyl_denoise_options o = options ? *options : weyl_denoise_defaults();
    weyl_job job;
    WEYL_TRY(weyl_check_denoise(y, &o, error));
    WEYL_TRY(weyl_start(&job, &o.run, error));
    const double paging = weyl_paged_seconds_per_byte(*y);
    if (paging > 0) { // As a stream, it gets its Gram matrix from the first pass.
        weyl_stream stream = weyl_stream_of_view(*y, paging);
        const weyl_operator streamed = weyl_streamed(&stream);
        const weyl_operator tall = weyl_unturned(&streamed);
        if (weyl_gram_saves_time(&tall))
            return weyl_denoise_stream(&job, &stream, &o, result);
    }
    return weyl_denoise_operator(&job, weyl_dense(*y), &o, result);
}

void weyl_denoise_free(weyl_denoise_result *result) {
    if (result)
        weyl_free_result(result, sizeof *result, result->memory);
}
