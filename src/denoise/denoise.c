// The whole job: prepare, choose the noise model, shrink, test, certify, map back, publish.
#include "denoise/denoise.h"

#include "denoise/fit/fit.h"
#include "denoise/fit/missing_correction.h"
#include "denoise/fit/vectors.h"
#include "denoise/model.h"
#include "denoise/ordered/ordered.h"
#include "denoise/prepare/prepare.h"
#include "denoise/result/certify.h"
#include "denoise/result/exact_columns.h"
#include "denoise/result/fitted_rows.h"
#include "denoise/result/publish.h"
#include "denoise/result/remarks.h"
#include "denoise/result/symmetric.h"
#include "denoise/result/totals.h"
#include "denoise/result/unchanged.h"
#include "denoise/result/unwhiten.h"
#include "denoise/result/variance.h"
#include "denoise/result/verdict.h"

typedef struct {
    weyl_problem problem;
    weyl_denoise_result result;
    bool fades_when_levelled;
} denoising;

/// Whether the result's `u` will be the rows' scores over `s`.
static bool left_follows_from_scores(const weyl_problem *p, const weyl_weights *w) {
    for (int64_t k = 0; k < w->rank; k++)
        if (w->s[k] == 0)
            return false;
    return w->rank > 0 && !weyl_restoring_adds(p);
}

/// The estimate of the whitened matrix.
static weyl_status shrink(const weyl_problem *p, weyl_candidate *c, bool may_be_lazy,
                          weyl_factors *f) {
    *f = (weyl_factors){c->input->a, .norm = sqrt(c->input->scan.total)};
    f->source.adjust = (weyl_adjust){.scale = f->source.adjust.scale, .col_shift = c->mean};
    if (weyl_law_size(&p->law) == 0)
        return weyl_alloc_factors(p, 0, p->y.rows, f);
    WEYL_TRY(weyl_weigh_components(p, c, p->keep, &f->weights));
    if (!may_be_lazy || !weyl_left_stays_lazy(c) || p->options->ordered != WEYL_ORDERED_NONE ||
        !left_follows_from_scores(p, &f->weights))
        WEYL_TRY(weyl_gather_left(p->job, c));
    f->left = weyl_rows_of(c->vectors[WEYL_ROWS], 0, f->weights.rank);
    f->lazy = weyl_has_lazy_left(c);
    f->right = weyl_rows_of(c->vectors[WEYL_COLS], 0, f->weights.rank);
    return weyl_project_by_weights(p, f);
}

static weyl_status denoise(void *context) {
    denoising *d = context;
    weyl_problem *p = &d->problem;
    weyl_denoise_result *result = &d->result;
    __attribute__((cleanup(weyl_robust_fit_free))) weyl_robust_fit robust = {0};
    WEYL_CANDIDATE(candidate);
    weyl_candidate *c = &candidate;
    weyl_factors factors;
    weyl_exact_columns exact;
    weyl_pending_certificate pending;
    WEYL_TRY(weyl_choose_model(p, c, &robust));
    result->floorless = c->floorless;
    WEYL_TRY(weyl_find_exact_columns(p, c, &exact));
    WEYL_TRY(shrink(p, c, exact.count == 0, &factors));
    WEYL_TRY(weyl_give_verdict(p, c, &robust.findings, &factors, &result->fit));
    WEYL_TRY(weyl_certify(p, c, &robust.findings, &factors.weights, result->fit, &pending));
    WEYL_TRY(weyl_remark_on_result(p, c, &factors));
    if (weyl_is_whitened(c))
        WEYL_TRY(weyl_unwhiten(p, c, &factors));
    WEYL_TRY(weyl_keep_totals(p, c, &factors, &pending));
    // The root of U'U must count copied rows, and those that the fit did not see.
    if (factors.lazy && !(factors.not_orthonormal && c->cov[WEYL_ROWS].used == p->y.rows))
        WEYL_TRY(
            weyl_left_gram_root(p->job, c, NULL, factors.weights.rank, p->scratch, &factors.left));
    if (c->input->share > 0)
        weyl_correct_weights_for_gaps(c, &factors.weights);
    WEYL_TRY(weyl_use_order(p, c, &factors, &pending, &result->filtered));
    WEYL_TRY(weyl_keep_exact_columns(p, c, exact, &factors));
    WEYL_TRY(weyl_restore_lines(p, &factors, &result->fit));
    if (p->law.symmetric)
        WEYL_TRY(weyl_sign_components(p, &factors, result));
    WEYL_TRY(weyl_publish_certificate(p, &factors, pending, result));
    WEYL_TRY(weyl_publish(p, c, &factors, result));
    WEYL_TRY(weyl_publish_outliers(p, c, &robust, result));
    WEYL_TRY(weyl_explain_variance(p, c, &factors, result));
    WEYL_TRY(weyl_measure_fitted_rows(p, c, &factors, result));
    result->passes = p->job->pass_count;
    return WEYL_OK;
}

/// `covariance`, unless NULL, is what the result returns unchanged.
static weyl_status run_once(weyl_problem problem, const weyl_covariance_input *covariance,
                            weyl_denoise_result *result) {
    WEYL_SCRATCH(scratch);
    WEYL_SCRATCH(keep);
    denoising d = {.problem = problem};
    d.problem.scratch = &scratch;
    d.problem.keep = &keep;
    d.problem.notes = &d.result.notes;
    d.problem.fades_when_levelled = &d.fades_when_levelled;
    weyl_denoise_options noiseless = *problem.options;
    if (covariance) {
        noiseless.noise = WEYL_NOISE_WHITE;
        noiseless.sigma = 0;
        d.problem.options = &noiseless;
    }
    const double entries = (double)problem.y.rows * (double)problem.y.cols;
    const double work = problem.options->solver == WEYL_SOLVER_EXACT ? 0 : 8 * entries;
    WEYL_TRY(weyl_run_on(problem.job, &problem.y, work, denoise, &d));
    if (covariance)
        WEYL_TRY(weyl_return_covariance(problem.job, *covariance, &keep, &d.result));
    *result = d.result;
    result->memory = weyl_keep(&keep);
    return WEYL_OK;
}

static weyl_status run(weyl_problem problem, weyl_denoise_result *result) {
    WEYL_SCRATCH(scratch);
    weyl_covariance_input found;
    WEYL_TRY(weyl_recognise_covariance(problem.job, &problem.y, problem.options, &scratch, &found));
    if (!found.whole.data || found.indefinite) {
        WEYL_TRY(run_once(problem, NULL, result));
        if (!found.indefinite || weyl_rules_out_correlations(result))
            return WEYL_OK;
        weyl_denoise_free(result);
    }
    return run_once(problem, &found, result);
}

weyl_status weyl_denoise_operator(weyl_job *job, weyl_operator y,
                                  const weyl_denoise_options *options,
                                  weyl_denoise_result *result) {
    return run((weyl_problem){.job = job, .options = options, .y = y}, result);
}

weyl_status weyl_denoise_member(weyl_job *job, weyl_matrix y, const weyl_denoise_options *options,
                                bool white, weyl_denoise_result *result) {
    return run(
        (weyl_problem){.job = job, .options = options, .y = weyl_dense(y), .spectrum_only = white},
        result);
}
