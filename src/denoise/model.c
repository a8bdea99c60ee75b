#include "denoise/model.h"

#include "denoise/fit/dependent.h"
#include "denoise/fit/impute.h"
#include "denoise/fit/repeats.h"
#include "denoise/noise/depth.h"
#include "denoise/noise/levelled.h"
#include "denoise/noise/select.h"
#include "denoise/noise/walks.h"
#include "denoise/options.h"
#include "denoise/prepare/prepare.h"
#include "denoise/robust/clean.h"
#include "denoise/robust/screen.h"
#include "denoise/robust/suspect.h"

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

/// The choice of noise is repeated if its fit shows that the problem was stated wrongly.
static weyl_status fit_model(weyl_problem *p, weyl_candidate *c) {
    for (bool again = true; again;) {
        WEYL_TRY(weyl_select_noise(p, c));
        WEYL_TRY(weyl_check_sampled_gaps(p, c, &again));
        if (!again)
            WEYL_TRY(weyl_set_repeats_aside(p, c, &again));
        if (!again)
            WEYL_TRY(weyl_allow_for_dependence(p, c, &again));
    }
    weyl_recognise_depth(p, c);
    return WEYL_OK;
}

/// Fits the data, unless it is to be treated `first` and that replaces it.
static weyl_status fit_or_treat(const weyl_problem *blank, bool first, weyl_problem *p,
                                weyl_candidate *c, weyl_robust_fit *r) {
    if (first)
        WEYL_TRY(weyl_treat_outliers(blank, fit_model, p, c, r));
    if (r->findings.cleaned)
        return WEYL_OK;
    weyl_cleaning_free(&r->cleaning);
    WEYL_TRY(fit_model(p, c));
    r->guarded &= has_bulk(p, c);
    return weyl_inspect_fit(p, c, &r->findings);
}

/// Lines with huge entries in the same places seem to repeat each other, and would not be cleaned.
static bool repeats_may_be_outliers(const weyl_problem *p, const weyl_findings *f) {
    return p->rows.repeat_count + p->cols.repeat_count > 0 &&
           fmin(f->leverages[0], f->leverages[1]) > WEYL_FOLLOWED;
}

/// Fits the data, or pseudo-data without its outliers where that does better.
static weyl_status fit_robustly(weyl_problem *p, weyl_candidate *c, weyl_robust_fit *r) {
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
    WEYL_TRY(fit_or_treat(&blank, first, p, c, r));
    if (r->findings.cleaned)
        return WEYL_OK;
    if (first || !r->guarded || !(r->asked || weyl_is_suspect(c, &r->findings)))
        return WEYL_OK;
    WEYL_TRY(r->asked ? WEYL_OK : weyl_level_endless_counts(p, c)); // Their peaks are signal.
    if (weyl_is_levelled(c))
        return weyl_inspect_fit(p, c, &r->findings);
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
        return fit_or_treat(&blank, true, p, c, r);
    }
    WEYL_TRY(weyl_treat_outliers(&blank, fit_model, p, c, r));
    if (!r->findings.cleaned)
        weyl_cleaning_free(&r->cleaning);
    return WEYL_OK;
}

weyl_status weyl_choose_model(weyl_problem *p, weyl_candidate *c, weyl_robust_fit *r) {
    WEYL_TRY(fit_robustly(p, c, r));
    if (!r->findings.cleaned)
        WEYL_TRY(weyl_reconsider_levelling(p, c));
    r->guarded &= !weyl_is_levelled(c);
    return WEYL_OK;
}
