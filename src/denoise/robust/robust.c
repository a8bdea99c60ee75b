#include "denoise/robust/robust.h"

#include "denoise/fit/floorless.h"
#include "denoise/noise/count_risk.h"
#include "denoise/noise/levelled.h"
#include "denoise/noise/levelled_floor.h"
#include "denoise/noise/walks.h"
#include "denoise/options.h"
#include "denoise/prepare/prepare.h"
#include "denoise/robust/clean.h"
#include "denoise/robust/innovations.h"
#include "denoise/robust/mixture.h"
#include "denoise/robust/screen.h"

// Counts have longer tails than Gaussian noise, so they get this multiple of the far limit.
static const double COUNTS_REACH = 2;

// Without a floor, most residuals have somewhat long tails, so it takes this kurtosis. Empirical.
static const double GROSS_KURTOSIS = 6;
// Measured: photographs and EEG give up to 0.2, and 0.55 or more with outliers added.
static const double LEAST_ISOLATED = 1.0 / 3;
enum { FLOORLESS_RANK = 16 }; // At most, for that residual. Chosen to keep the test cheap.

enum {
    HANDFUL = 8
}; // So few far entries stay in a signal that fades, unless regression objects. Chosen.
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

/// Whether the options leave it to weyl which entries to believe.
static bool is_open(const weyl_denoise_options *o) {
    return o->noise == WEYL_NOISE_AUTO && o->sigma < 0 && !weyl_has_covariance(o) &&
           o->rule != WEYL_RULE_SVT && !weyl_is_empirical(o->rule) && !weyl_skips_preprocessing(o);
}

/// Whether the entries are dense and many enough for medians to tell their level.
static bool has_bulk(const weyl_problem *p, const weyl_candidate *c) {
    return weyl_law_size(&p->law) >= WEYL_FEWEST_LINES && !weyl_is_levelled(c) &&
           !weyl_is_mostly_zero(p) && !p->symmetry.graph;
}

static bool fits(const weyl_candidate *c) {
    return c->fit.estimate.residual == WEYL_RESIDUAL_NONE ||
           (!c->floorless && weyl_residual_is_white(c, WEYL_NO_FLOOR));
}

static bool fits_counts(const weyl_candidate *c) {
    return weyl_is_count_noise(c->noise) && fits(c);
}

static weyl_status inspect(const weyl_problem *p, const weyl_candidate *c, weyl_findings *f) {
    return c->floorless
               ? weyl_inspect_at_rank(p, c, weyl_min(weyl_law_size(&c->law) / 4, FLOORLESS_RANK), f)
               : weyl_inspect_residual(p, c, f);
}

static bool is_suspect(const weyl_candidate *c, const weyl_findings *f) {
    if (c->floorless && c->law.symmetric) // As with distances, near pairs stand out from any fit.
        return false;
    if (c->floorless)
        return (f->kurtosis > GROSS_KURTOSIS && f->isolated > LEAST_ISOLATED) ||
               fmin(f->leverages[0], f->leverages[1]) > WEYL_SPENT_LEVERAGE;
    if (weyl_cuts_into_signal(c)) // An outlier that matters is one of the components.
        return f->lone || fmin(f->leverages[0], f->leverages[1]) > WEYL_SPENT_LEVERAGE;
    if (f->lone || fmax(f->leverages[0], f->leverages[1]) > WEYL_SPENT_LEVERAGE)
        return true;
    if (fits_counts(c))
        return f->farthest > COUNTS_REACH;
    // Among gaps an outlier can spread into the filled values, and leave only a misfit.
    return f->heavy || f->farthest > 1 || (c->input->diluted && !fits(c));
}

/// Whether the data has been fitted, and its components leave noise that the model describes.
static bool is_explained(const weyl_candidate *c, const weyl_robust_fit *r) {
    return c->a.backend && fits(c) && c->fit.estimate.sigma > 0 && !r->asked && !c->input->diluted;
}

/// Whether the data has been fitted, and its own residual speaks only against gross entries.
static bool is_sound(const weyl_candidate *c, const weyl_robust_fit *r) {
    return fits_counts(c) || (is_explained(c, r) && !weyl_has_findings(&r->findings));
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
    WEYL_TRY(inspect(p, c, &r->findings));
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
    if (w->span > 0 && (fits(&t->candidate) || w->very_heavy))
        WEYL_TRY(adopt(t, p, c, r));
    if (r->findings.cleaned)
        return WEYL_OK;
    weyl_cleaning_free(w);
    *w = (weyl_cleaning){0};
    return weyl_clean(p, w);
}

/** Lets regression judge the far entries. If the trial is `usable`, it is adopted where it predicts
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

static weyl_status treat(const weyl_problem *blank, weyl_model_fitter *fit, weyl_problem *p,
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
    const bool low_rank = fits(&t.candidate) && t.candidate.fit.estimate.rank <= w->most_rank;
    // Where the signal fades into the noise, or has narrow peaks, far entries may be a part of it.
    if (low_rank && (w->exact || w->very_heavy ||
                     !(weyl_fades_into_noise(&t.candidate, 2) || weyl_far_gathers(w))))
        return adopt(&t, p, c, r);
    return try_regression(&t, low_rank || w->very_heavy, confirm, p, c, r);
}

/// Fits the data, unless it is to be treated `first` and that replaces it.
static weyl_status fit_or_treat(const weyl_problem *blank, weyl_model_fitter *fit, bool first,
                                weyl_problem *p, weyl_candidate *c, weyl_robust_fit *r) {
    if (first)
        WEYL_TRY(treat(blank, fit, p, c, r));
    if (r->findings.cleaned)
        return WEYL_OK;
    weyl_cleaning_free(&r->cleaning);
    WEYL_TRY(fit(p, c));
    r->guarded &= has_bulk(p, c);
    return inspect(p, c, &r->findings);
}

/// Lines with huge entries in the same places seem to repeat each other, and would not be cleaned.
static bool repeats_may_be_outliers(const weyl_problem *p, const weyl_findings *f) {
    return p->rows.repeat_count + p->cols.repeat_count > 0 &&
           fmin(f->leverages[0], f->leverages[1]) > WEYL_FOLLOWED;
}

weyl_status weyl_fit_robustly(weyl_problem *p, weyl_model_fitter *fit, weyl_candidate *c,
                              weyl_robust_fit *r) {
    const bool open = is_open(p->options);
    r->asked = p->options->noise == WEYL_NOISE_ROBUST;
    r->options = *p->options;
    if (r->asked || p->spectrum_only)
        r->options.noise = p->spectrum_only ? WEYL_NOISE_WHITE : WEYL_NOISE_AUTO;
    p->options = &r->options;
    const weyl_problem blank = *p;
    WEYL_TRY(weyl_prepare(p, &c->input));
    const weyl_costs costs = weyl_costs_of(&p->y);
    const bool may_copy = costs.may_materialize || costs.cheap_reads;
    bool first = false; // A fit of data that is plainly full of outliers is slow, and of no use.
    r->guarded = (open || r->asked) && has_bulk(p, c);
    if (r->guarded && may_copy && !p->counts)
        WEYL_TRY(weyl_screen_for_outliers(p, c->input, &first));
    weyl_walks walks = {0}; // Their slow excursions look like outliers until they are fitted.
    if (first)
        WEYL_TRY(weyl_find_walks(p, c->input, &walks));
    first &= !walks.found;
    WEYL_TRY(fit_or_treat(&blank, fit, first, p, c, r));
    if (r->findings.cleaned)
        return WEYL_OK;
    if (first || !r->guarded || !(r->asked || is_suspect(c, &r->findings)))
        return WEYL_OK;
    WEYL_TRY(r->asked ? WEYL_OK : weyl_level_endless_counts(p, c)); // Their peaks are signal.
    if (weyl_is_levelled(c))
        return inspect(p, c, &r->findings);
    if (!may_copy) {
        if (r->asked)
            return weyl_refuse_copy(p->job, &p->y, "the robust noise model");
        if (r->findings.farthest > 1 && !c->skipped)
            c->skipped = "The search for outliers";
        return WEYL_OK;
    }
    if (repeats_may_be_outliers(p, &r->findings)) {
        weyl_candidate_free(c);
        *p = blank;
        *p->notes = (weyl_notes){0};
        WEYL_TRY(weyl_prepare(p, &c->input));
        return fit_or_treat(&blank, fit, true, p, c, r);
    }
    WEYL_TRY(treat(&blank, fit, p, c, r));
    if (!r->findings.cleaned)
        weyl_cleaning_free(&r->cleaning);
    return WEYL_OK;
}

/// The outlier that is farthest from its estimate, in units of its column's noise.
static int64_t farthest_outlier(const weyl_denoise_result *r) {
    int64_t farthest = 0;
    double most = 0;
    for (int64_t at = 0; at < r->outliers.count; at++) {
        const int64_t row = r->outliers.places[2 * at];
        const int64_t col = r->outliers.places[2 * at + 1];
        double off = r->outlier_values[at] - (r->mean ? r->mean[col] : 0);
        for (int64_t k = 0; k < r->rank; k++)
            off -= weyl_get(&r->u, row, k) * r->s[k] * weyl_get(&r->vt, k, col);
        off = fabs(off) / (r->col_noise && r->col_noise[col] > 0 ? r->col_noise[col] : r->sigma);
        farthest = off > most ? at : farthest;
        most = fmax(most, off);
    }
    return farthest;
}

static weyl_status remark(const weyl_problem *p, const weyl_robust_fit *r,
                          const weyl_denoise_result *result) {
    const weyl_cleaning *w = &r->cleaning;
    const int64_t count = result->outliers.count;
    if (w->heavy)
        WEYL_TRY(weyl_remark(p, "The noise has heavy tails, so entries were pulled towards the "
                                "fit, and sigma is the level of what that leaves."));
    if (count == 0)
        return WEYL_OK;
    const int64_t named = count > 2 ? farthest_outlier(result) : 0;
    const int64_t *places = result->outliers.places + 2 * named;
    const weyl_line_name row = weyl_name_of(p, WEYL_ROWS, places[0]);
    const weyl_line_name col = weyl_name_of(p, WEYL_COLS, places[1]);
    if (count == 1)
        return weyl_remark(p, "An outlier was replaced: %.6g at %s, %s.", result->outlier_values[0],
                           row.text, col.text);
    if (count == 2)
        return weyl_remark(p, "Two outliers were replaced: %.6g at %s, %s, and %.6g at %s, %s.",
                           result->outlier_values[0], row.text, col.text, result->outlier_values[1],
                           weyl_name_of(p, WEYL_ROWS, places[2]).text,
                           weyl_name_of(p, WEYL_COLS, places[3]).text);
    return weyl_remark(
        p,
        "%" PRId64 " outliers (%.3g%% of the entries) were replaced. The worst is %.6g at %s, %s.",
        count, 100 * (double)count / (double)p->y.rows / (double)p->y.cols,
        result->outlier_values[named], row.text, col.text);
}

weyl_status weyl_publish_outliers(const weyl_problem *p, const weyl_candidate *c,
                                  const weyl_robust_fit *r, weyl_denoise_result *result) {
    const weyl_cleaning *w = &r->cleaning;
    const bool modelled = result->fit == WEYL_FIT_GOOD && result->sigma > 0;
    const double far = weyl_far_limit((double)p->y.rows * (double)p->y.cols);
    result->outlier_limit =
        r->least_residual > 0    ? fmax(r->least_residual, far * result->sigma)
        : r->findings.cleaned    ? w->score.width * w->level * (w->score.power == 8 ? 1 : 2)
        : r->guarded && modelled ? far * result->sigma * (fits_counts(c) ? COUNTS_REACH : 1)
                                 : NAN;
    if (r->findings.cleaned || (r->asked && r->guarded))
        result->noise = WEYL_NOISE_ROBUST;
    if (!r->findings.cleaned)
        return WEYL_OK;
    WEYL_TRY(weyl_list_outliers(w, p->keep, &result->outliers, &result->outlier_values));
    return remark(p, r, result);
}
