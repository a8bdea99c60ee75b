// The one place where noise models are compared.
#include "denoise/noise/select.h"

#include "denoise/fit/floorless.h"
#include "denoise/fit/impute.h"
#include "denoise/fit/inspect.h"
#include "denoise/fit/vectors.h"
#include "denoise/noise/family.h"
#include "denoise/noise/levelled.h"
#include "denoise/noise/walks.h"
#include "denoise/options.h"

static const weyl_noise_family *const FAMILIES[] = {
    &weyl_poisson_noise,           &weyl_unequal_noise,   weyl_serial_noise + WEYL_ROWS,
    weyl_serial_noise + WEYL_COLS, weyl_serial_noise + 2,
};

enum { FAMILY_COUNT = sizeof FAMILIES / sizeof(void *), STRONGEST = 8 };

// The misfit up to which a floor counts as flat, and the correlation that a signal may leave on it.
// Measured on real matrices with noise added.
static const double FLAT_FLOOR = 0.06;
static const double FAINT_STRUCTURE = 0.2;
static const double LIGHT_TAILS = 3.3; // The Gaussian's kurtosis, and five standard errors.

bool weyl_noise_is_auto(const weyl_problem *p) {
    return weyl_estimates_noise(p->options) && !p->law.symmetric &&
           weyl_law_size(&p->law) >= WEYL_FEWEST_LINES;
}

/// Whether most of the strongest components are single entries, which unequal lines can imitate.
static bool is_spiky(const weyl_candidate *c) {
    const int64_t count = weyl_min(c->fit.estimate.rank, STRONGEST);
    int64_t spikes = 0;
    for (int64_t k = 0; k < count; k++)
        spikes += weyl_dominant_line(c, WEYL_ROWS, k, 0.4) >= 0 &&
                  weyl_dominant_line(c, WEYL_COLS, k, 0.4) >= 0;
    return 2 * spikes > count;
}

static bool is_adequate(const weyl_candidate *c) {
    return c->fit.estimate.residual == WEYL_RESIDUAL_NONE ||
           (!weyl_is_whitened(c) && weyl_residual_is_white(c, WEYL_NO_FLOOR) &&
            weyl_has_low_rank(c));
}

/// Such a model holds even if the last of the signal leaves some structure in its residual.
static bool has_flat_floor(const weyl_candidate *c) {
    const double *correlation = c->diagnostics.correlation;
    return c->fit.estimate.residual == WEYL_RESIDUAL_WHITE &&
           c->fit.estimate.misfit <= FLAT_FLOOR && weyl_has_low_rank(c) &&
           fmax(fabs(correlation[0]), fabs(correlation[1])) < FAINT_STRUCTURE;
}

// A model that only comes nearer is refused: on a signal of high rank, such as a photograph, it
// does so by taking signal for noise. So it must leave a tenth of the baseline's misfit.
static bool improves_on(const weyl_candidate *c, const weyl_candidate *baseline) {
    const weyl_rank_estimate *old = &baseline->fit.estimate;
    const weyl_diagnostics *seen = &baseline->diagnostics;
    const int64_t rank = c->fit.estimate.rank;
    if (!weyl_is_whitened(c))
        return false;
    if (c->input->diluted) // The imputed entries blur the misfit.
        return weyl_residual_is_white(c, WEYL_NO_FLOOR) &&
               c->input->rank <= baseline->input->rank &&
               c->input->unsettled <= baseline->input->unsettled;
    // A signal that fades can pass for the model's noise. Keep it if the model's floor is wider
    // than chance allows, or white noise leaves a floor too.
    const bool white_floor = old->residual == WEYL_RESIDUAL_WHITE && old->misfit <= WEYL_NO_FLOOR;
    if (c->noise != WEYL_NOISE_POISSON && weyl_lacks_floor(baseline) &&
        (white_floor ? weyl_fades_into_noise(c, 2)
                     : c->fit.estimate.misfit > 0 && weyl_fades_into_noise(c, 4)))
        return false;
    // A filter and levels together can imitate a recording such as EEG, so the signal must end
    // clearly.
    if (weyl_candidate_mixes(c) && (c->cov[WEYL_ROWS].levels || c->cov[WEYL_COLS].levels) &&
        (weyl_fades_into_noise(c, 2) || weyl_shows_structure(&c->diagnostics)))
        return false;
    // Filters along both sides can imitate a texture, but for its uneven contrast.
    if (weyl_mixes_lines(c->cov + WEYL_ROWS) && weyl_mixes_lines(c->cov + WEYL_COLS) &&
        c->diagnostics.unequal[WEYL_ROWS] && c->diagnostics.unequal[WEYL_COLS])
        return false;
    if (weyl_lacks_floor(baseline) && has_flat_floor(c) && !is_spiky(baseline))
        return true;
    if (!weyl_residual_is_white(c, fmin(fmax(WEYL_CLOSE_FIT, old->misfit / 10), WEYL_NO_FLOOR)) ||
        (old->residual == WEYL_RESIDUAL_WHITE &&
         fmax(seen->spread[0], seen->spread[1]) < 10 * WEYL_FAINT_SPREAD && is_spiky(baseline)))
        return false;
    if (weyl_residual_is_white(baseline, WEYL_NO_FLOOR)) // It failed only by its high rank.
        return 2 * rank <= old->rank;
    // Whitening may also bring out components that the noisiest lines hid.
    return rank <= old->rank || (weyl_shows_structure(seen) && weyl_has_low_rank(c));
}

/** Levels can also swallow single entries, as of a diagonal. Unlike the noise of two loud lines,
 * such an entry still stands out from the rest of its own line. */
static weyl_status rule_out_spikes(const weyl_problem *p, const weyl_candidate *c,
                                   const weyl_candidate *baseline, bool *accepted) {
    weyl_findings found = {0};
    if (is_spiky(baseline) && !c->input->diluted)
        WEYL_TRY(weyl_inspect_residual(p, c, &found));
    *accepted = !(found.farthest > 1);
    return WEYL_OK;
}

static bool is_better(const weyl_candidate *c, const weyl_candidate *best) {
    const bool structure = weyl_shows_structure(&c->diagnostics);
    return structure != weyl_shows_structure(&best->diagnostics)
               ? !structure
               : c->fit.estimate.rank < best->fit.estimate.rank;
}

/// Outliers make weak components too, but leave long tails. Without those, fading is the signal's.
static void note_fading(const weyl_problem *p, const weyl_candidate *refused) {
    if (p->fades_when_levelled && refused->fit.estimate.misfit > FLAT_FLOOR &&
        weyl_fades_into_noise(refused, 4) && refused->diagnostics.kurtosis < LIGHT_TAILS)
        *p->fades_when_levelled = true;
}

/// Estimates and fits a family on the input of `from`. `c` stays white if it does not apply.
static weyl_status try_family(const weyl_problem *p, const weyl_noise_family *family,
                              const weyl_candidate *from, const weyl_candidate *baseline,
                              weyl_candidate *c) {
    bool applies = true;
    weyl_branch_candidate(p, from, family->noise, c);
    if (family->mixes_lines)
        WEYL_TRY(weyl_materialize_input(p, c->input, &applies));
    if (applies)
        WEYL_TRY(family->estimate(family, p, baseline, c));
    const bool fitted = c->settings.method == &weyl_sequential_rank;
    return weyl_is_whitened(c) && !fitted ? weyl_fit_estimating_rank(p, c) : WEYL_OK;
}

typedef struct {
    weyl_candidate of[FAMILY_COUNT];
    bool tried[FAMILY_COUNT];
} candidates;

static void free_candidates(candidates *all) {
    for (int i = 0; i < FAMILY_COUNT; i++)
        weyl_candidate_free(all->of + i);
}

/// The index of the highest priority above 0, which is then cleared; or -1.
static int pop_highest(double priorities[FAMILY_COUNT]) {
    int best = 0;
    for (int i = 1; i < FAMILY_COUNT; i++)
        best = priorities[i] > priorities[best] ? i : best;
    const bool any = priorities[best] > 0;
    priorities[best] = 0;
    return any ? best : -1;
}

/** Sets `*best` to the candidate of least rank that improves on the baseline or, if there is none
 * yet, to one that makes the baseline needless. `c` is the baseline, or has only its input. */
static weyl_status compare(const weyl_problem *p, weyl_candidate *c, weyl_candidate *baseline,
                           candidates *all, weyl_candidate **best) {
    double priorities[FAMILY_COUNT];
    for (int i = 0; i < FAMILY_COUNT; i++)
        priorities[i] =
            all->tried[i] && baseline ? INFINITY : FAMILIES[i]->priority(FAMILIES[i], p, baseline);
    for (int i = 0; !(*best && weyl_is_convincing(*best)) && (i = pop_highest(priorities)) >= 0;) {
        const weyl_noise_family *family = FAMILIES[i];
        weyl_candidate *next = all->of + i;
        // A fit of low rank that passed has shown that its residual's lines are not correlated.
        bool promising =
            !all->tried[i] && !(family->mixes_lines && *best && !weyl_candidate_mixes(*best) &&
                                !weyl_shows_structure(&(*best)->diagnostics) &&
                                3 * (*best)->fit.estimate.rank <= weyl_law_size(&p->law));
        if (promising && family->screen)
            WEYL_TRY(family->screen(family, p, c->input, baseline, &promising));
        if (promising)
            WEYL_TRY(try_family(p, family, c, baseline, next));
        all->tried[i] |= promising;
        const bool plausible =
            weyl_is_whitened(next) && (!family->is_plausible || family->is_plausible(next));
        bool accepted =
            plausible && (baseline ? improves_on(next, baseline) : weyl_is_convincing(next));
        if (!accepted && baseline && next->noise == WEYL_NOISE_UNEQUAL && plausible)
            note_fading(p, next);
        if (accepted && baseline && next->noise == WEYL_NOISE_UNEQUAL)
            WEYL_TRY(rule_out_spikes(p, next, baseline, &accepted));
        if (accepted && family->confirm)
            WEYL_TRY(family->confirm(p, next, &accepted));
        if (accepted && (!*best || is_better(next, *best)))
            *best = next;
        else if (baseline || !plausible)
            weyl_candidate_free(next);
    }
    return WEYL_OK;
}

/// If the floor of the white fit is that of random walks, only the noise on top of them is removed.
static weyl_status keep_walks(const weyl_problem *p, weyl_candidate *c, bool *kept) {
    weyl_walks walks;
    WEYL_TRY(weyl_find_walks(p, c->input, &walks));
    *kept = walks.found && walks.sigma < c->fit.estimate.measured;
    if (*kept)
        WEYL_TRY(weyl_weigh_without_floor(p, walks.sigma, c));
    return *kept && c->floorless
               ? weyl_remark(p, "The series look like random walks, which are kept as signal. Only "
                                "white noise on top of them is removed.")
               : WEYL_OK;
}

/// The baseline is white noise or, among many gaps, the model under which they were imputed.
static weyl_status choose(const weyl_problem *p, weyl_candidate *c) {
    __attribute__((cleanup(free_candidates))) candidates all = {0};
    const bool rank_given = p->options->rank >= 0;
    const bool diluted = c->input->diluted;
    weyl_candidate *best = NULL;
    if (!diluted) {
        weyl_reset_candidate(p, WEYL_NOISE_WHITE, c);
        WEYL_TRY(compare(p, c, NULL, &all, &best));
    }
    if (!best && !diluted && rank_given) {
        WEYL_TRY(weyl_fit_with_options(p, c));
        if (is_adequate(c) || weyl_cuts_into_signal(c))
            return WEYL_OK;
        // So many components leave little signal, and their fit can serve as the baseline.
        if (p->options->rank >= WEYL_MANY_COMPONENTS && weyl_has_low_rank(c)) {
            WEYL_TRY(compare(p, c, c, &all, &best));
            if (!best)
                return WEYL_OK;
        }
    }
    if (!best)
        WEYL_TRY(weyl_fit_estimating_rank(p, c));
    if (!best && !is_adequate(c) && !diluted && weyl_allows_floorless(p)) {
        bool kept = false;
        WEYL_TRY(keep_walks(p, c, &kept));
        if (kept)
            return WEYL_OK;
    }
    if (!best && !is_adequate(c))
        WEYL_TRY(compare(p, c, c, &all, &best));
    if (best)
        weyl_move_candidate(c, best);
    const bool exact = c->fit.estimate.residual == WEYL_RESIDUAL_NONE && weyl_is_whitened(c);
    if (exact)
        weyl_reset_candidate(p, WEYL_NOISE_WHITE, c);
    return rank_given || exact ? weyl_fit_with_options(p, c) : weyl_refit_without_floor(p, c);
}

static bool is_named(const weyl_problem *p, const weyl_noise_family *family) {
    return family->noise == p->options->noise;
}

/// Sets the covariances that the options give.
static weyl_status use_known_covariances(const weyl_problem *p, weyl_candidate *c) {
    const weyl_matrix given[2] = {p->options->row_cov, p->options->col_cov};
    weyl_reset_candidate(p, WEYL_NOISE_UNEQUAL, c);
    for (int side = 0; side < 2; side++)
        if (given[side].data)
            WEYL_TRY(weyl_known_covariance(p->job, weyl_lines_of_side(p, side), c->cov[side].length,
                                           given[side], side == WEYL_ROWS ? "row_cov" : "col_cov",
                                           &c->cov_memory, c->cov + side));
    c->noise = weyl_candidate_mixes(c) ? WEYL_NOISE_CORRELATED : WEYL_NOISE_UNEQUAL;
    return WEYL_OK;
}

/// Sets the covariances of the model that the options name or imply.
static weyl_status use_named(const weyl_problem *p, weyl_candidate *c) {
    WEYL_CANDIDATE(best);
    const weyl_noise noise = p->options->noise;
    const weyl_noise_family *tested = NULL;
    if (weyl_has_covariance(p->options))
        return weyl_is_whitened(c) ? WEYL_OK : use_known_covariances(p, c);
    if (c->input->diluted && c->noise == noise) // The gaps were imputed under this very model.
        return WEYL_OK;
    weyl_reset_candidate(p,
                         noise != WEYL_NOISE_AUTO     ? noise
                         : weyl_is_empirical(c->rule) ? WEYL_NOISE_CORRELATED
                                                      : WEYL_NOISE_WHITE,
                         c);
    for (int i = 0; i < FAMILY_COUNT; i++) {
        WEYL_CANDIDATE(next);
        if (!is_named(p, FAMILIES[i]))
            continue;
        if (!FAMILIES[i]->fall_back)
            return FAMILIES[i]->estimate(FAMILIES[i], p, NULL, c);
        tested = FAMILIES[i];
        WEYL_TRY(try_family(p, tested, c, NULL, &next));
        if (weyl_is_whitened(&next) && weyl_residual_is_white(&next, WEYL_NO_FLOOR) &&
            (!best.input || next.fit.estimate.rank < best.fit.estimate.rank))
            weyl_move_candidate(&best, &next);
    }
    if (!best.input)
        return tested ? tested->fall_back(p, c) : WEYL_OK;
    weyl_move_candidate(c, &best);
    return WEYL_OK;
}

/// Unless the noise is known to be white, its noisiest lines would become components in the gaps.
static weyl_status impute_gaps(const weyl_problem *p, bool has_family, weyl_candidate *c) {
    if (weyl_has_covariance(p->options))
        WEYL_TRY(use_known_covariances(p, c));
    if (p->law.symmetric || weyl_candidate_mixes(c)) // The factors' noise is independent.
        return weyl_impute(p, c, WEYL_IMPUTE_FULLY);
    const bool open = has_family || weyl_noise_is_auto(p) ||
                      (p->options->noise == WEYL_NOISE_AUTO && weyl_is_empirical(c->rule));
    return weyl_impute_by_factors(p, open && !weyl_has_covariance(p->options), c);
}

/// Only a matrix of low rank can tell what a placeholder on its diagonal stands for.
static weyl_status settle_diagonal(const weyl_problem *p, weyl_candidate *c) {
    WEYL_CANDIDATE(given);
    if (!p->symmetry.placeholder || !weyl_allows_floorless(p)) {
        WEYL_TRY(weyl_impute_diagonal(p, c));
        return weyl_refit_without_floor(p, c);
    }
    const int64_t notes = p->notes->count;
    weyl_branch_candidate(p, c, c->noise, &given);
    WEYL_TRY(weyl_impute_diagonal(p, c));
    if ((weyl_lacks_floor(c) || c->input->unsettled || !weyl_has_low_rank(c)) &&
        c->input != given.input) {
        p->notes->count = notes;
        weyl_move_candidate(c, &given);
        WEYL_TRY(weyl_fit_with_options(p, c));
    }
    return weyl_refit_without_floor(p, c);
}

weyl_status weyl_select_noise(const weyl_problem *p, weyl_candidate *c) {
    bool has_family = false;
    for (int i = 0; i < FAMILY_COUNT; i++) {
        has_family |= is_named(p, FAMILIES[i]);
    }
    if (weyl_is_count_noise(p->options->noise) && p->least < 0)
        return weyl_refuse_negative_count(p);
    weyl_reset_candidate(p, p->options->noise ? p->options->noise : WEYL_NOISE_WHITE, c);
    if (weyl_law_size(&p->law) == 0) { // Every line was set aside.
        c->fit.estimate.residual = WEYL_RESIDUAL_NONE;
        c->fit.found.solver = p->options->solver ? p->options->solver : WEYL_SOLVER_GRAM;
        return weyl_whiten_candidate(p, c);
    }
    bool fitted = false;
    WEYL_TRY(weyl_try_levelling(p, c, &fitted));
    if (fitted)
        return WEYL_OK;
    if (c->input->share > 0 && !c->input->few)
        WEYL_TRY(impute_gaps(p, has_family, c));
    if (weyl_noise_is_auto(p))
        return choose(p, c);
    WEYL_TRY(use_named(p, c));
    WEYL_TRY(weyl_fit_with_options(p, c));
    if (c->input->share == 0 || c->fit.estimate.residual != WEYL_RESIDUAL_TOO_SMALL)
        return settle_diagonal(p, c);
    WEYL_TRY(weyl_regress_gaps(p, c->input));
    return weyl_fit_with_options(p, c);
}
