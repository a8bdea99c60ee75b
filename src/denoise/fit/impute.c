// Iterated imputation (after Mazumder, Hastie and Tibshirani 2010). The rank grows in stages, each
// once the last has settled: until then the misfit of the filled entries would pass for components.
#include "denoise/fit/impute.h"

#include "denoise/fit/interpolate.h"
#include "denoise/fit/missing_correction.h"
#include "linalg/basis.h"
#include "linalg/product.h"
#include "operator/survey.h"

enum { MOST_ROUNDS = 500, BLOCK_ROWS = 32, ROUNDS_BEFORE_MOMENTUM = 4 };

static const double GROW_RANK_STEP = 0.03; // Relative to the residual's norm. Empirical.
static const double MAX_RELAXATION = 1.6;  // The iteration diverges from 2 on.

// With too few observations a gap can grow without end. It is held at this multiple of the
// largest of them, and counts as unsettled.
static const double MAX_FILL_RATIO = 5;

typedef struct {
    int64_t rank;
    double residual;   ///< The sum of squares over the observed entries, whitened.
    int run;           ///< Rounds in which the gaps have moved one way, at one rank.
    double *estimates; ///< Of each gap, in the last round.
} fill_state;

/// The largest rank with two observations for each of its parameters.
static int64_t supported_rank(const weyl_candidate *c) {
    int64_t rank = 0;
    while (rank + 2 < weyl_law_size(&c->law) &&
           2 * weyl_observed_freedom(c, rank + 1) >= weyl_observed_freedom(c, 0))
        rank++;
    return rank;
}

typedef struct {
    const weyl_problem *p;
    const weyl_candidate *c;
    weyl_matrix left, right; ///< The estimate is left' right.
    weyl_matrix blocks;
    double relaxation, momentum;
    double *estimates;
    double *steps;  ///< One sum of squares for each part.
    double *onward; ///< For each part, the product of the step with the estimate's last move.
} refilling;

static void refill_part(void *context, int part, int parts) {
    const refilling *r = context;
    const weyl_problem *p = r->p;
    const weyl_candidate *c = r->c;
    const weyl_operator *y = &p->y;
    const double *scales[2] = {r->c->cov[WEYL_ROWS].scales, r->c->cov[WEYL_COLS].scales};
    const double scale = p->scale;
    const double high = p->symmetry.graph ? 1 : c->input->largest * scale * MAX_FILL_RATIO;
    const double low = p->symmetry.graph ? 0 : -high;
    const weyl_matrix room = weyl_rows_of(r->blocks, (int64_t)part * BLOCK_ROWS, BLOCK_ROWS);
    const int64_t end = weyl_split(y->rows, BLOCK_ROWS, part + 1, parts);
    double step = 0;
    double onward = 0;
    for (int64_t top = weyl_split(y->rows, BLOCK_ROWS, part, parts); top < end; top += BLOCK_ROWS) {
        const int64_t rows = weyl_min(BLOCK_ROWS, end - top);
        if (c->input->mask.starts[top] == c->input->mask.starts[top + rows])
            continue;
        const weyl_matrix weights = weyl_rows_of(weyl_transposed(r->left), top, rows);
        weyl_kernels_for(p->job, WEYL_FLOAT64)
            ->combine(weyl_lines_of(weyl_rows_of(room, 0, rows)), &weights, weyl_lines_of(r->right),
                      y->cols, false, NULL);
        for (int64_t i = top; i < top + rows; i++) {
            for (int64_t gap = c->input->mask.starts[i]; gap < c->input->mask.starts[i + 1];
                 gap++) {
                const int64_t j = c->input->mask.cols[gap];
                const double weight =
                    (scales[0] ? scales[0][i] : 1) * (scales[1] ? scales[1][j] : 1);
                const double old = c->input->mask.values[gap] * scale;
                const double estimate =
                    weyl_row(room, i - top)[j] + (r->c->mean ? r->c->mean[j] : 0);
                const double change = estimate - old;
                const double move = estimate - r->estimates[gap];
                r->estimates[gap] = estimate;
                onward += change * weight * move * weight;
                step += change * weight * change * weight;
                const double next = old + r->relaxation * change + r->momentum * move;
                if (weight != 0)
                    c->input->mask.values[gap] = (next < low    ? low
                                                  : next > high ? high
                                                                : next) /
                                                 scale;
            }
        }
    }
    r->steps[part] = step;
    r->onward[part] = onward;
}

/// Moves the gaps to the first `rank` components, weighted. `*step` is how far, squared and
/// whitened.
static weyl_status refill(const weyl_problem *p, const weyl_candidate *c, const double *weights,
                          fill_state *state, double *step) {
    WEYL_SCRATCH(scratch);
    weyl_job *job = p->job;
    // Over-relaxation: a plain round removes only the share 1 - masked of the error.
    refilling r = {.p = p,
                   .c = c,
                   .estimates = state->estimates,
                   .relaxation = fmin(1 / (1 - c->input->share), MAX_RELAXATION)};
    if (++state->run >
        ROUNDS_BEFORE_MOMENTUM) { // Lines that are mostly gaps need Nesterov's momentum.
        r.relaxation = 1;
        r.momentum = (state->run - 1.0) / (state->run + 2.0);
    }
    const int64_t rank = state->rank;
    weyl_matrix *factors[2] = {&r.left, &r.right};
    for (int side = 0; side < 2; side++) {
        WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, rank, c->cov[side].length, factors[side],
                                  job->error));
        weyl_copy(job, *factors[side], weyl_rows_of(c->vectors[side], 0, rank));
        WEYL_TRY(weyl_apply_covariance(job, c->cov + side, WEYL_COLOUR, *factors[side]));
    }
    for (int64_t k = 0; k < rank; k++)
        weyl_scale(weyl_row(r.right, k), r.right.cols, weights[k]);
    if (weyl_candidate_mixes(c))
        return weyl_interpolate_gaps(p, c, r.left, r.right, step);
    const int parts = weyl_parts(job, 100 * (double)c->input->mask.count);
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, (int64_t)parts * BLOCK_ROWS, p->y.cols,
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
static int64_t admitted_rank(const weyl_problem *p, const weyl_candidate *c, int64_t old) {
    const double *squares = c->fit.found.spectrum.squares;
    const weyl_shrinker hard = weyl_shrinker_of(WEYL_RULE_HARD, &c->law, p->options->delta, false);
    double threshold =
        hard.edge_99 + fmax(hard.threshold - hard.edge_99, 0) * fmin(4 * c->input->share, 1);
    if (weyl_candidate_mixes(c)) // Smooth noise is interpolated so well that it is not diluted.
        threshold = fmax(threshold, hard.edge_99 / sqrt(1 - c->input->share));
    int64_t rank = weyl_min(old, c->fit.estimate.rank);
    while (rank < c->fit.estimate.rank && squares[rank] > squares[old] / 4 &&
           sqrt(squares[rank]) > threshold * c->settings.sigma)
        rank++;
    return rank;
}

static weyl_status fill_once(const weyl_problem *p, weyl_candidate *c, bool may_grow,
                             fill_state *state, double *step) {
    WEYL_SCRATCH(scratch);
    WEYL_TRY(weyl_whiten_candidate(p, c));
    weyl_rank_settings *settings = &c->settings;
    const weyl_shrinker shrinker =
        weyl_shrinker_of(WEYL_RULE_SHRINK, &c->law, p->options->delta, false);
    const int64_t most = p->options->rank >= 0 ? p->options->rank : supported_rank(c);
    const double residual = isnan(state->residual) ? c->scan.total : state->residual;
    settings->method = &weyl_given_sigma_rank;
    settings->rough = true;
    settings->threshold = shrinker.edge_99;
    settings->most = weyl_min(may_grow ? 2 * state->rank + 8 : state->rank, most);
    settings->sigma = p->options->sigma >= 0 ? p->options->sigma * weyl_sigma_scale(p, c)
                                             : sqrt(residual * (1 - c->input->share) /
                                                    fmax(weyl_observed_freedom(c, state->rank), 1));
    WEYL_TRY(weyl_fit_candidate(p, c));
    const weyl_spectrum *spectrum = &c->fit.found.spectrum;
    weyl_rank_estimate estimate = c->fit.estimate;
    estimate.rank = admitted_rank(p, c, state->rank);
    state->run = estimate.rank == state->rank ? state->run : 0;
    state->rank = estimate.rank;
    double *room = NULL;
    WEYL_ALLOC(room, &scratch, 4, estimate.rank, p->job->error);
    weyl_weights weights = weyl_weights_in(room, estimate.rank);
    weyl_apply_rule(&shrinker, spectrum, &estimate, true, &weights);
    WEYL_TRY(refill(p, c, weights.s, state, step));
    WEYL_TRY(weyl_update_input(p, c->input));
    state->residual = spectrum->tails[estimate.rank] - *step;
    for (int64_t k = 0; k < estimate.rank; k++)
        state->residual += pow(weights.observed[k] - weights.s[k], 2);
    state->residual = fmax(state->residual, 0x1p-30 * spectrum->tails[estimate.rank]);
    return WEYL_OK;
}

weyl_status weyl_impute(const weyl_problem *p, weyl_candidate *c, double tolerance) {
    WEYL_SCRATCH(scratch);
    WEYL_TRY(weyl_extend_mask(p, NULL, &c->input, NULL));
    weyl_input *in = c->input;
    fill_state state = {.residual = NAN};
    WEYL_ALLOC_ZEROS(state.estimates, &scratch, in->mask.count, 1, p->job->error);
    if (!in->scan.rows.sums)
        WEYL_TRY(weyl_update_input(p, in));
    if (in->largest == 0) {
        weyl_survey survey;
        WEYL_TRY(weyl_survey_entries(p->job, &p->y, &survey));
        in->largest = fmax(-survey.least, survey.greatest);
    }
    in->loss = 0;
    in->has_floor = false;
    bool may_grow = true;
    in->unsettled = true;
    for (int round = 0; round < MOST_ROUNDS && in->unsettled; round++) {
        const fill_state before = state;
        const bool could_grow = may_grow;
        double step = 0;
        WEYL_TRY(fill_once(p, c, may_grow, &state, &step));
        may_grow = step <= GROW_RANK_STEP * GROW_RANK_STEP * state.residual;
        in->unsettled =
            !(could_grow && state.rank == before.rank && state.residual > 0.9 * before.residual &&
              step <= tolerance * tolerance * state.residual) &&
            state.residual + step > c->law.rounding / 4;
    }
    for (int64_t gap = 0; gap < in->mask.count; gap++)
        in->unsettled |= fabs(state.estimates[gap]) > in->largest * p->scale * MAX_FILL_RATIO;
    in->rank = state.rank;
    return WEYL_OK;
}
