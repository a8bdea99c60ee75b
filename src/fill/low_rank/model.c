// Setting up a low-rank model, and reading it.
#include "fill/low_rank/model.h"

#include <string.h>

#include "linalg/basis.h"
#include "linalg/product.h"

// A residual sum of squares is a difference of sums, each good to a few units in the last place.
static const double ROUNDING = 0x1p-46;

weyl_status weyl_reserve_factors(weyl_low_rank *m, int64_t count) {
    if (m->sides[0].across.data && count <= m->sides[0].across.rows)
        return WEYL_OK;
    const int64_t room = weyl_padded(weyl_max(count, 2 * m->sides[0].across.rows), WEYL_FLOAT64);
    for (weyl_factor_side *s = m->sides; s < m->sides + 2; s++) {
        const weyl_factor_side old = *s;
        double *x = NULL;
        WEYL_ALLOC_ZEROS(x, &m->memory, 2 * s->length + room + 2, room, m->job->error);
        s->factors = weyl_doubles(x, s->length, room);
        s->variances = weyl_doubles(x + s->length * room, s->length, room);
        s->covariance = weyl_doubles(x + 2 * s->length * room, room, room);
        s->centres = weyl_row(s->covariance, room);
        s->priors = s->centres + room;
        WEYL_TRY(
            weyl_alloc_lines(&m->memory, WEYL_FLOAT64, room, s->length, &s->across, m->job->error));
        if (!old.across.data)
            continue;
        weyl_copy(m->job, weyl_cols_of(s->factors, 0, old.factors.cols), old.factors);
        weyl_copy(m->job, weyl_cols_of(s->variances, 0, old.factors.cols), old.variances);
        memcpy(s->centres, old.centres, (size_t)m->count * sizeof *x);
        memcpy(s->priors, old.priors, (size_t)m->count * sizeof *x);
    }
    return WEYL_OK;
}

/// `sums` receives those of the columns, unless it is NULL.
static weyl_status count_totals(weyl_low_rank *m, double *sums) {
    WEYL_SCRATCH(scratch);
    const weyl_operator a = weyl_whitened(m);
    weyl_scan scan;
    WEYL_TRY(weyl_scan_lines(m->job, &a, &scratch, &scan));
    for (int side = 0; side < 2; side++) {
        const weyl_factor_side *s = m->sides + side;
        const weyl_factor_side *other = m->sides + !side;
        const weyl_mask *gaps = m->pattern->sides + side;
        const weyl_moments moments = side ? scan.cols : scan.rows;
        const bool counts_suffice = !gaps->values && other->live == other->length;
        for (int64_t i = 0; i < s->length; i++) {
            int64_t unseen = counts_suffice ? weyl_gaps_in(gaps, i) : 0;
            double held = 0;
            double squares = 0;
            for (int64_t at = gaps->starts[i]; !counts_suffice && at < gaps->starts[i + 1]; at++) {
                const double scale = s->scales[i] * other->scales[gaps->cols[at]];
                const double value = weyl_is_held(gaps, at) ? gaps->values[at] * scale : 0;
                unseen += scale != 0;
                held += value;
                squares += value * value;
            }
            s->seen[i] = s->scales[i] != 0 ? (double)(other->live - unseen) : 0;
            s->totals[i] = fmax(moments.squares[i] - squares, 0);
            if (side && sums)
                sums[i] = moments.sums[i] - held;
        }
    }
    const double seen = fmax(weyl_sum_of(m->sides[1].seen, a.cols), 1);
    m->rounding = fmax(ROUNDING * scan.total / seen, 0x1p-400);
    return WEYL_OK;
}

weyl_status weyl_count_totals(weyl_low_rank *m) {
    return count_totals(m, NULL);
}

weyl_status weyl_start_low_rank(weyl_low_rank *m, const weyl_pattern *pattern) {
    const double *given[2] = {m->a.adjust.row_scale, m->a.adjust.col_scale};
    m->pattern = pattern;
    for (int side = 0; side < 2; side++) {
        weyl_factor_side *s = m->sides + side;
        const int64_t n = s->length = pattern->lengths[side];
        WEYL_ALLOC_ZEROS(s->scales, &m->memory, 5, n, m->job->error);
        s->seen = s->scales + n;
        s->totals = s->seen + n;
        s->residuals = s->totals + n;
        s->spent = s->residuals + n;
        for (int64_t i = 0; i < n; i++) {
            s->scales[i] = given[side] ? given[side][i] : 1;
            s->live += s->scales[i] != 0;
        }
    }
    const int64_t cols = m->a.cols;
    WEYL_ALLOC(m->means, &m->memory, 3, cols, m->job->error);
    WEYL_ALLOC(m->constant, &m->memory, cols, 1, m->job->error);
    m->spreads = m->means + cols;
    m->weights = m->spreads + cols;
    WEYL_TRY(count_totals(m, m->means));
    WEYL_TRY(weyl_first_scales(m));
    WEYL_TRY(weyl_count_totals(m));
    WEYL_TRY(weyl_reserve_factors(m, 1));
    const double seen = fmax(weyl_sum_of(m->sides[1].seen, cols), 1);
    m->noise = fmax(weyl_sum_of(m->sides[1].totals, cols) / seen, m->rounding);
    m->count = m->offset;
    for (int64_t i = 0; m->offset && i < m->a.rows; i++)
        weyl_row(m->sides[0].factors, i)[0] = m->sides[0].scales[i];
    m->sides[0].centres[0] = 1;
    m->sides[1].priors[0] = INFINITY;
    return WEYL_OK;
}

typedef struct {
    const weyl_low_rank *model;
    double *values, *variances;
} prediction;

static void predict_part(void *context, int part, int parts) {
    const prediction *p = context;
    const weyl_low_rank *m = p->model;
    const weyl_mask *gaps = m->pattern->sides;
    const int64_t end = weyl_split(m->a.rows, 1, part + 1, parts);
    for (int64_t i = weyl_split(m->a.rows, 1, part, parts); i < end; i++) {
        const double *u = weyl_row(m->sides[0].factors, i);
        const double *du = weyl_row(m->sides[0].variances, i);
        for (int64_t at = gaps->starts[i]; at < gaps->starts[i + 1]; at++) {
            const int64_t j = gaps->cols[at];
            const double *v = weyl_row(m->sides[1].factors, j);
            const double *dv = weyl_row(m->sides[1].variances, j);
            const double scale = m->sides[0].scales[i] * m->sides[1].scales[j];
            const double level = scale != 0 ? 1 / scale : 0;
            p->values[at] = weyl_dot(u, v, m->count) * level;
            if (!p->variances)
                continue;
            double variance = m->noise;
#pragma omp simd reduction(+ : variance)
            for (int64_t k = 0; k < m->count; k++)
                variance += du[k] * (v[k] * v[k] + dv[k]) + u[k] * u[k] * dv[k];
            p->variances[at] = variance * level * level;
        }
    }
}

void weyl_predict_low_rank(const weyl_low_rank *m, double *values, double *variances) {
    const double work = 50 * (double)m->pattern->sides[0].count * (double)(m->count + 4);
    weyl_parallel(m->job, weyl_parts(m->job, work), predict_part,
                  &(prediction){m, values, variances});
}

double weyl_low_rank_loss(const weyl_low_rank *m) {
    double loss = 0;
    double levels[2] = {0, 0};
    for (int64_t k = -1; k < m->count; k++) {
        double squares[2] = {0, 0};
        double variances[2] = {0, 0};
        for (int side = 0; side < 2; side++) {
            const weyl_factor_side *s = m->sides + side;
            for (int64_t i = 0; i < s->length; i++) {
                const double weight = s->scales[i] != 0 ? 1 / (s->scales[i] * s->scales[i]) : 0;
                if (k < 0) {
                    levels[side] += weight;
                    continue;
                }
                squares[side] += weight * pow(weyl_row(s->factors, i)[k], 2);
                variances[side] += weight * weyl_row(s->variances, i)[k];
            }
        }
        loss += variances[0] * (squares[1] + variances[1]) + squares[0] * variances[1];
    }
    return loss + m->held_excess * m->noise * levels[0] * levels[1];
}
