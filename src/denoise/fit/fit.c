#include "denoise/fit/fit.h"

#include "denoise/fit/diagnostics.h"
#include "denoise/fit/missing_correction.h"
#include "denoise/fit/vectors.h"
#include "denoise/options.h"

/// The noise of a graph follows its degrees, and a matrix with one entry a line has none to see.
bool weyl_allows_floorless(const weyl_problem *p) {
    const bool graph = p->law.symmetric && (p->symmetry.graph || weyl_is_mostly_zero(p));
    return weyl_estimates_noise(p->options) && p->options->rank < 0 &&
           weyl_law_size(&p->law) >= WEYL_FEWEST_LINES &&
           (!graph || p->law.nonzeros <= p->law.rows);
}

weyl_status weyl_fit_candidate(const weyl_problem *p, weyl_candidate *c) {
    // The Gram solver makes a rough fit the same on every machine.
    const bool small = weyl_law_size(&c->law) <= WEYL_SMALL_SIDE;
    // After a round with this many components, Lanczos would only give up.
    const bool crowded =
        10 * c->fit.estimate.rank >= weyl_law_size(&c->law) && !weyl_is_too_large_for_gram(&c->law);
    const weyl_solver asked = !c->settings.rough && !p->is_pilot ? p->options->solver
                              : small                            ? WEYL_SOLVER_GRAM
                                                                 : WEYL_SOLVER_AUTO;
    const weyl_solver solver =
        asked == WEYL_SOLVER_AUTO && crowded && c->settings.rank < 0 ? WEYL_SOLVER_GRAM : asked;
    weyl_release(&c->fit_memory);
    c->diagnostics = (weyl_diagnostics){0};
    c->floorless = false;
    c->settings.may_lack_floor =
        !weyl_is_whitened(c) && weyl_allows_floorless(p) && !p->needs_floor;
    c->settings.noise_is_complete = c->input->share == 0;
    WEYL_TRY(weyl_fit_white(p->job, &c->a, &c->scan, &c->law, &c->settings, solver, &c->fit_memory,
                            &c->fit));
    WEYL_TRY(weyl_find_vectors(p, c));
    const weyl_residual_kind left = c->fit.estimate.residual;
    if (c->settings.rough || left == WEYL_RESIDUAL_NONE || left == WEYL_RESIDUAL_TOO_SMALL)
        return WEYL_OK;
    if (c->input->diluted && !weyl_is_empirical(c->rule))
        weyl_correct_misfit_for_gaps(c);
    return weyl_diagnose_residual(p, c, &c->diagnostics);
}

/// Masked entries follow the estimate that they were imputed from, so a higher rank would be false.
static weyl_status whiten_for_full_fit(const weyl_problem *p, weyl_candidate *c) {
    WEYL_TRY(weyl_whiten_candidate(p, c));
    if (c->input->diluted)
        c->settings.most = c->input->rank;
    return WEYL_OK;
}

/// Among many gaps, held-out entries know the rank better than the diluted spectrum does.
static weyl_status fit_fully(const weyl_problem *p, weyl_candidate *c) {
    if (c->input->diluted && c->input->loss > 0 && c->settings.method == &weyl_sequential_rank &&
        weyl_law_size(&c->law) >= WEYL_FEWEST_LINES) {
        c->settings.method = &weyl_given_rank;
        c->settings.rank = c->input->rank;
    }
    return weyl_fit_candidate(p, c);
}

weyl_status weyl_fit_estimating_rank(const weyl_problem *p, weyl_candidate *c) {
    WEYL_TRY(whiten_for_full_fit(p, c));
    return fit_fully(p, c);
}

weyl_status weyl_fit_with_options(const weyl_problem *p, weyl_candidate *c) {
    WEYL_TRY(whiten_for_full_fit(p, c));
    weyl_apply_options(p->options, c->rule, weyl_sigma_scale(p, c), &c->law, &c->settings);
    return fit_fully(p, c);
}

weyl_status weyl_weigh_components(const weyl_problem *p, const weyl_candidate *c,
                                  weyl_scratch *keep, weyl_weights *weights) {
    const weyl_shrinker shrinker =
        weyl_shrinker_of(c->rule, &c->law, p->options->delta, p->options->center);
    double *room = NULL;
    WEYL_ALLOC(room, keep, 4, c->fit.estimate.rank, p->job->error);
    *weights = weyl_weights_in(room, c->fit.estimate.rank);
    if (c->floorless && c->rule == WEYL_RULE_SHRINK)
        weyl_weigh_by_stein(&shrinker, &c->fit.found.spectrum, &c->stein, weights);
    else
        weyl_apply_rule(&shrinker, &c->fit.found.spectrum, &c->fit.estimate, c->settings.rank >= 0,
                        weights);
    return WEYL_OK;
}

weyl_status weyl_fit_roughly(const weyl_problem *p, double factor, int64_t most,
                             weyl_candidate *c) {
    WEYL_TRY(weyl_whiten_candidate(p, c));
    return weyl_refit_roughly(p, factor, most, c);
}

weyl_status weyl_refit_roughly(const weyl_problem *p, double factor, int64_t most,
                               weyl_candidate *c) {
    c->settings.rough = true;
    c->settings.method = &weyl_rough_rank;
    c->settings.threshold = factor;
    if (weyl_law_size(&c->law) > WEYL_SMALL_SIDE)
        c->settings.most = most;
    return weyl_fit_candidate(p, c);
}
