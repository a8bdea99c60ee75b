// Missing values from the low-rank model of src/fill, which also finds the rank and the lines'
// levels.
#include "denoise/fit/diagnostics.h"
#include "denoise/fit/impute.h"
#include "fill/gaussian.h"
#include "fill/limits.h"
#include "linalg/basis.h"
#include "weyl/fill.h"

enum { MOST_RANK = 255, NARROW_ROUNDS = 30 };

static const double TOLERANCE = 1e-3; // Of a sweep's change, against the estimate's own error.

// The odds of a component at 1.5 times the edge of the noise. Signal that fades into the noise has
// components all the way down to the edge, so a weakest one up here shows that there is a floor.
static const double FLOOR_ODDS = 50;

// A sampled prediction this far from the fit is no worse than the noise of an observed entry.
static const double SAMPLE_SIGMAS = 4;

// A ratio of two columns' distances from 0, in standard deviations and at least 1. Measured:
// factors found the means at 35, and not at 170.
static const double FAR_MEAN = 30;

/** The column means if some lie much farther from 0 than others, as with times or pressures, and
 * otherwise NULL. They are then a component so uneven that factors would take it for noise. */
static weyl_status find_far_means(const weyl_problem *p, const weyl_input *in, weyl_scratch *keep,
                                  const double **far_means) {
    double *means = NULL;
    double rows = 0;
    double nearest = INFINITY;
    double farthest = 0;
    WEYL_ALLOC(means, keep, in->a.cols, 1, p->job->error);
    for (int64_t i = 0; i < in->a.rows; i++)
        rows += weyl_is_live(&p->rows, i);
    for (int64_t j = 0; j < in->a.cols; j++) {
        means[j] = in->scan.cols.sums[j] / rows;
        if (!weyl_is_live(&p->cols, j))
            continue;
        const double variance = in->scan.cols.squares[j] / rows - means[j] * means[j];
        const double distance = fmax(fabs(means[j]) / sqrt(fmax(variance, 0)), 1);
        nearest = fmin(nearest, distance);
        farthest = fmax(farthest, distance);
    }
    *far_means = farthest > FAR_MEAN * nearest ? means : NULL;
    return WEYL_OK;
}

/// Shifts `a` by `means`, unless NULL, with 0 in the gaps. They are rounded as the entries will be.
static weyl_status zero_gaps(const weyl_problem *p, const weyl_input *in, const double *means,
                             weyl_scratch *keep, weyl_operator *a) {
    double *shift = NULL;
    weyl_mask zeros = in->mask;
    WEYL_ALLOC_ZEROS(zeros.values, keep, zeros.count, 1, p->job->error);
    if (means)
        WEYL_ALLOC(shift, keep, in->a.cols, 1, p->job->error);
    for (int64_t j = 0; shift && j < in->a.cols; j++) {
        const double mean = means[j] / p->scale;
        shift[j] = (in->a.data_type == WEYL_FLOAT32 ? (float)mean : mean) * p->scale;
    }
    for (int64_t at = 0; shift && at < zeros.count; at++)
        zeros.values[at] = shift[zeros.cols[at]] / p->scale;
    weyl_rewrite_overlay(&in->a, &zeros);
    *a = in->a;
    a->adjust.col_shift = shift;
    return WEYL_OK;
}

static weyl_status adopt_levels(const weyl_problem *p, const weyl_low_rank *m, weyl_candidate *c) {
    for (int side = 0; side < 2; side++) {
        const weyl_factor_side *s = m->sides + side;
        double *variances = NULL;
        if (!s->unequal || weyl_is_exact(m))
            continue;
        WEYL_ALLOC(variances, &c->cov_memory, s->length, 1, p->job->error);
        for (int64_t i = 0; i < s->length; i++)
            variances[i] = s->scales[i] != 0 ? -2 * log(s->scales[i]) : NAN;
        if (p->options->noise == WEYL_NOISE_AUTO)
            c->input->rank += weyl_spare_isolated(variances, s->length);
        for (int64_t i = 0; i < s->length; i++)
            variances[i] = isnan(variances[i]) ? 1 : exp(variances[i]);
        WEYL_TRY(weyl_diagonal_covariance(weyl_lines_of_side(p, side), s->length, variances, NULL,
                                          &c->cov_memory, c->cov + side, p->job->error));
    }
    const bool named = p->options->noise != WEYL_NOISE_AUTO;
    c->noise = named || weyl_is_whitened(c) ? WEYL_NOISE_UNEQUAL : WEYL_NOISE_WHITE;
    return WEYL_OK;
}

/// A copy in doubles, in the fit's units, with NaN in the masked entries.
static weyl_status read_with_gaps(const weyl_problem *p, const weyl_input *in, weyl_scratch *keep,
                                  weyl_matrix *y) {
    weyl_operator data = in->a;
    data.adjust = (weyl_adjust){.scale = p->scale};
    WEYL_TRY(weyl_alloc_matrix(keep, WEYL_FLOAT64, data.rows, data.cols, y, p->job->error));
    WEYL_TRY(weyl_read(p->job, &data, 0, 0, *y));
    for (int64_t i = 0; i < y->rows; i++)
        for (int64_t at = in->mask.starts[i]; at < in->mask.starts[i + 1]; at++)
            weyl_row(*y, i)[in->mask.cols[at]] = NAN;
    return WEYL_OK;
}

/// Where the signal goes on past the rank, factors extrapolate badly, and weyl_fill's mix does not.
static weyl_status predict_by_mix(const weyl_problem *p, const weyl_low_rank *m,
                                  const weyl_input *in, double *values) {
    WEYL_SCRATCH(scratch);
    weyl_matrix y;
    weyl_fill_options options = {.run = p->job->run};
    options.run.threads = 1; // The others stand by for this job.
    __attribute__((cleanup(weyl_fill_free))) weyl_fill_result mix = {0};
    WEYL_TRY(read_with_gaps(p, in, &scratch, &y));
    WEYL_TRY(weyl_fill(&y, &options, &mix, p->job->error));
    weyl_gather_gaps(m->pattern, mix.filled, values);
    for (int64_t at = 0; m->a.adjust.col_shift && at < in->mask.count; at++)
        values[at] -= m->a.adjust.col_shift[in->mask.cols[at]];
    return WEYL_OK;
}

static weyl_status adopt_values(const weyl_problem *p, const weyl_low_rank *m, weyl_input *in) {
    WEYL_SCRATCH(scratch);
    const double *shift = m->a.adjust.col_shift;
    weyl_block_set blocks;
    double *values = NULL;
    WEYL_ALLOC(values, &scratch, in->mask.count, 1, p->job->error);
    WEYL_TRY(weyl_find_blocks(m, &scratch, &blocks));
    const bool low = m->exhausted || weyl_is_exact(m);
    if (low || !weyl_allows_floorless(p) || !weyl_costs_of(&in->a).may_materialize ||
        weyl_is_mostly_zero(p))
        weyl_predict_low_rank(m, values, NULL);
    else
        WEYL_TRY(predict_by_mix(p, m, in, values));
    if (in->loss == 0) // Only once, if the fit is repeated without some lines.
        WEYL_TRY(weyl_note_limits(m, &blocks, values, p->notes, p->keep));
    in->loss = weyl_low_rank_loss(m);
    for (int64_t i = 0; i < in->a.rows; i++) {
        for (int64_t at = in->mask.starts[i]; at < in->mask.starts[i + 1]; at++) {
            const int64_t j = in->mask.cols[at];
            if (m->sides[0].scales[i] * m->sides[1].scales[j] != 0)
                in->mask.values[at] = (values[at] + (shift ? shift[j] : 0)) / p->scale;
            if (weyl_is_between_blocks(&blocks, i, j))
                in->loss += weyl_variance_about_mean(m, j) + pow(values[at] - m->means[j], 2);
        }
    }
    in->rank = weyl_rank_of(m);
    in->unsettled = !m->settled;
    in->unlinked = blocks.count > 1;
    in->has_floor = low && m->least_odds > FLOOR_ODDS;
    return WEYL_OK;
}

weyl_status weyl_impute_by_factors(const weyl_problem *p, bool finds_levels, weyl_candidate *c) {
    WEYL_SCRATCH(scratch);
    WEYL_TRY(weyl_extend_mask(p, NULL, &c->input, NULL));
    weyl_input *in = c->input;
    weyl_pattern real;
    weyl_pattern trial;
    const double *means = in->a.adjust.col_shift;
    if (!p->options->center && !in->scan.cols.sums) // A fresh copy has not been scanned.
        WEYL_TRY(weyl_update_input(p, in));
    if (!p->options->center)
        WEYL_TRY(find_far_means(p, in, &scratch, &means));
    WEYL_LOW_RANK(m) = {.job = p->job,
                        .offset = p->options->center || means,
                        .most = p->options->rank >= 0 ? p->options->rank : MOST_RANK};
    WEYL_TRY(zero_gaps(p, in, means, &scratch, &m.a));
    m.a.adjust.row_scale = c->cov[WEYL_ROWS].scales;
    m.a.adjust.col_scale = c->cov[WEYL_COLS].scales;
    m.sides[0].learns_scales = m.sides[1].learns_scales = finds_levels;
    WEYL_TRY(weyl_pattern_of(p->job, in->mask, in->a.rows, in->a.cols, &scratch, &real));
    WEYL_TRY(weyl_hold_out(p->job, &m.a, &real, &scratch, &trial));
    WEYL_TRY(weyl_choose_rank(&m, &trial));
    WEYL_TRY(weyl_refit_low_rank(&m, &real, TOLERANCE));
    WEYL_TRY(adopt_values(p, &m, in));
    if (finds_levels)
        WEYL_TRY(adopt_levels(p, &m, c));
    if (!p->options->center) // The means are a component, unless it was counted with the levels.
        in->rank = weyl_max(in->rank, m.count);
    return weyl_update_input(p, in);
}

weyl_status weyl_regress_gaps(const weyl_problem *p, weyl_input *in) {
    WEYL_SCRATCH(scratch);
    weyl_matrix y;
    WEYL_TRY(read_with_gaps(p, in, &scratch, &y));
    // The live lines move to the top left, in their order.
    weyl_matrix live = y;
    live.rows = 0;
    for (int64_t i = 0; i < y.rows; i++) {
        if (!weyl_is_live(&p->rows, i))
            continue;
        live.cols = 0;
        for (int64_t j = 0; j < y.cols; j++)
            if (weyl_is_live(&p->cols, j))
                weyl_row(y, live.rows)[live.cols++] = weyl_row(y, i)[j];
        live.rows++;
    }
    WEYL_TRY(weyl_fill_by_gaussian(p->job, live, NARROW_ROUNDS));
    for (int64_t i = 0, row = 0; i < y.rows; row += weyl_is_live(&p->rows, i++)) {
        const int64_t end = weyl_is_live(&p->rows, i) ? in->mask.starts[i + 1] : 0;
        for (int64_t j = 0, col = 0, at = in->mask.starts[i]; at < end; j++) {
            if (in->mask.cols[at] == j && weyl_is_live(&p->cols, j))
                in->mask.values[at] = weyl_row(y, row)[col] / p->scale;
            at += in->mask.cols[at] == j;
            col += weyl_is_live(&p->cols, j);
        }
    }
    in->unsettled = false;
    return weyl_update_input(p, in);
}

weyl_status weyl_check_sampled_gaps(const weyl_problem *p, weyl_candidate *c, bool *again) {
    weyl_input *in = c->input;
    const weyl_rank_estimate *estimate = &c->fit.estimate;
    *again = in->few && estimate->residual == WEYL_RESIDUAL_NONE && weyl_law_size(&p->law) > 0;
    for (int64_t i = 0; in->few && !*again && !weyl_is_levelled(c) && i < in->a.rows; i++) {
        for (int64_t at = in->mask.starts[i]; at < in->mask.starts[i + 1]; at++) {
            const int64_t j = in->mask.cols[at];
            double residual = 0;
            WEYL_TRY(weyl_read(p->job, &c->a, i, j, weyl_doubles(&residual, 1, 1)));
            for (int64_t k = 0; k < estimate->rank; k++) {
                const double share =
                    weyl_row(c->vectors[WEYL_ROWS], k)[i] * weyl_row(c->vectors[WEYL_COLS], k)[j];
                residual -= sqrt(c->fit.found.spectrum.squares[k]) * share;
                *again |= fabs(share) > 0.5; // The entry has become a component.
            }
            *again |= !c->floorless && fabs(residual) > SAMPLE_SIGMAS * estimate->measured;
        }
    }
    in->few &= !*again;
    return WEYL_OK;
}
