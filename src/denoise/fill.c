// Iterated imputation (after Mazumder, Hastie and Tibshirani 2010). The rank grows in stages, each
// once the last has settled: until then the misfit of the filled entries would pass for components.
#include "denoise/fill.h"

#include <math.h>

#include "denoise/choice.h"
#include "denoise/noise.h"
#include "denoise/options.h"
#include "linalg/basis.h"
#include "linalg/product.h"

enum { MOST_ROUNDS = 500, BLOCK_ROWS = 32, LEVEL_ROUNDS = 3 };

// Steps, against the norm of the residual, below which the rank may grow and the work may end.
static const double CALM = 0.03;
static const double SETTLED = 1e-3;

typedef struct {
    int64_t rank;
    double residual; ///< The sum of squares over the observed entries, whitened.
} fill_state;

static double observed_freedom(const weyl_problem *p, const weyl_white_model *model, int64_t rank) {
    return model->rows * model->cols * (1 - p->gaps.share) -
           (double)rank * (model->rows + model->cols - (double)rank);
}

/// The largest rank with two observations for each of its parameters.
static int64_t supported_rank(const weyl_problem *p, const weyl_white_model *model) {
    int64_t rank = 0;
    while (rank + 2 < weyl_model_size(model) &&
           2 * observed_freedom(p, model, rank + 1) >= observed_freedom(p, model, 0))
        rank++;
    return rank;
}

typedef struct {
    const weyl_problem *p;
    const weyl_trial *t;
    weyl_matrix left, right; ///< The estimate is left' right.
    weyl_matrix blocks;
    double stretch;
    double *steps; ///< One sum of squares for each part.
} refilling;

static void refill_part(void *context, int part, int parts) {
    const refilling *r = context;
    const weyl_problem *p = r->p;
    const weyl_matrix *y = &p->a.data;
    const double *scales[2] = {r->t->sides[WEYL_ROWS].scales, r->t->sides[WEYL_COLS].scales};
    const double scale = weyl_scale_of(&p->a);
    const weyl_matrix room = weyl_rows_of(r->blocks, (int64_t)part * BLOCK_ROWS, BLOCK_ROWS);
    const int64_t end = weyl_split(y->rows, BLOCK_ROWS, part + 1, parts);
    double step = 0;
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
                const double change =
                    weyl_row(room, i - top)[j] + (r->t->mean ? r->t->mean[j] : 0) - old;
                step += change * weight * change * weight;
                if (weight != 0)
                    weyl_set(y, i, j, (old + r->stretch * change) / scale);
            }
        }
    }
    r->steps[part] = step;
}

/// Moves the gaps to the first `rank` components, weighted. `*step` is how far, squared and
/// whitened.
static weyl_status refill(weyl_problem *p, const weyl_trial *t, int64_t rank, const double *weights,
                          double *step) {
    WEYL_SCRATCH(scratch);
    weyl_job *job = p->job;
    // Going past the estimate makes up for the share of each line that holds it back.
    refilling r = {.p = p, .t = t, .stretch = fmin(1 / (1 - p->gaps.share), 1.6)};
    weyl_matrix *factors[2] = {&r.left, &r.right};
    for (int side = 0; side < 2; side++) {
        WEYL_TRY(weyl_take_lines(&scratch, WEYL_FLOAT64, rank, t->sides[side].length, factors[side],
                                 job->error));
        weyl_copy(job, *factors[side], weyl_rows_of(t->vectors[side], 0, rank));
        WEYL_TRY(weyl_map_side(job, t->sides + side, WEYL_COLOUR, *factors[side]));
    }
    for (int64_t k = 0; k < rank; k++)
        weyl_scale(weyl_row(r.right, k), r.right.cols, weights[k]);
    const int parts = weyl_parts(job, 100 * (double)p->gaps.count);
    WEYL_TRY(weyl_take_lines(&scratch, WEYL_FLOAT64, (int64_t)parts * BLOCK_ROWS, p->a.cols,
                             &r.blocks, job->error));
    WEYL_TAKE(r.steps, &scratch, parts, 1, job->error);
    weyl_parallel(job, parts, refill_part, &r);
    *step = 0;
    for (int part = 0; part < parts; part++)
        *step += r.steps[part];
    return weyl_rescan(p);
}

/// A new component must be near the strongest of them, and the more gaps, the clearer of the noise.
static int64_t admitted_rank(const weyl_problem *p, const weyl_trial *t, int64_t old) {
    const double *squares = t->fit.found.spectrum.squares;
    const weyl_shrinker hard =
        weyl_shrinker_of(WEYL_RULE_HARD, &t->model, p->options->delta, false);
    const double guard =
        hard.guard + fmax(hard.threshold - hard.guard, 0) * fmin(4 * p->gaps.share, 1);
    int64_t rank = weyl_min(old, t->fit.level.rank);
    while (rank < t->fit.level.rank && squares[rank] > squares[old] / 4 &&
           sqrt(squares[rank]) > guard * t->model.sigma)
        rank++;
    return rank;
}

static weyl_status fill_once(weyl_problem *p, weyl_trial *t, bool may_grow, fill_state *state,
                             double *step) {
    WEYL_SCRATCH(scratch);
    WEYL_TRY(weyl_whiten_trial(p, t));
    weyl_white_model *model = &t->model;
    const weyl_shrinker shrinker =
        weyl_shrinker_of(WEYL_RULE_SHRINK, model, p->options->delta, false);
    const int64_t most = p->options->rank >= 0 ? p->options->rank : supported_rank(p, model);
    const double residual = isnan(state->residual) ? t->scan.total : state->residual;
    model->rough = true;
    model->guard = shrinker.guard;
    model->most = weyl_min(may_grow ? 2 * state->rank + 8 : state->rank, most);
    model->sigma = p->options->sigma >= 0 ? p->options->sigma * p->sigma_scale
                                          : sqrt(residual * (1 - p->gaps.share) /
                                                 fmax(observed_freedom(p, model, state->rank), 1));
    WEYL_TRY(weyl_fit_trial(p, t));
    const weyl_spectrum *spectrum = &t->fit.found.spectrum;
    weyl_level level = t->fit.level;
    level.rank = state->rank = admitted_rank(p, t, state->rank);
    double *room = NULL;
    WEYL_TAKE(room, &scratch, 4, level.rank, p->job->error);
    weyl_weights weights = weyl_weights_in(room, level.rank);
    weyl_apply_rule(&shrinker, spectrum, &level, true, &weights);
    WEYL_TRY(refill(p, t, level.rank, weights.s, step));
    state->residual = spectrum->tails[level.rank] - *step;
    for (int64_t k = 0; k < level.rank; k++)
        state->residual += pow(weights.observed[k] - weights.s[k], 2);
    state->residual = fmax(state->residual, 0x1p-30 * spectrum->tails[level.rank]);
    return WEYL_OK;
}

/** Fills the gaps under the trial's sides, until a step is `tolerance` of the residual. It starts
 * from rank 0 each time, because a false component, once in the gaps, keeps itself alive. */
static weyl_status settle(weyl_problem *p, weyl_trial *t, double tolerance, int64_t *rank) {
    fill_state state = {0, NAN};
    bool may_grow = true;
    p->gaps.unsettled = true;
    for (int round = 0; round < MOST_ROUNDS && p->gaps.unsettled; round++) {
        const int64_t before = state.rank;
        const bool could_grow = may_grow;
        double step = 0;
        WEYL_TRY(fill_once(p, t, may_grow, &state, &step));
        may_grow = step <= CALM * CALM * state.residual;
        p->gaps.unsettled = !(could_grow && state.rank == before &&
                              step <= tolerance * tolerance * state.residual) &&
                            state.residual + step > t->model.rounding / 4;
    }
    *rank = state.rank;
    return WEYL_OK;
}

weyl_status weyl_fill_gaps(weyl_problem *p, weyl_trial *t) {
    const weyl_noise noise = p->options->noise;
    const bool open = weyl_noise_is_open(p);
    const bool levelled = open || noise == WEYL_NOISE_UNEQUAL || noise == WEYL_NOISE_POISSON;
    int64_t rank = 0;
    weyl_begin_trial(p, noise ? noise : WEYL_NOISE_WHITE, t);
    if (weyl_has_covariance(p->options))
        WEYL_TRY(weyl_take_known_sides(p, t));
    else if (levelled)
        WEYL_TRY(weyl_equalise(p, t));
    double change = INFINITY;
    for (int round = 0; levelled && round < LEVEL_ROUNDS && change > 0.1; round++) {
        WEYL_TRY(settle(p, t, CALM / 3, &rank));
        WEYL_TRY(weyl_update_levels(p, false, true, t, &change));
    }
    WEYL_TRY(settle(p, t, SETTLED, &rank));
    if (p->gaps.many)
        p->model.most = rank;
    if (!p->gaps.many || !(open || noise == WEYL_NOISE_UNEQUAL))
        return weyl_choose_noise(p, t);
    t->noise = open && !weyl_is_whitened(t) ? WEYL_NOISE_WHITE : WEYL_NOISE_UNEQUAL;
    return weyl_fit_as_asked(p, t);
}

void weyl_allow_for_gaps(const weyl_problem *p, weyl_trial *t, weyl_weights *w) {
    weyl_level *level = &t->fit.level;
    const double rank = (double)level->rank;
    const double observed = 1 - p->gaps.share;
    const double freedom = observed_freedom(p, &t->model, level->rank);
    // Where the fit has more parameters than that, the gaps were filled at a lower rank.
    const double complete = (t->model.rows - rank) * (t->model.cols - rank);
    const double dilution = freedom > complete * observed / 2 ? complete / freedom : 1 / observed;
    level->sigma *= sqrt(dilution);
    level->measured *= sqrt(dilution);
    w->loss *= dilution / observed;
    for (int64_t k = 0; k < w->rank; k++) {
        double *cosines[2] = {w->left_cosines + k, w->right_cosines + k};
        for (int side = 0; side < 2; side++)
            *cosines[side] = sqrt(fmax(1 - (1 - pow(*cosines[side], 2)) * dilution / observed, 0));
    }
}
