// The levels take a signal below the edge for noise. In counts it looks like a spread beyond
// Poisson's. So where the signal fades, such a spread is removed only if it has the spectrum of
// noise.
#include "denoise/noise/levelled_floor.h"

#include "denoise/fit/floorless.h"
#include "denoise/noise/count_risk.h"
#include "denoise/noise/family.h"
#include "denoise/options.h"
#include "linalg/basis.h"

// Measured. Overdispersed counts, planted or of single cells, leave a misfit of up to 0.08, and
// rates that fall as a power of their rank have about one weak component in 40.
static const double MOST_MISFIT = 0.1;
enum { FEWEST_WEAK = 4, LINES_PER_WEAK = 50 };
enum { FEWEST_MANY = 8 }; // Fewer components can be the outliers of a narrow table.
enum { MOST_STEPS = 6 };  // Of lowering the level.
// Over Poisson's variance. Under this, removing it all does about as well as leaving the input,
// so the whole spectrum is not worth its cost.
static const double HARMFUL_EXCESS = 2;

bool weyl_signal_fades(const weyl_candidate *c) {
    return !weyl_has_low_rank(c) ||
           weyl_count_weak(c) >= weyl_max(FEWEST_WEAK, weyl_law_size(&c->law) / LINES_PER_WEAK);
}

/// The level that Poisson noise has in the levelled matrix: its variances are the counts' means.
static weyl_status poisson_level(const weyl_problem *p, const weyl_candidate *c, double *level) {
    WEYL_SCRATCH(scratch);
    double *weights[2];
    for (int side = 0; side < 2; side++) {
        WEYL_ALLOC(weights[side], &scratch, c->cov[side].length, 1, p->job->error);
        for (int64_t i = 0; i < c->cov[side].length; i++)
            weights[side][i] = pow(c->cov[side].scales[i], 2);
    }
    WEYL_TRY(weyl_sum_variances(p, c->input, weights, level));
    *level = sqrt(*level / c->law.rows / c->law.cols);
    return WEYL_OK;
}

static double misfit_of(const weyl_candidate *c) {
    const weyl_decomposition *found = &c->fit.found;
    weyl_rank_estimate tested =
        weyl_estimate_at_rank(&c->law, &found->spectrum, c->fit.estimate.rank);
    if (tested.residual == WEYL_RESIDUAL_UNTESTED)
        weyl_test_sampled_residual(&c->law, &found->spectrum, found->concentration, &tested);
    return tested.misfit;
}

/// A signal's values can have the width of noise's, but lie too close together.
static weyl_status test_crowding(const weyl_problem *p, weyl_candidate *c, bool *crowded) {
    WEYL_SCRATCH(scratch);
    const weyl_spectrum *spectrum = &c->fit.found.spectrum;
    double *room = NULL;
    *crowded = c->input->diluted; // Gaps spread any values apart, so noise cannot be shown.
    if (*crowded)
        return WEYL_OK;
    if (!spectrum->whole) {
        c->settings.whole = true;
        WEYL_TRY(weyl_fit_candidate(p, c));
    }
    WEYL_ALLOC(room, &scratch, WEYL_STEIN_ROOM, spectrum->count, p->job->error);
    *crowded = weyl_is_too_crowded(&c->law, spectrum, c->fit.estimate.measured, room);
    return WEYL_OK;
}

static weyl_status refit_without_floor(const weyl_problem *p, weyl_candidate *c) {
    c->fit.estimate.residual = WEYL_RESIDUAL_NOT_WHITE;
    WEYL_TRY(weyl_refit_without_floor(p, c));
    c->levelled.sigma *= c->floorless ? c->stein.sigma / c->levelled.edge : 1;
    return WEYL_OK;
}

/** Gives every live line a scale for Poisson's variance, however few its counts: Sinkhorn's if that
 * has one for each, and otherwise the root of its total. */
static weyl_status scale_all_lines(const weyl_problem *p, weyl_candidate *c) {
    WEYL_SCRATCH(scratch);
    weyl_operator a = c->input->a;
    weyl_scan scan = c->input->scan;
    a.adjust.col_shift = NULL;
    a.purpose = WEYL_SCAN_ALL;
    WEYL_TRY(weyl_scale_for_poisson(p, c));
    bool balanced = !isnan(c->implied_sigma);
    for (int side = 0; side < 2; side++)
        for (int64_t i = 0; balanced && i < c->cov[side].length; i++)
            balanced = c->cov[side].levels[i] > 0 || !weyl_is_live(weyl_lines_of_side(p, side), i);
    if (!balanced && c->input->a.adjust.col_shift)
        WEYL_TRY(weyl_scan_lines(p->job, &a, &scratch, &scan));
    for (int side = 0; side < 2; side++) {
        const double *sums = side == WEYL_ROWS ? scan.rows.sums : scan.cols.sums;
        const int64_t count = c->cov[side].length;
        double *variances = NULL;
        WEYL_ALLOC(variances, &c->cov_memory, count, 1, p->job->error);
        for (int64_t i = 0; i < count; i++) // Filled gaps can make a total negative.
            variances[i] = balanced ? pow(c->cov[side].levels[i], 2) : fmax(sums[i], p->scale);
        WEYL_TRY(weyl_diagonal_covariance(weyl_lines_of_side(p, side), count, variances, NULL,
                                          &c->cov_memory, c->cov + side, p->job->error));
    }
    return WEYL_OK;
}

weyl_status weyl_remove_only_poisson(const weyl_problem *p, weyl_candidate *c) {
    WEYL_CANDIDATE(next);
    const double misfit = c->fit.estimate.misfit;
    double sigma = 0;
    if (weyl_is_too_large_for_gram(&c->law)) {
        c->levelled.unclear = true;
        c->skipped = weyl_is_levelled(c) ? c->skipped : "The fit of counts without a floor";
        return WEYL_OK;
    }
    weyl_branch_candidate(p, c, weyl_is_levelled(c) ? c->noise : WEYL_NOISE_COUNTS, &next);
    WEYL_TRY(scale_all_lines(p, &next));
    WEYL_TRY(weyl_whiten_candidate(p, &next));
    WEYL_TRY(poisson_level(p, &next, &sigma));
    next.levelled = (weyl_levelling){sigma,
                                     sigma / sqrt(1 - c->input->share),
                                     {(double *)next.cov[0].levels, (double *)next.cov[1].levels},
                                     .dispersion = 1,
                                     .poisson = sigma,
                                     .unclear = true};
    next.settings.whole = true;
    WEYL_TRY(weyl_fit_candidate(p, &next));
    next.fit.estimate.misfit = misfit;
    weyl_move_candidate(c, &next);
    // The weights suit the scaled matrix. Where peaks are high, they can remove too much of those.
    for (int step = 0; step < MOST_STEPS; step++) {
        weyl_count_risk risk;
        c->levelled.sigma = sigma / sqrt(1 - c->input->share);
        WEYL_TRY(refit_without_floor(p, c));
        if (!c->floorless || p->needs_floor)
            break;
        WEYL_TRY(weyl_measure_count_risk(p, c, &risk));
        if (!(risk.shared > 0 && risk.removed > 2 * risk.shared))
            break;
        // What is removed follows the variance, and this share of it has the least risk.
        c->levelled.poisson = c->stein.sigma * sqrt(risk.shared / risk.removed);
    }
    return WEYL_OK;
}

weyl_status weyl_look_for_floor(const weyl_problem *p, weyl_candidate *c) {
    if (weyl_is_mostly_zero(p) || p->law.symmetric || p->options->rank >= 0 ||
        weyl_is_empirical(c->rule))
        return WEYL_OK;
    const bool fades = weyl_signal_fades(c);
    const bool many = 8 * c->fit.estimate.rank > weyl_law_size(&c->law);
    double poisson = INFINITY;
    if (p->counts && p->options->sigma < 0 &&
        (fades || (many && c->fit.estimate.rank >= FEWEST_MANY)))
        WEYL_TRY(poisson_level(p, c, &poisson));
    const double excess = pow(c->fit.estimate.measured / poisson, 2);
    const bool spread = excess > WEYL_POISSON_RATIO;
    bool crowded = false;
    if (!spread && (c->input->diluted || !many))
        return WEYL_OK;
    if (spread && fades && fmax(excess, c->levelled.dispersion) > HARMFUL_EXCESS &&
        !weyl_is_too_large_for_gram(&c->law))
        WEYL_TRY(test_crowding(p, c, &crowded));
    const double misfit = misfit_of(c);
    if (!crowded && misfit <= (spread && fades ? MOST_MISFIT : WEYL_NO_FLOOR))
        return WEYL_OK;
    c->levelled.unclear = true;
    c->fit.estimate.misfit = misfit;
    return spread ? weyl_remove_only_poisson(p, c) : refit_without_floor(p, c);
}
