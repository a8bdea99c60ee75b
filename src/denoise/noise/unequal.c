#include <math.h>

#include "denoise/fit/diagnostics.h"
#include "denoise/fit/leverage_correction.h"
#include "denoise/noise/family.h"

enum {
    ROUNDS = 6,
    MOST_ISOLATED = 3,
    ASPECT_PER_SWEEP = 32,
    MOST_SWEEPS = 32,
    FINE_ASPECT = 256,
    FIRST_RANK = 32, // A rough fit of a large matrix stops here, and at twice that each round.
};

static const double SIGNIFICANT = 3;
static const double ISOLATED = 10;  // A ratio of levels.
static const double SETTLED = 0.03; // Changes of the log variances.
static const double ROUGHLY_SETTLED = 0.3;

/** A few lines far above all others may be variables of their own, such as a time. They get the
 * level of the loudest of the rest, and so stay in the estimate as components. */
static void spare_isolated(double *logs, int64_t count) {
    double loudest[MOST_ISOLATED + 1] = {-INFINITY, -INFINITY, -INFINITY, -INFINITY};
    for (int64_t i = 0; i < count; i++) {
        double next = logs[i];
        for (int k = 0; k <= MOST_ISOLATED && next > loudest[MOST_ISOLATED]; k++) {
            const double lesser = fmin(next, loudest[k]);
            loudest[k] = fmax(next, loudest[k]);
            next = lesser;
        }
    }
    int k = (int)weyl_min(MOST_ISOLATED, count / 8);
    while (k > 0 && !(isfinite(loudest[k]) && loudest[k - 1] - loudest[k] > 2 * log(ISOLATED)))
        k--;
    for (int64_t i = 0; k > 0 && i < count; i++)
        logs[i] = logs[i] > loudest[k] ? loudest[k] : logs[i];
}

/// Levels are pulled towards their mean by the share of their spread that chance explains.
static weyl_status level_side(const weyl_problem *p, const weyl_candidate *t,
                              const weyl_line_sums *sums, int side, bool predicted,
                              weyl_scratch *keep, weyl_noise_side *new, double *change) {
    const weyl_noise_side *old = t->sides + side;
    const weyl_line_set *lines = side == WEYL_ROWS ? &p->rows : &p->cols;
    double *logs = NULL;
    WEYL_ALLOC(logs, keep, old->length, 1, p->job->error);
    WEYL_TRY(weyl_log_variances(p, t, sums, side, predicted, 1, logs));
    // The longer the lines, the narrower the noise's spectrum, and the less error a level may have.
    const double aspect = (double)t->sides[!side].used / (double)old->used;
    if (!predicted && !p->gaps.many)
        WEYL_TRY(weyl_unmix_variances(p->job, t->vectors[side],
                                      (int)fmin(aspect / ASPECT_PER_SWEEP, MOST_SWEEPS), logs));
    const double freedom = weyl_line_freedom(p, t, side);
    const double visible = weyl_spread_of(logs, old->length, freedom).excess;
    for (int64_t i = 0; old->levels && i < old->length; i++)
        logs[i] += 2 * log(old->levels[i]);
    if (p->options->noise == WEYL_NOISE_AUTO)
        spare_isolated(logs, old->length);
    const weyl_spread spread = weyl_spread_of(logs, old->length, freedom);
    *new = weyl_white_side(lines, old->length);
    if (spread.score <= SIGNIFICANT)
        return WEYL_OK;
    // Once levels are applied, what is left scatters less than chance would.
    const double moved = visible + (old->levels ? spread.excess / (spread.ratio - 1) : 0);
    *change = fmax(*change, sqrt(fmax(moved, 0) * fmax(aspect / FINE_ASPECT, 1)));
    for (int64_t i = 0; i < old->length; i++)
        logs[i] = isnan(logs[i]) ? 1 : exp((logs[i] - spread.mean) * (1 - 1 / spread.ratio));
    return weyl_levels_side(lines, old->length, logs, NULL, keep, new, p->job->error);
}

weyl_status weyl_update_levels(const weyl_problem *p, bool predicted, bool both_sides,
                               weyl_candidate *t, double *change) {
    WEYL_SCRATCH(scratch);
    weyl_line_sums sums;
    weyl_noise_side sides[2] = {t->sides[0], t->sides[1]};
    *change = 0;
    if (t->fit.level.left == WEYL_LEFT_NOTHING)
        return WEYL_OK;
    WEYL_TRY(weyl_sum_residual(p->job, t, &scratch, &sums));
    for (int side = 0; side < 2; side++)
        if (both_sides || t->sides[side].used <= t->sides[!side].used)
            WEYL_TRY(
                level_side(p, t, &sums, side, predicted, &t->side_memory, sides + side, change));
    t->sides[0] = sides[0];
    t->sides[1] = sides[1];
    return WEYL_OK;
}

/// If it `may_give_up`, `t` is left white once the levels leave more components than a fit accepts.
static weyl_status equalise(const weyl_problem *p, double settled, bool may_give_up,
                            weyl_candidate *t) {
    // Predicted variances free a line that has become a component, but alone they settle badly.
    static const struct {
        double lift;
        bool predicted;
    } rounds[ROUNDS] = {{1, true},    {1.3, false},  {1.3, true},
                        {1.3, false}, {1.15, false}, {1.15, false}};
    weyl_begin_trial(p, WEYL_NOISE_UNEQUAL, t);

    for (int round = 0; round < ROUNDS; round++) {
        const int64_t hopeless =
            may_give_up && round > 1 ? 3 * weyl_model_size(&t->model) / 4 + 1 : INT64_MAX;
        WEYL_TRY(
            weyl_fit_roughly(p, rounds[round].lift, weyl_min(FIRST_RANK << round, hopeless), t));
        if (t->fit.level.rank >= hopeless) {
            weyl_begin_trial(p, WEYL_NOISE_WHITE, t);
            break;
        }
        // Short lines have too little left to show a level once half of each is fitted.
        double change = 0;
        const bool both = round > 0 || 2 * t->fit.level.rank <= weyl_model_size(&t->model);
        WEYL_TRY(weyl_update_levels(p, rounds[round].predicted, both, t, &change));
        if (!rounds[round].predicted && change <= settled)
            break;
    }
    return WEYL_OK;
}

weyl_status weyl_equalise(const weyl_problem *p, weyl_candidate *t) {
    return equalise(p, SETTLED, p->options->noise == WEYL_NOISE_AUTO, t);
}

weyl_status weyl_equalise_roughly(const weyl_problem *p, weyl_candidate *t) {
    return equalise(p, ROUGHLY_SETTLED, false, t);
}

weyl_status weyl_take_known_sides(const weyl_problem *p, weyl_candidate *t) {
    const weyl_denoise_options *options = p->options;
    weyl_begin_trial(p, WEYL_NOISE_UNEQUAL, t);
    if (options->row_cov.data)
        WEYL_TRY(weyl_known_side(p->job, &p->rows, p->a.rows, options->row_cov, "row_cov",
                                 &t->side_memory, t->sides + WEYL_ROWS));
    if (options->col_cov.data)
        WEYL_TRY(weyl_known_side(p->job, &p->cols, p->a.cols, options->col_cov, "col_cov",
                                 &t->side_memory, t->sides + WEYL_COLS));
    if (t->sides[0].kind == WEYL_SIDE_DENSE || t->sides[1].kind == WEYL_SIDE_DENSE)
        t->noise = WEYL_NOISE_CORRELATED;
    return WEYL_OK;
}
