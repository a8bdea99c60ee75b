// Noise whose variance is a row's factor times a column's.
#include <math.h>

#include "denoise/fit/diagnostics.h"
#include "denoise/fit/leverage_correction.h"
#include "denoise/fit/vectors.h"
#include "denoise/noise/family.h"
#include "denoise/noise/frequency.h"
#include "denoise/noise/lags.h"
#include "denoise/noise/pilot.h"

enum {
    ROUNDS = 5,
    ASPECT_PER_SWEEP = 32,
    MOST_SWEEPS = 32,
    FINE_ASPECT = 256,
    FIRST_RANK = 32, // A rough fit of a large matrix stops here, and at twice that each round.
};

static const double SIGNIFICANT = 3;          // Standard errors.
static const double SETTLED = 0.03;           // Changes of the log variances. All are empirical.
static const double LINE_SHARE = 0.25;        // Of a component.
static const double STRONG_CORRELATION = 0.5; // In a residual, which no levels could remove.

/// Levels are pulled towards their mean by the share of their spread that chance explains.
static weyl_status level_side(const weyl_problem *p, const weyl_candidate *c,
                              const weyl_line_sums *sums, int side, bool predicted,
                              weyl_scratch *keep, weyl_noise_covariance *new, double *change) {
    const weyl_noise_covariance *old = c->cov + side;
    const weyl_line_set *lines = weyl_lines_of_side(p, side);
    double *logs = NULL;
    WEYL_ALLOC(logs, keep, old->length, 1, p->job->error);
    WEYL_TRY(weyl_log_variances(p, c, sums, side, predicted, 1, logs));
    // The longer the lines, the narrower the noise's spectrum, and the less error a level may have.
    const double aspect = (double)c->cov[!side].used / (double)old->used;
    if (!predicted && !c->input->diluted)
        WEYL_TRY(weyl_correct_for_leverage(
            p->job, c->vectors[side], (int)fmin(aspect / ASPECT_PER_SWEEP, MOST_SWEEPS), logs));
    const double freedom = weyl_line_freedom(c, side);
    const double visible = weyl_spread_of(logs, old->length, freedom).excess;
    for (int64_t i = 0; old->levels && i < old->length; i++)
        logs[i] += 2 * log(old->levels[i]);
    if (p->options->noise == WEYL_NOISE_AUTO)
        (void)weyl_spare_isolated(logs, old->length);
    const weyl_spread spread = weyl_spread_of(logs, old->length, freedom);
    *new = weyl_white_covariance(lines, old->length);
    if (spread.score <= SIGNIFICANT)
        return WEYL_OK;
    // Once levels are applied, what is left scatters less than chance would.
    const double moved = visible + (old->levels ? spread.excess / (spread.ratio - 1) : 0);
    *change = fmax(*change, sqrt(fmax(moved, 0) * fmax(aspect / FINE_ASPECT, 1)));
    for (int64_t i = 0; i < old->length; i++)
        logs[i] = isnan(logs[i]) ? 1 : exp((logs[i] - spread.mean) * (1 - 1 / spread.ratio));
    return weyl_diagonal_covariance(lines, old->length, logs, NULL, keep, new, p->job->error);
}

/// Sets the levels of `to` from the fit of `c`, which may be the same candidate. `*change`
/// receives the root mean square change of the log variances.
static weyl_status level_from(const weyl_problem *p, const weyl_candidate *c, bool predicted,
                              bool both_sides, weyl_candidate *to, double *change) {
    WEYL_SCRATCH(scratch);
    weyl_line_sums sums;
    weyl_noise_covariance sides[2] = {c->cov[0], c->cov[1]};
    *change = 0;
    if (c->fit.estimate.residual == WEYL_RESIDUAL_NONE)
        return WEYL_OK;
    WEYL_TRY(weyl_sum_residual(p->job, c, &scratch, &sums));
    for (int side = 0; side < 2; side++)
        if (both_sides || c->cov[side].used <= c->cov[!side].used)
            WEYL_TRY(
                level_side(p, c, &sums, side, predicted, &to->cov_memory, sides + side, change));
    to->cov[0] = sides[0];
    to->cov[1] = sides[1];
    return WEYL_OK;
}

weyl_status weyl_update_side_variances(const weyl_problem *p, int side, bool predicted,
                                       weyl_candidate *c, weyl_noise_covariance *next,
                                       bool *settled) {
    WEYL_SCRATCH(scratch);
    weyl_line_sums sums;
    double change = 0;
    WEYL_TRY(weyl_sum_residual(p->job, c, &scratch, &sums));
    WEYL_TRY(level_side(p, c, &sums, side, predicted, &c->cov_memory, next, &change));
    *settled &= change <= SETTLED && !(predicted && next->levels);
    return WEYL_OK;
}

bool weyl_has_line_component(const weyl_candidate *c) {
    for (int64_t k = 0; k < c->fit.estimate.rank; k++)
        for (int side = 0; side < 2; side++)
            if (weyl_dominant_line(c, side, k, LINE_SHARE) >= 0)
                return true;
    return false;
}

/// The first levels come from a white fit: `baseline` or, if that is NULL, a rough one.
static weyl_status start_levels(const weyl_problem *p, const weyl_candidate *baseline,
                                weyl_candidate *c) {
    double change = 0;
    weyl_reset_candidate(p, WEYL_NOISE_UNEQUAL, c);
    if (!baseline)
        WEYL_TRY(weyl_fit_roughly(p, 1, FIRST_RANK, c));
    const weyl_candidate *white = baseline ? baseline : c;
    // Short lines have too little left to show a level once half of each is fitted.
    const bool both = 2 * white->fit.estimate.rank <= weyl_law_size(&white->law);
    return level_from(p, white, true, both, c, &change);
}

/// The further rounds. Under auto, `c` is left white once none of them can make the levels fit.
static weyl_status refine_levels(const weyl_problem *p, weyl_candidate *c) {
    // Predicted variances free a line that has become a component, but alone they settle badly.
    static const struct {
        double factor;
        bool predicted;
    } rounds[ROUNDS] = {{WEYL_ROUGH_FACTOR, false},
                        {WEYL_ROUGH_FACTOR, true},
                        {WEYL_ROUGH_FACTOR, false},
                        {1.15, false},
                        {1.15, false}};
    bool may_give_up = p->options->noise == WEYL_NOISE_AUTO;
    bool fails = false;
    for (int round = 0; round < ROUNDS && !fails; round++) {
        const int64_t too_high =
            may_give_up && round > 0 ? 3 * weyl_law_size(&p->law) / 4 + 1 : INT64_MAX;
        WEYL_TRY(weyl_fit_roughly(p, rounds[round].factor,
                                  weyl_min(FIRST_RANK << (round + 1), too_high), c));
        const bool floor = weyl_floor_misfit(c) <= WEYL_NO_FLOOR;
        // A floor is all a pilot has to show, but no levels make up for a residual whose power
        // depends on frequency.
        bool flat = true;
        if (p->is_pilot && (floor || round == 0)) {
            WEYL_TRY(weyl_gather_left(p->job, c));
            WEYL_TRY(weyl_is_flat_in_frequency(p->job, c, &flat));
        }
        fails = !flat || c->fit.estimate.rank >= too_high;
        if (fails || (p->is_pilot && floor))
            break;
        // On a tall matrix, small errors in the levels make a floor come and go between rounds.
        may_give_up &= !c->fit.found.spectrum.whole || !floor;
        double change = 0;
        const weyl_noise_covariance old[2] = {c->cov[0], c->cov[1]};
        const bool predicted = rounds[round].predicted && weyl_has_line_component(c);
        WEYL_TRY(level_from(p, c, predicted, true, c, &change));
        fails = may_give_up && weyl_cannot_reach_floor(c, old);
        if (!predicted && change <= SETTLED)
            break;
    }
    if (fails)
        weyl_reset_candidate(p, WEYL_NOISE_WHITE, c);
    return WEYL_OK;
}

double weyl_level_spread(const weyl_noise_covariance *s) {
    double sum = 0;
    double square = 0;
    for (int64_t i = 0; s->levels && i < s->length; i++) {
        const double x = weyl_uses_line(s, i) ? 2 * log(s->levels[i]) : 0;
        sum += x / (double)s->used;
        square += x * x / (double)s->used;
    }
    return square - sum * sum;
}

/// Among many gaps, the baseline has the lines' variances already.
static double priority(const weyl_noise_family *family, const weyl_problem *p,
                       const weyl_candidate *baseline) {
    (void)family;
    if (p->fades_when_levelled && *p->fades_when_levelled)
        return 0;
    return 2 * (baseline ? !baseline->input->diluted : weyl_is_large(p));
}

static weyl_status screen(const weyl_noise_family *family, const weyl_problem *p, weyl_input *input,
                          weyl_candidate *baseline, bool *promising) {
    (void)family;
    if (baseline) {
        const double *seen = baseline->diagnostics.correlation;
        *promising = fmax(fabs(seen[0]), fabs(seen[1])) < STRONG_CORRELATION;
        return WEYL_OK;
    }
    WEYL_TRY(weyl_sample_noise(p, input));
    *promising = input->sampled.unequal;
    return WEYL_OK;
}

/// Whether a long line is all zeros in a part of the matrix. One level cannot describe it.
static bool has_silent_line(const weyl_candidate *part) {
    const weyl_scan *scan = &part->input->scan;
    const int side = part->cov[WEYL_COLS].used <= part->cov[WEYL_ROWS].used;
    const double *squares = side == WEYL_ROWS ? scan->rows.squares : scan->cols.squares;
    for (int64_t i = 0; i < part->cov[side].length; i++)
        if (squares[i] == 0 && weyl_uses_line(part->cov + side, i))
            return true;
    return false;
}

static weyl_status estimate(const weyl_noise_family *family, const weyl_problem *p,
                            const weyl_candidate *baseline, weyl_candidate *c) {
    (void)family;
    WEYL_PILOT(pilot);
    weyl_candidate *part = &pilot.candidate;
    WEYL_TRY(weyl_start_pilot(p, c->input, &pilot));
    if (part->input) {
        if (has_silent_line(part))
            return WEYL_OK;
        WEYL_TRY(start_levels(&pilot.problem, NULL, part));
        WEYL_TRY(refine_levels(&pilot.problem, part));
        if (part->noise != WEYL_NOISE_UNEQUAL)
            return WEYL_OK;
        weyl_pilot_free(&pilot);
    }
    WEYL_TRY(start_levels(p, baseline, c));
    return refine_levels(p, c);
}

/** Levels can pass off a signal that lives in a few lines as their noise, and whitening then hides
 * it from the tests. So what is removed must be uncorrelated in the caller's units too. */
static weyl_status confirm(const weyl_problem *p, const weyl_candidate *c, bool *holds) {
    bool correlated = false;
    WEYL_TRY(weyl_removes_correlated(p, c, &correlated));
    *holds = !correlated;
    return WEYL_OK;
}

const weyl_noise_family weyl_unequal_noise = {WEYL_NOISE_UNEQUAL, .priority = priority,
                                              .screen = screen, .estimate = estimate,
                                              .confirm = confirm};
