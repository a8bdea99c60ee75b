#include "denoise/robust/robust.h"

#include "denoise/fit/floorless.h"
#include "denoise/noise/count_risk.h"
#include "denoise/noise/levelled.h"
#include "denoise/noise/levelled_floor.h"
#include "denoise/prepare/prepare.h"
#include "denoise/robust/clean.h"
#include "denoise/robust/innovations.h"
#include "denoise/robust/mixture.h"
#include "denoise/robust/suspect.h"

// So few far entries stay in a signal that fades, unless regression objects. Chosen.
enum { HANDFUL = 8 };

// Regression predicts better if its residuals are under this share. Measured: with a floor of noise
// they are 0.97 to 1.3 times those of the low-rank fit.
static const double AS_GOOD = 0.95;

// The most variance, over the noise's, of the entries on which the two fits disagree. The
// tail of t(3) noise holds 0.8, or up to 2 in unequal lines. Without heavy tails, it is the harm
// that is tolerated.
static const double HEAVY_TAIL = 2, LIGHT_TAIL = 0.1;

void weyl_robust_fit_free(weyl_robust_fit *r) {
    weyl_cleaning_free(&r->cleaning);
}

/// Whether the data has been fitted, and its components leave noise that the model describes.
static bool is_explained(const weyl_candidate *c, const weyl_robust_fit *r) {
    return c->a.backend && weyl_model_fits(c) && c->fit.estimate.sigma > 0 && !r->asked &&
           !c->input->diluted;
}

/// Whether the data has been fitted, and its own residual speaks only against gross entries.
static bool is_sound(const weyl_candidate *c, const weyl_robust_fit *r) {
    return weyl_fits_counts(c) || (is_explained(c, r) && !weyl_has_findings(&r->findings));
}

/// A fit of pseudo-data that may take the place of the data's.
typedef struct {
    const weyl_problem *blank; ///< The problem before it was prepared.
    weyl_model_fitter *fit;
    bool needs_floor; ///< Whether it is of no use without one.
    weyl_problem problem;
    weyl_notes notes;
    weyl_candidate candidate;
} trial;

static void free_trial(trial *t) {
    weyl_candidate_free(&t->candidate);
}

static weyl_status fit_trial(const weyl_problem *p, weyl_cleaning *w, trial *t) {
    weyl_matrix pseudo;
    free_trial(t);
    *t = (trial){t->blank, t->fit, t->needs_floor, .problem = *t->blank};
    t->problem.needs_floor = t->needs_floor;
    WEYL_TRY(weyl_pseudo_data(p, w, &pseudo));
    t->problem.y = weyl_dense(pseudo);
    t->problem.notes = &t->notes;
    WEYL_TRY(weyl_prepare(&t->problem, &t->candidate.input));
    return t->fit(&t->problem, &t->candidate);
}

/// The same. With `confirm`, the far entries are tested against the new fit.
static weyl_status fit_confirmed(const weyl_problem *p, bool confirm, weyl_cleaning *w, trial *t) {
    bool changed = false;
    WEYL_TRY(fit_trial(p, w, t));
    if (confirm && !t->candidate.floorless)
        WEYL_TRY(weyl_confirm_far(w, &t->candidate, &changed));
    w->heavy &= !changed || w->far_count > 0; // Without far entries the tails are not heavy.
    return changed && weyl_changes_data(w) ? fit_trial(p, w, t) : WEYL_OK;
}

/// Puts the trial in the place of `p` and `c`, unless what it left out is a diagonal.
static weyl_status adopt(trial *t, weyl_problem *p, weyl_candidate *c, weyl_robust_fit *r) {
    bool diagonal = false;
    WEYL_TRY(weyl_find_permuted_diagonal(&r->cleaning, t->candidate.fit.estimate.rank, &diagonal));
    if (diagonal || !weyl_changes_data(&r->cleaning))
        return WEYL_OK;
    bool rates = false; // The peaks of counts can be signal.
    if (!r->asked)
        WEYL_TRY(weyl_removes_rates(p, c->input, &t->problem, &t->candidate, &rates));
    if (rates)
        return weyl_remove_only_poisson(p, c);
    *p->notes = t->notes;
    t->problem.notes = p->notes;
    t->problem.counts = p->counts;
    t->problem.needs_floor = false;
    *p = t->problem;
    weyl_move_candidate(c, &t->candidate);
    WEYL_TRY(weyl_inspect_fit(p, c, &r->findings));
    r->findings.cleaned = true;
    return WEYL_OK;
}

/// Adopts cleaned innovations if far entries decay. Otherwise the cleaning is as it was.
static weyl_status try_innovations(trial *t, weyl_problem *p, weyl_candidate *c,
                                   weyl_robust_fit *r) {
    weyl_cleaning *w = &r->cleaning;
    double decay[2] = {0, 0};
    if (!p->symmetry.found && !p->counts && !w->exact)
        WEYL_TRY(weyl_measure_decay(w, decay));
    if (decay[0] == 0 && decay[1] == 0)
        return WEYL_OK;
    WEYL_TRY(weyl_clean_innovations(p, decay, w));
    t->needs_floor = !w->very_heavy;
    if (w->span > 0)
        WEYL_TRY(fit_trial(p, w, t));
    if (w->span > 0 && (weyl_model_fits(&t->candidate) || w->very_heavy))
        WEYL_TRY(adopt(t, p, c, r));
    if (r->findings.cleaned)
        return WEYL_OK;
    weyl_cleaning_free(w);
    *w = (weyl_cleaning){0};
    return weyl_clean(p, w);
}

/** Lets regression test the far entries. If the trial is `usable`, it is adopted where it predicts
 * held-out entries as well, and the regression does not show its far entries to be signal. */
static weyl_status try_regression(trial *t, bool usable, bool confirm, weyl_problem *p,
                                  weyl_candidate *c, weyl_robust_fit *r) {
    WEYL_SCRATCH(scratch);
    weyl_cleaning *w = &r->cleaning;
    weyl_suspects suspects;
    WEYL_TRY(weyl_find_suspects(w, &scratch, &suspects));
    WEYL_TRY(weyl_keep_likely_outliers(w, &suspects));
    const bool as_good = suspects.level * w->span > AS_GOOD * w->level * weyl_mean_level(w->sides);
    const double disputed = weyl_disputed_variance(w, &suspects);
    const bool agreed = !suspects.clustered &&
                        (suspects.count > 0 || w->heavy || w->far_count > HANDFUL) &&
                        disputed < (w->heavy ? HEAVY_TAIL : LIGHT_TAIL);
    if (usable && as_good && (agreed || w->very_heavy))
        return adopt(t, p, c, r);
    if (suspects.count == 0)
        return WEYL_OK;
    const double least = weyl_keep_all_but(w, &suspects, p->counts);
    t->needs_floor = false;
    WEYL_TRY(fit_confirmed(p, confirm, w, t));
    WEYL_TRY(adopt(t, p, c, r));
    r->least_residual = r->findings.cleaned ? least : 0;
    return WEYL_OK;
}

weyl_status weyl_treat_outliers(const weyl_problem *blank, weyl_model_fitter *fit, weyl_problem *p,
                                weyl_candidate *c, weyl_robust_fit *r) {
    __attribute__((cleanup(free_trial))) trial t = {.blank = blank, .fit = fit};
    weyl_cleaning *w = &r->cleaning;
    WEYL_TRY(weyl_clean(p, w));
    if (w->span == 0)
        return WEYL_OK;
    WEYL_TRY(try_innovations(&t, p, c, r));
    if (r->findings.cleaned)
        return WEYL_OK;
    const bool explained = is_explained(c, r);
    const bool light = explained && !r->findings.heavy;
    const bool confirm = explained || (c->input->diluted && !r->asked);
    w->heavy &= !light;
    w->very_heavy &= !light;
    if (w->rank == w->most_rank || (!w->exact && w->clustering >= WEYL_MOST_CLUSTERING) ||
        is_sound(c, r) || !weyl_changes_data(w))
        return try_regression(&t, false, confirm, p, c, r);
    if (light || (p->counts && !w->heavy)) // Counts stay counts, for their own models.
        weyl_keep_all_but_far(w, p->counts);
    t.needs_floor = !w->very_heavy;
    WEYL_TRY(fit_confirmed(p, confirm, w, &t));
    // With more components than the rounds may use, they took signal for noise.
    const bool low_rank =
        weyl_model_fits(&t.candidate) && t.candidate.fit.estimate.rank <= w->most_rank;
    // Where the signal fades into the noise, or has narrow peaks, far entries may be a part of it.
    if (low_rank && (w->exact || w->very_heavy ||
                     !(weyl_fades_into_noise(&t.candidate, 2) || weyl_far_gathers(w))))
        return adopt(&t, p, c, r);
    return try_regression(&t, low_rank || w->very_heavy, confirm, p, c, r);
}
