// The levels take a signal below the edge for noise. In counts it looks like a spread beyond
// Poisson's. So where the signal fades, such a spread is removed only if it has the spectrum of
// noise.
#include "denoise/noise/levelled_floor.h"

#include "denoise/fit/floorless.h"
#include "denoise/noise/family.h"
#include "denoise/options.h"
#include "linalg/basis.h"

// Measured. Overdispersed counts, planted or of single cells, leave a misfit of up to 0.08, and
// rates that fall as a power of their rank have about one weak component in 40.
static const double MOST_MISFIT = 0.1;
enum { FEWEST_WEAK = 4, LINES_PER_WEAK = 50 };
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
    weyl_operator a = c->input->a;
    weyl_matrix x;
    weyl_matrix sums;
    a.adjust.col_shift = NULL;
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, 1, a.cols, &x, p->job->error));
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, 1, a.rows, &sums, p->job->error));
    for (int64_t j = 0; j < a.cols; j++)
        weyl_row(x, 0)[j] = pow(c->cov[WEYL_COLS].scales[j], 2);
    WEYL_TRY(weyl_multiply(p->job, &a, &x, &sums, NULL));
    double total = 0;
    for (int64_t i = 0; i < a.rows; i++)
        total += weyl_row(sums, 0)[i] * pow(c->cov[WEYL_ROWS].scales[i], 2);
    *level = sqrt(total * p->scale / c->law.rows / c->law.cols);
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
    if (!spectrum->whole) {
        c->settings.whole = true;
        WEYL_TRY(weyl_fit_candidate(p, c));
    }
    WEYL_ALLOC(room, &scratch, WEYL_STEIN_ROOM, spectrum->count, p->job->error);
    *crowded = weyl_is_too_crowded(&c->law, spectrum, c->fit.estimate.measured, room);
    return WEYL_OK;
}

/// The levels follow the signal that they took for noise, most of all in lines with high peaks.
static weyl_status use_poisson_scales(const weyl_problem *p, weyl_candidate *c) {
    WEYL_CANDIDATE(next);
    weyl_branch_candidate(p, c, c->noise, &next);
    WEYL_TRY(weyl_scale_for_poisson(p, &next));
    const double sigma = next.implied_sigma;
    if (isnan(sigma))
        return WEYL_OK;
    next.levelled = (weyl_levelling){sigma,
                                     sigma,
                                     {(double *)next.cov[0].levels, (double *)next.cov[1].levels},
                                     .dispersion = 1,
                                     .poisson = sigma,
                                     .unclear = true};
    WEYL_TRY(weyl_whiten_candidate(p, &next));
    next.settings.whole = true;
    WEYL_TRY(weyl_fit_candidate(p, &next));
    weyl_move_candidate(c, &next);
    return WEYL_OK;
}

weyl_status weyl_look_for_floor(const weyl_problem *p, weyl_candidate *c) {
    if (weyl_is_mostly_zero(p) || p->law.symmetric || p->options->rank >= 0 ||
        weyl_is_empirical(c->rule))
        return WEYL_OK;
    double poisson = INFINITY;
    if (p->counts && p->options->sigma < 0 && weyl_signal_fades(c))
        WEYL_TRY(poisson_level(p, c, &poisson));
    const double excess = pow(c->fit.estimate.measured / poisson, 2);
    const bool spread = excess > WEYL_POISSON_RATIO;
    bool crowded = false;
    if (!spread && (c->input->diluted || 8 * c->fit.estimate.rank <= weyl_law_size(&c->law)))
        return WEYL_OK;
    if (spread && fmax(excess, c->levelled.dispersion) > HARMFUL_EXCESS &&
        !weyl_is_too_large_for_gram(&c->law))
        WEYL_TRY(test_crowding(p, c, &crowded));
    const double misfit = misfit_of(c);
    if (!crowded && misfit <= (spread ? MOST_MISFIT : WEYL_NO_FLOOR))
        return WEYL_OK;
    c->levelled.unclear = true;
    c->levelled.poisson = spread ? poisson : 0;
    if (spread && !weyl_is_too_large_for_gram(&c->law))
        WEYL_TRY(use_poisson_scales(p, c));
    c->fit.estimate.misfit = misfit;
    c->fit.estimate.residual = WEYL_RESIDUAL_NOT_WHITE;
    WEYL_TRY(weyl_refit_without_floor(p, c));
    c->levelled.sigma *= c->floorless ? c->stein.sigma / c->levelled.edge : 1;
    return WEYL_OK;
}
