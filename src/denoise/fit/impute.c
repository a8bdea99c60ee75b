// Iterated imputation (after Mazumder, Hastie and Tibshirani 2010). The rank grows in stages, each
// once the last has settled: until then the misfit of the filled entries would pass for components.
#include "denoise/fit/impute.h"

#include <math.h>

#include "denoise/fit/diagnostics.h"
#include "denoise/fit/interpolate.h"
#include "denoise/fit/missing_correction.h"
#include "denoise/fit/regress.h"
#include "denoise/noise/family.h"
#include "denoise/noise/select.h"
#include "denoise/options.h"
#include "linalg/basis.h"
#include "linalg/product.h"

enum { MOST_ROUNDS = 500, BLOCK_ROWS = 32, LEVEL_ROUNDS = 3, SERIAL_ROUNDS = 2, PLAIN_ROUNDS = 4 };

// Steps, against the norm of the residual, below which the rank may grow and the work may end.
static const double CALM = 0.03;
static const double ROUGHLY_SETTLED = 0.01;
static const double SETTLED = 1e-3;

// With too few observations a gap can grow without end. It is held at this multiple of the
// largest of them, and counts as unsettled.
static const double REACH = 5;

static const double SAME_LEVELS = 0.1; // A change of the log variances.

typedef struct {
    int64_t rank;
    double residual; ///< The sum of squares over the observed entries, whitened.
    int run;         ///< Rounds in which the gaps have moved one way, at one rank.
} fill_state;

static const fill_state FRESH = {0, NAN, 0};

/// The largest rank with two observations for each of its parameters.
static int64_t supported_rank(const weyl_problem *p, const weyl_noise_law *model) {
    int64_t rank = 0;
    while (rank + 2 < weyl_model_size(model) &&
           2 * weyl_observed_freedom(p, model, rank + 1) >= weyl_observed_freedom(p, model, 0))
        rank++;
    return rank;
}

typedef struct {
    const weyl_problem *p;
    const weyl_candidate *t;
    weyl_matrix left, right; ///< The estimate is left' right.
    weyl_matrix blocks;
    double stretch, momentum;
    double *steps;  ///< One sum of squares for each part.
    double *onward; ///< For each part, the product of the step with the estimate's last move.
} refilling;

static void refill_part(void *context, int part, int parts) {
    const refilling *r = context;
    const weyl_problem *p = r->p;
    const weyl_matrix *y = &p->a.data;
    const double *scales[2] = {r->t->sides[WEYL_ROWS].scales, r->t->sides[WEYL_COLS].scales};
    const double scale = weyl_scale_of(&p->a);
    const double reach = p->gaps.largest * scale * REACH;
    const weyl_matrix room = weyl_rows_of(r->blocks, (int64_t)part * BLOCK_ROWS, BLOCK_ROWS);
    const int64_t end = weyl_split(y->rows, BLOCK_ROWS, part + 1, parts);
    double step = 0;
    double onward = 0;
    for (int64_t top = weyl_split(y->rows, BLOCK_ROWS, part, parts); top < end; top += BLOCK_ROWS) {
        const int64_t rows = weyl_min(BLOCK_ROWS, end - top);
        if (p->gaps.starts[top] == p->gaps.starts[top + rows])
            continue;
        const weyl_matrix weights = weyl_rows_of(weyl_transposed(r->left), top, rows);
        weyl_kernels_for(p->job, WEYL_FLOAT64)
            ->combine(weyl_lines_of(weyl_rows_of(room, 0, rows)), &weights, weyl_lines_of(r->right),
                      y->cols, false, NULL);
        for (int64_t i = top; i < top + rows; i++) {
            for (int64_t gap = p->gaps.starts[i]; gap < p->gaps.starts[i + 1]; gap++) {
                const int64_t j = p->gaps.cols[gap];
                const double weight =
                    (scales[0] ? scales[0][i] : 1) * (scales[1] ? scales[1][j] : 1);
                const double old = weyl_get(y, i, j) * scale;
                const double estimate =
                    weyl_row(room, i - top)[j] + (r->t->mean ? r->t->mean[j] : 0);
                const double change = estimate - old;
                const double move = estimate - p->gaps.estimates[gap];
                p->gaps.estimates[gap] = estimate;
                onward += change * weight * move * weight;
                step += change * weight * change * weight;
                const double new = old + r->stretch *change + r->momentum *move;
                if (weight != 0)
                    weyl_set(y, i, j, (fabs(new) > reach ? copysign(reach, new) : new) / scale);
            }
        }
    }
    r->steps[part] = step;
    r->onward[part] = onward;
}

/// Moves the gaps to the first `rank` components, weighted. `*step` is how far, squared and
/// whitened.
static weyl_status refill(weyl_problem *p, const weyl_candidate *t, const double *weights,
                          fill_state *state, double *step) {
    WEYL_SCRATCH(scratch);
    weyl_job *job = p->job;
    // Going past the estimate makes up for the share of each line that holds it back.
    refilling r = {.p = p, .t = t, .stretch = fmin(1 / (1 - p->gaps.share), 1.6)};
    if (++state->run > PLAIN_ROUNDS) { // Lines that are mostly gaps need Nesterov's momentum.
        r.stretch = 1;
        r.momentum = (state->run - 1.0) / (state->run + 2.0);
    }
    const int64_t rank = state->rank;
    weyl_matrix *factors[2] = {&r.left, &r.right};
    for (int side = 0; side < 2; side++) {
        WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, rank, t->sides[side].length,
                                  factors[side], job->error));
        weyl_copy(job, *factors[side], weyl_rows_of(t->vectors[side], 0, rank));
        WEYL_TRY(weyl_map_side(job, t->sides + side, WEYL_COLOUR, *factors[side]));
    }
    for (int64_t k = 0; k < rank; k++)
        weyl_scale(weyl_row(r.right, k), r.right.cols, weights[k]);
    if (weyl_trial_mixes(t))
        return weyl_interpolate_gaps(p, t, r.left, r.right, step);
    const int parts = weyl_parts(job, 100 * (double)p->gaps.count);
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, (int64_t)parts * BLOCK_ROWS, p->a.cols,
                              &r.blocks, job->error));
    WEYL_ALLOC(r.steps, &scratch, parts, 2, job->error);
    r.onward = r.steps + parts;
    weyl_parallel(job, parts, refill_part, &r);
    *step = 0;
    double onward = 0;
    for (int part = 0; part < parts; part++) {
        *step += r.steps[part];
        onward += r.onward[part];
    }
    if (r.momentum > 0 && onward < 0)
        state->run = 0;
    return WEYL_OK;
}

/// A new component must be near the strongest of them, and the more gaps, the clearer of the noise.
static int64_t admitted_rank(const weyl_problem *p, const weyl_candidate *t, int64_t old) {
    const double *squares = t->fit.found.spectrum.squares;
    const weyl_shrinker hard =
        weyl_shrinker_of(WEYL_RULE_HARD, &t->model, p->options->delta, false);
    double guard = hard.guard + fmax(hard.threshold - hard.guard, 0) * fmin(4 * p->gaps.share, 1);
    if (weyl_trial_mixes(t)) // Smooth noise is interpolated so well that it is not diluted.
        guard = fmax(guard, hard.guard / sqrt(1 - p->gaps.share));
    int64_t rank = weyl_min(old, t->fit.level.rank);
    while (rank < t->fit.level.rank && squares[rank] > squares[old] / 4 &&
           sqrt(squares[rank]) > guard * t->model.sigma)
        rank++;
    return rank;
}

static weyl_status fill_once(weyl_problem *p, weyl_candidate *t, bool may_grow, fill_state *state,
                             double *step) {
    WEYL_SCRATCH(scratch);
    WEYL_TRY(weyl_whiten_trial(p, t));
    weyl_noise_law *model = &t->model;
    const weyl_shrinker shrinker =
        weyl_shrinker_of(WEYL_RULE_SHRINK, model, p->options->delta, false);
    const int64_t most = p->options->rank >= 0 ? p->options->rank : supported_rank(p, model);
    const double residual = isnan(state->residual) ? t->scan.total : state->residual;
    model->rough = true;
    model->guard = shrinker.guard;
    model->most = weyl_min(may_grow ? 2 * state->rank + 8 : state->rank, most);
    model->sigma = p->options->sigma >= 0
                       ? p->options->sigma * p->sigma_scale
                       : sqrt(residual * (1 - p->gaps.share) /
                              fmax(weyl_observed_freedom(p, model, state->rank), 1));
    WEYL_TRY(weyl_fit_trial(p, t));
    const weyl_spectrum *spectrum = &t->fit.found.spectrum;
    weyl_rank_estimate level = t->fit.level;
    level.rank = admitted_rank(p, t, state->rank);
    state->run = level.rank == state->rank ? state->run : 0;
    state->rank = level.rank;
    double *room = NULL;
    WEYL_ALLOC(room, &scratch, 4, level.rank, p->job->error);
    weyl_weights weights = weyl_weights_in(room, level.rank);
    weyl_apply_rule(&shrinker, spectrum, &level, true, &weights);
    WEYL_TRY(refill(p, t, weights.s, state, step));
    WEYL_TRY(weyl_rescan(p));
    state->residual = spectrum->tails[level.rank] - *step;
    for (int64_t k = 0; k < level.rank; k++)
        state->residual += pow(weights.observed[k] - weights.s[k], 2);
    state->residual = fmax(state->residual, 0x1p-30 * spectrum->tails[level.rank]);
    return WEYL_OK;
}

/** Fills the gaps under the trial's sides, until a step is `tolerance` of the residual. After a
 * real change of the sides, start from FRESH: a false component, once in the gaps, keeps itself
 * alive. */
static weyl_status settle(weyl_problem *p, weyl_candidate *t, double tolerance, fill_state *state) {
    bool may_grow = true;
    p->gaps.unsettled = true;
    state->run = 0;
    for (int round = 0; round < MOST_ROUNDS && p->gaps.unsettled; round++) {
        const fill_state before = *state;
        const bool could_grow = may_grow;
        double step = 0;
        WEYL_TRY(fill_once(p, t, may_grow, state, &step));
        may_grow = step <= CALM * CALM * state->residual;
        p->gaps.unsettled =
            !(could_grow && state->rank == before.rank && state->residual > 0.9 * before.residual &&
              step <= tolerance * tolerance * state->residual) &&
            state->residual + step > t->model.rounding / 4;
    }
    const double reach = p->gaps.largest * weyl_scale_of(&p->a) * REACH;
    for (int64_t gap = 0; gap < p->gaps.count; gap++)
        p->gaps.unsettled |= fabs(p->gaps.estimates[gap]) > reach;
    return WEYL_OK;
}

/// Makes a side white if its levels differ too little to have ruled out white noise.
static void drop_faint_levels(const weyl_problem *p, weyl_candidate *t) {
    for (int side = 0; side < 2; side++) {
        weyl_noise_side *s = t->sides + side;
        double spread = 0;
        for (int64_t i = 0; s->levels && i < s->length; i++)
            spread += weyl_side_uses(s, i) ? pow(2 * log(s->levels[i]), 2) / (double)s->used : 0;
        if (spread <= WEYL_FAINT_SPREAD)
            *s = weyl_white_side(side == WEYL_ROWS ? &p->rows : &p->cols, s->length);
    }
}

static weyl_status fill_with_levels(weyl_problem *p, weyl_candidate *t, fill_state *state) {
    double change = INFINITY;
    WEYL_TRY(weyl_equalise_roughly(p, t));
    for (int round = 0; round < LEVEL_ROUNDS && change > SAME_LEVELS; round++) {
        *state = FRESH;
        WEYL_TRY(settle(p, t, ROUGHLY_SETTLED, state));
        WEYL_TRY(weyl_update_levels(p, false, true, t, &change));
    }
    if (p->options->noise == WEYL_NOISE_AUTO)
        drop_faint_levels(p, t);
    *state = change > SAME_LEVELS ? FRESH : *state;
    return settle(p, t, SETTLED, state);
}

static weyl_status fit_at_rank(const weyl_problem *p, int64_t rank, weyl_candidate *t) {
    weyl_problem capped = *p;
    capped.model.most = rank;
    return weyl_fit_freely(&capped, t);
}

/** Tries serial noise along the side that `t` points to. If that fits it replaces `t`, and
 * otherwise the gaps go back to what they were. */
static weyl_status try_serial(weyl_problem *p, weyl_candidate *t, fill_state *state) {
    WEYL_TRIAL(next);
    WEYL_SCRATCH(scratch);
    const weyl_doubts *d = &t->doubts;
    const int side = fabs(d->correlation[WEYL_COLS]) > fabs(d->correlation[WEYL_ROWS]);
    const bool unsettled = p->gaps.unsettled;
    weyl_matrix before;
    WEYL_TRY(
        weyl_alloc_matrix(&scratch, p->a.data.type, p->a.rows, p->a.cols, &before, p->job->error));
    weyl_copy(p->job, before, p->a.data);
    fill_state own = FRESH;
    bool fits = true;
    for (int round = 0; round < SERIAL_ROUNDS && fits; round++) {
        own = FRESH;
        WEYL_TRY(weyl_decorrelate(p, side, &next));
        WEYL_TRY(settle(p, &next, round + 1 < SERIAL_ROUNDS ? ROUGHLY_SETTLED : SETTLED, &own));
        fits = own.rank <= state->rank && !p->gaps.unsettled;
    }
    if (fits)
        WEYL_TRY(fit_at_rank(p, own.rank, &next));
    if (fits && weyl_is_beyond_doubt(&next, WEYL_NO_FLOOR)) {
        *state = own;
        weyl_move_trial(t, &next);
        return WEYL_OK;
    }
    p->gaps.unsettled = unsettled;
    weyl_copy(p->job, p->a.data, before);
    return weyl_rescan(p);
}

/// Gaps blur the levels and so the spectrum. Only a misfit beyond that shows a signal of high rank.
static bool has_no_floor(const weyl_candidate *t) {
    const weyl_rank_estimate *level = &t->fit.level;
    const double size = (double)weyl_model_size(&t->model);
    const double width = size / fmax(t->model.rows, t->model.cols);
    return level->misfit * (4 * (double)level->rank > size ? 1 : width) > WEYL_NO_FLOOR;
}

/// The gaps stay as they are, but the observed entries keep all that may be signal.
static weyl_status keep_the_observed(const weyl_problem *p, weyl_candidate *t) {
    const double misfit = t->fit.level.misfit;
    weyl_begin_trial(p, WEYL_NOISE_WHITE, t);
    WEYL_TRY(weyl_whiten_trial(p, t));
    t->model.whole = true;
    WEYL_TRY(weyl_fit_trial(p, t));
    t->fit.level.misfit = misfit;
    return weyl_be_cautious(p, t);
}

/// Among many gaps the filling decides the model, since a fit of the filled matrix would follow it.
static weyl_status choose_by_filling(weyl_problem *p, weyl_candidate *t, fill_state *state) {
    const bool open = p->options->noise == WEYL_NOISE_AUTO;
    t->noise = weyl_is_whitened(t) ? WEYL_NOISE_UNEQUAL : WEYL_NOISE_WHITE;
    WEYL_TRY(fit_at_rank(p, state->rank, t));
    if (t->doubts.serial[WEYL_ROWS] || t->doubts.serial[WEYL_COLS])
        WEYL_TRY(try_serial(p, t, state));
    if (open && p->options->rank < 0 && has_no_floor(t))
        return keep_the_observed(p, t);
    p->model.most = state->rank;
    if (!open && t->noise != WEYL_NOISE_CORRELATED)
        return weyl_choose_noise(p, t);
    if (t->fit.level.left == WEYL_LEFT_NOTHING) {
        weyl_begin_trial(p, WEYL_NOISE_WHITE, t);
        return weyl_fit_as_asked(p, t);
    }
    if (t->noise == WEYL_NOISE_UNEQUAL && p->gaps.among_counts)
        WEYL_TRY(weyl_prefer_counts(p, t));
    return open && p->options->rank < 0 ? WEYL_OK : weyl_fit_as_asked(p, t);
}

static weyl_status fill_by_rank(weyl_problem *p, weyl_candidate *t) {
    const weyl_noise noise = p->options->noise;
    const bool open = weyl_noise_is_open(p);
    const bool known = weyl_has_covariance(p->options);
    // Under white noise the noisiest lines would become components, in the gaps too.
    const bool levelled = open || noise > WEYL_NOISE_SUBGAUSSIAN ||
                          (noise == WEYL_NOISE_AUTO && !known && weyl_is_empirical(p->rule));
    fill_state state = FRESH;
    WEYL_ALLOC_ZEROS(p->gaps.estimates, p->scratch, p->gaps.count, 1, p->job->error);
    weyl_begin_trial(p, noise ? noise : WEYL_NOISE_WHITE, t);
    if (known)
        WEYL_TRY(weyl_take_known_sides(p, t));
    WEYL_TRY(levelled ? fill_with_levels(p, t, &state) : settle(p, t, SETTLED, &state));
    if (!p->gaps.many)
        return weyl_choose_noise(p, t);
    if (open || noise == WEYL_NOISE_CORRELATED)
        return choose_by_filling(p, t, &state);
    p->model.most = state.rank;
    return noise == WEYL_NOISE_UNEQUAL ? weyl_fit_as_asked(p, t) : weyl_choose_noise(p, t);
}

weyl_status weyl_fill_gaps(weyl_problem *p, weyl_candidate *t) {
    WEYL_TRY(fill_by_rank(p, t));
    if (t->fit.level.left != WEYL_LEFT_TOO_LITTLE)
        return WEYL_OK;
    WEYL_TRY(weyl_regress_gaps(p));
    return weyl_fit_as_asked(p, t);
}
