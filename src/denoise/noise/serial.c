// Noise that is correlated along the rows, the columns or both, as an autoregression of order 2.
// Under auto, the lines of a side that is not correlated may have unequal levels.
#include <math.h>

#include "denoise/fit/floorless.h"
#include "denoise/fit/impute.h"
#include "denoise/fit/vectors.h"
#include "denoise/noise/family.h"
#include "denoise/noise/frequency.h"
#include "denoise/noise/lags.h"
#include "denoise/noise/pilot.h"

enum { ROUGH_RANK = 64, MOST_ROUNDS = 16, LEVEL_ROUNDS = 6, BOTH_SIDES = 2 };

// Empirical: a smooth signal that a fit misses leaves up to this much correlation.
static const double FAINT_CORRELATION = 0.14; // Of lags 1 and 2 together.
static const double WEAK_CORRELATION = 0.35;  // At lag 1, if it fades slowly.

// The variance of the log variances from which levels are used: they then differ by over a tenth.
static const double LEAST_LEVEL_SPREAD = 0.04;

// The share of its distance from zero that a series loses at each step is measured as 1 to 6 over
// the length for a random walk, with or without a little noise. Noise must lose more than either
// of these.
static const double FEWEST_RETURNS = 8; // Over the length.
static const double FAST_RETURN = 0.07;

static bool is_serial(const weyl_candidate *c, int side) {
    return c->cov[side].kind == WEYL_COVARIANCE_SERIAL;
}

/// Weak correlation that fades slowly may be a smooth signal that was left in white noise.
static bool is_clearly_correlated(const weyl_candidate *c, int side) {
    const double *lags = c->cov[side].lags;
    const double chance = 4 / sqrt(c->law.rows * c->law.cols);
    return fabs(lags[0]) + fabs(lags[1]) >= FAINT_CORRELATION &&
           (fabs(lags[0]) >= WEAK_CORRELATION || lags[1] - lags[0] * lags[0] <= fmax(0.04, chance));
}

/// Noise returns to zero many times in a series. What does not, such as a random walk, is signal.
/// Slow series in unequal units, as in economic data, are signal at any length.
static bool is_stationary(const weyl_noise_covariance *side, const weyl_noise_covariance *other) {
    const double slowest = other->levels ? FAST_RETURN : FEWEST_RETURNS / (double)side->used;
    const double return_rate = (1 - side->lags[0]) * (1 - weyl_partial_correlation(side->lags));
    return side->lags[0] < WEYL_STRONGEST_CORRELATION && return_rate >= fmin(slowest, FAST_RETURN);
}

static bool is_plausible(const weyl_candidate *c) {
    for (int side = 0; side < 2; side++)
        if (is_serial(c, side) &&
            !(is_clearly_correlated(c, side) && is_stationary(c->cov + side, c->cov + !side)))
            return false;
    return true;
}

/// Nearly first differences, in which no noise looks like signal.
static void start_lags(const weyl_noise_family *family, const weyl_problem *p, weyl_candidate *c) {
    weyl_reset_candidate(p, WEYL_NOISE_CORRELATED, c);
    for (int side = 0; side < 2; side++) {
        if (family->side != side && family->side != BOTH_SIDES)
            continue;
        c->cov[side].kind = WEYL_COVARIANCE_SERIAL;
        c->cov[side].lags[0] = 0.9;
        c->cov[side].lags[1] = 0.81;
    }
}

/** Updates both covariances from the current fit. `*settled` tells whether they hardly moved. The
 * levels of a side that is not serial are in their round `level_round`, or left out if that is
 * negative. */
static weyl_status update(const weyl_problem *p, int round, int level_round, weyl_candidate *c,
                          bool *settled) {
    // An error in the correlations matters once it rivals the width of the noise's spectrum.
    const double width = sqrt(fmin(p->law.rows, p->law.cols) / fmax(p->law.rows, p->law.cols));
    const double chance = p->is_pilot ? 1 / sqrt(p->law.rows * p->law.cols) : 0;
    weyl_noise_covariance next[2] = {c->cov[0], c->cov[1]};
    *settled = round > 0;
    for (int side = 0; side < 2; side++) {
        const weyl_noise_covariance *old = c->cov + side;
        const double *lags = next[side].lags;
        if (is_serial(c, side)) {
            WEYL_TRY(weyl_update_lags(p, side, round > 0, c, next + side));
            *settled &= fabs(lags[0] - old->lags[0]) + fabs(lags[1] - old->lags[1]) <
                            fmax(0.01 * width * (1 - fabs(lags[0])), chance) &&
                        fabs(next[side].first_log_variance - old->first_log_variance) < 0.3 * width;
        } else if (level_round >= 0 && level_round < LEVEL_ROUNDS) {
            bool still = true;
            WEYL_TRY(weyl_update_side_variances(p, side, level_round == 0 || level_round == 2, c,
                                                next + side, &still));
            if (weyl_level_spread(next + side) < LEAST_LEVEL_SPREAD)
                next[side] = weyl_white_covariance(weyl_lines_of_side(p, side), old->length);
            *settled &= next[side].kind == old->kind && (still || !old->levels);
        }
    }
    c->cov[0] = next[0];
    c->cov[1] = next[1];
    return WEYL_OK;
}

/// Makes the serial side with the least correlation white, if it has next to none.
static bool drop_faint_side(const weyl_problem *p, weyl_candidate *c) {
    const int side = !is_serial(c, WEYL_ROWS) ||
                     (is_serial(c, WEYL_COLS) &&
                      fabs(c->cov[WEYL_COLS].lags[0]) < fabs(c->cov[WEYL_ROWS].lags[0]));
    if (is_clearly_correlated(c, side))
        return false;
    c->cov[side] = weyl_white_covariance(weyl_lines_of_side(p, side), c->cov[side].length);
    return true;
}

/// Rounds of fitting and updating, from round `first` on. `c` is left white if they cannot fit.
static weyl_status decorrelate(const weyl_problem *p, int first, weyl_candidate *c) {
    static const double factors[] = {1.5, WEYL_ROUGH_FACTOR, 1.15};
    const bool searching = weyl_may_give_up(p, c->input);
    int level_round = searching ? 0 : -MOST_ROUNDS;
    int64_t before = 0;
    bool settled = false;
    for (int round = first; round < MOST_ROUNDS && !settled; round++, level_round++) {
        const weyl_noise_covariance old[2] = {c->cov[0], c->cov[1]};
        const int64_t stage = weyl_min(round, 2);
        WEYL_TRY(weyl_fit_roughly(p, factors[stage], ROUGH_RANK << stage, c));
        if (c->fit.estimate.residual == WEYL_RESIDUAL_NONE)
            break;
        WEYL_TRY(update(p, round, level_round, c, &settled));
        // Many components of one size hide each other at first, and pass for white noise.
        const int64_t rank = c->fit.estimate.rank;
        const bool unmasking = round == 0
                                   ? rank < weyl_law_size(&c->law) / 3
                                   : rank > 2 * before + 2 && 2 * rank <= weyl_law_size(&c->law);
        before = rank;
        if (!searching || unmasking)
            continue;
        // Levels are estimated again on the whole matrix, so a floor is all a pilot has to show.
        settled |= p->is_pilot && round >= 3 && (old[0].levels || old[1].levels) &&
                   weyl_floor_misfit(c) <= WEYL_CLOSE_FIT;
        const bool dropped = drop_faint_side(p, c);
        if (dropped ? !weyl_candidate_mixes(c) : weyl_cannot_reach_floor(c, old)) {
            weyl_reset_candidate(p, WEYL_NOISE_WHITE, c);
            break;
        }
        settled &= !dropped;
        level_round = dropped ? -1 : level_round;
    }
    return WEYL_OK;
}

/// Fits the whitened matrix, and leaves `c` white if its residual is not flat in frequency.
static weyl_status test_whitened(const weyl_problem *p, weyl_candidate *c) {
    bool flat = true;
    WEYL_TRY(weyl_fit_candidate(p, c));
    if (c->fit.estimate.residual == WEYL_RESIDUAL_WHITE)
        WEYL_TRY(weyl_is_flat_in_frequency(p->job, c, &flat));
    if (!flat)
        weyl_reset_candidate(p, WEYL_NOISE_WHITE, c);
    return WEYL_OK;
}

static weyl_status fit_and_test(const weyl_problem *p, weyl_candidate *c) {
    if (!weyl_is_whitened(c))
        return WEYL_OK;
    WEYL_TRY(weyl_whiten_candidate(p, c));
    return test_whitened(p, c);
}

/// Rounds for the levels of the side that is not serial. They all scale one filtered copy.
static weyl_status level_other_side(const weyl_problem *p, weyl_candidate *c) {
    const int side = is_serial(c, WEYL_ROWS);
    bool settled = false;
    for (int round = 0; round < LEVEL_ROUNDS && !settled; round++) {
        weyl_noise_covariance next;
        settled = true;
        WEYL_TRY(weyl_refit_roughly(p, round > 0 ? 1.15 : WEYL_ROUGH_FACTOR,
                                    ROUGH_RANK << weyl_min(round + 1, 2), c));
        if (c->fit.estimate.residual == WEYL_RESIDUAL_NONE)
            break;
        const bool predicted = round == 0 || (round == 2 && weyl_has_line_component(c));
        WEYL_TRY(weyl_update_side_variances(p, side, predicted, c, &next, &settled));
        c->cov[side] = next;
        WEYL_TRY(weyl_level_copy(p, side, c));
    }
    c->settings = weyl_rank_defaults();
    return WEYL_OK;
}

/// The correlations that fit a part of the matrix mostly fit all of it, with no further round.
static weyl_status search(const weyl_noise_family *family, const weyl_problem *p,
                          weyl_candidate *c) {
    WEYL_PILOT(pilot);
    weyl_candidate *part = &pilot.candidate;
    WEYL_TRY(weyl_start_pilot(p, c->input, &pilot));
    if (!part->input) {
        start_lags(family, p, c);
        WEYL_TRY(decorrelate(p, 0, c));
        return fit_and_test(p, c);
    }
    start_lags(family, &pilot.problem, part);
    WEYL_TRY(decorrelate(&pilot.problem, 0, part));
    WEYL_TRY(fit_and_test(&pilot.problem, part));
    if (!weyl_is_whitened(part) || part->fit.estimate.residual != WEYL_RESIDUAL_WHITE ||
        part->fit.estimate.misfit > WEYL_NO_FLOOR)
        return WEYL_OK;
    bool has_levels = false;
    for (int side = 0; side < 2; side++) {
        has_levels |= part->cov[side].kind == WEYL_COVARIANCE_DIAGONAL;
        if (!is_serial(part, side))
            continue;
        weyl_noise_covariance *own = c->cov + side;
        own->kind = WEYL_COVARIANCE_SERIAL;
        own->lags[0] = part->cov[side].lags[0];
        own->lags[1] = part->cov[side].lags[1];
        own->first_log_variance = part->cov[side].first_log_variance;
    }
    // With levels the signal must end clearly, which many components down to the edge do not.
    const int64_t rank = part->fit.estimate.rank;
    if (has_levels && 8 * rank >= weyl_law_size(&part->law) && 4 * weyl_count_weak(part) >= rank) {
        weyl_reset_candidate(p, WEYL_NOISE_WHITE, c);
        return WEYL_OK;
    }
    weyl_pilot_free(&pilot);
    WEYL_TRY(weyl_whiten_candidate(p, c));
    if (has_levels)
        WEYL_TRY(level_other_side(p, c));
    WEYL_TRY(test_whitened(p, c));
    if (!weyl_is_whitened(c) || weyl_is_convincing(c))
        return WEYL_OK;
    WEYL_TRY(decorrelate(p, 1, c));
    return fit_and_test(p, c);
}

static weyl_status estimate(const weyl_noise_family *family, const weyl_problem *p,
                            const weyl_candidate *baseline, weyl_candidate *c) {
    (void)baseline;
    const int64_t rank = c->input->rank;
    for (int side = 0; side < 2; side++)
        if (family->side != !side && c->cov[side].used < WEYL_SHORTEST_SERIES)
            return WEYL_OK;
    if (family->side == BOTH_SIDES && c->input->diluted) // Gaps are predicted along one side.
        return WEYL_OK;
    if (weyl_may_give_up(p, c->input))
        return search(family, p, c);
    start_lags(family, p, c);
    WEYL_TRY(decorrelate(p, 0, c));
    if (!c->input->diluted)
        return WEYL_OK;
    // The gaps lack the noise that their neighbours predict, which lowers the correlations.
    WEYL_TRY(weyl_impute(p, c, WEYL_IMPUTE_ROUGHLY));
    if (c->input->rank > rank || c->input->unsettled) {
        weyl_reset_candidate(p, family->noise, c);
        return WEYL_OK;
    }
    start_lags(family, p, c);
    WEYL_TRY(decorrelate(p, 0, c));
    return weyl_impute(p, c, WEYL_IMPUTE_FULLY);
}

/// A filter would fill in the zeros of a matrix that has little else.
static double priority(const weyl_noise_family *family, const weyl_problem *p,
                       const weyl_candidate *baseline) {
    if (weyl_is_mostly_zero(p))
        return 0;
    if (!baseline)
        return 3 * weyl_is_large(p);
    const weyl_diagnostics *d = &baseline->diagnostics;
    const bool seen = d->serial[WEYL_ROWS] || d->serial[WEYL_COLS];
    const int likelier = fabs(d->correlation[WEYL_COLS]) > fabs(d->correlation[WEYL_ROWS]);
    if (baseline->input->diluted)
        return 3 * (seen && family->side == likelier);
    return seen ? 3 : 1;
}

/// Sets which sides show a trace of correlation in what the baseline leaves.
static weyl_status find_traces(const weyl_problem *p, weyl_candidate *baseline) {
    weyl_diagnostics *d = &baseline->diagnostics;
    bool in_memory = true;
    for (int side = 0; side < 2 && !d->traced; side++) {
        d->trace[side] = d->serial[side];
        if (d->trace[side] || baseline->cov[side].used < WEYL_SHORTEST_SERIES)
            continue;
        // The whole residual of many components costs as much as the fit, so a sample comes first.
        // It is final if they are most of all there are, unless strong correlation along the
        // other side has made it less precise than it seems.
        d->trace[side] = d->near_correlation[side] >= FAINT_CORRELATION / 2;
        if (d->trace[side] ? 2 * baseline->fit.estimate.rank > weyl_law_size(&p->law) &&
                                 fabs(d->correlation[!side]) < WEAK_CORRELATION
                           : !weyl_has_low_rank(baseline))
            continue;
        double residual[3];
        double whole[3];
        WEYL_TRY(weyl_materialize_input(p, baseline->input, &in_memory));
        WEYL_TRY(weyl_gather_left(p->job, baseline));
        WEYL_TRY(weyl_measure_covariances(p, side, baseline, residual, whole));
        d->trace[side] =
            !(fmax((fabs(residual[1]) + fabs(residual[2])) / residual[0],
                   (fabs(whole[1]) + fabs(whole[2])) / whole[0]) < FAINT_CORRELATION / 2);
    }
    d->traced = true;
    return WEYL_OK;
}

/// The model takes many fits, so only the row for the sides that show a trace of it is tried.
static weyl_status screen(const weyl_noise_family *family, const weyl_problem *p, weyl_input *input,
                          weyl_candidate *baseline, bool *promising) {
    *promising = weyl_costs_of(&input->a).may_materialize;
    if (!*promising || input->diluted)
        return WEYL_OK;
    WEYL_TRY(baseline ? find_traces(p, baseline) : weyl_sample_noise(p, input));
    const bool *sides = baseline ? baseline->diagnostics.trace : input->sampled.serial;
    *promising = sides[WEYL_ROWS] == (family->side != WEYL_COLS) &&
                 sides[WEYL_COLS] == (family->side != WEYL_ROWS);
    return WEYL_OK;
}

/// The empirical rules need no model.
static weyl_status fall_back(const weyl_problem *p, weyl_candidate *c) {
    if (weyl_is_empirical(c->rule))
        return WEYL_OK;
    if (p->options->sigma >= 0 || (c->rule != WEYL_RULE_SHRINK && c->rule != WEYL_RULE_HARD))
        return weyl_fail(
            p->job->error, WEYL_ERR_DATA,
            "no serial model fits this noise, so it has no level for sigma or the rule "
            "%s to use; leave them out, or give row_cov or col_cov",
            weyl_rule_names()[c->rule]);
    c->rule = c->rule == WEYL_RULE_HARD ? WEYL_RULE_SCREENOT : WEYL_RULE_OPTSHRINK;
    return weyl_remark(p,
                       "No serial model fits this noise, so its spectrum was taken as it is, by "
                       "the rule %s.",
                       weyl_rule_names()[c->rule]);
}

#define SERIAL_NOISE(side)                                                                         \
    {                                                                                              \
        WEYL_NOISE_CORRELATED, side, .mixes_lines = true, .priority = priority, .screen = screen,  \
                                     .estimate = estimate, .is_plausible = is_plausible,           \
                                     .fall_back = fall_back                                        \
    }

const weyl_noise_family weyl_serial_noise[3] = {SERIAL_NOISE(WEYL_ROWS), SERIAL_NOISE(WEYL_COLS),
                                                SERIAL_NOISE(BOTH_SIDES)};
