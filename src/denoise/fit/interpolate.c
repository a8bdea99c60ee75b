// Conjugate gradients on the gaps, with the inverse of the noise's covariance as the matrix.
#include "denoise/fit/interpolate.h"

#include <math.h>
#include <string.h>

#include "linalg/basis.h"
#include "linalg/product.h"

enum { MOST_STEPS = 30 };

static const double ENOUGH = 1e-2; // Of the squared gradient. The next refill carries on from here.

typedef struct {
    const weyl_problem *p;
    const weyl_candidate *c;
    weyl_matrix room;
    double **places; ///< Of each gap in `room`.
    double *levels;  ///< Of each gap's noise, in which it is measured; 0 on a line set aside.
} system_of_gaps;

/// Multiplies `room` by the inverse covariance, and gathers the gaps.
static weyl_status apply_precision(const system_of_gaps *s, double *out) {
    const weyl_noise_covariance *sides = s->c->cov;
    for (int side = 0; side < 2; side++) {
        const weyl_matrix lines = side == WEYL_COLS ? s->room : weyl_transposed(s->room);
        if (weyl_mixes_lines(sides + side)) {
            WEYL_TRY(weyl_apply_covariance(s->p->job, sides + side, WEYL_WHITEN, lines));
            WEYL_TRY(weyl_apply_covariance(s->p->job, sides + side, WEYL_WHITEN_TRANSPOSED, lines));
        }
        for (int64_t i = 0; sides[side].kind == WEYL_COVARIANCE_DIAGONAL && i < lines.rows; i++)
            for (int64_t j = 0; j < lines.cols; j++)
                *(double *)weyl_address(&lines, i, j) *= pow(sides[side].scales[j], 2);
    }
    for (int64_t gap = 0; gap < s->c->input->mask.count; gap++)
        out[gap] = *s->places[gap] * s->levels[gap];
    return WEYL_OK;
}

static double level_of(const weyl_noise_covariance *side, int64_t line) {
    return !weyl_uses_line(side, line) ? 0 : side->levels ? side->levels[line] : 1;
}

/// Leaves the residual in `room`.
static weyl_status set_up(system_of_gaps *s, weyl_matrix left, weyl_matrix right,
                          weyl_scratch *keep) {
    const weyl_problem *p = s->p;
    const weyl_mask *gaps = &s->c->input->mask;
    weyl_matrix negated;
    WEYL_TRY(weyl_read_centred(p, s->c, keep, &s->room));
    WEYL_TRY(weyl_alloc_lines(keep, WEYL_FLOAT64, right.rows, right.cols, &negated, p->job->error));
    weyl_copy(p->job, negated, right);
    for (int64_t k = 0; k < right.rows; k++)
        weyl_scale(weyl_row(negated, k), right.cols, -1);
    WEYL_TRY(weyl_product(p->job, WEYL_FLOAT64, s->room, weyl_transposed(left), negated, &s->room));
    WEYL_ALLOC(s->places, keep, gaps->count, 1, p->job->error);
    WEYL_ALLOC(s->levels, keep, gaps->count, 1, p->job->error);
    for (int64_t i = 0; i < p->y.rows; i++) {
        for (int64_t gap = gaps->starts[i]; gap < gaps->starts[i + 1]; gap++) {
            s->places[gap] = weyl_address(&s->room, i, gaps->cols[gap]);
            s->levels[gap] = level_of(s->c->cov + WEYL_ROWS, i) *
                             level_of(s->c->cov + WEYL_COLS, gaps->cols[gap]);
        }
    }
    return WEYL_OK;
}

weyl_status weyl_interpolate_gaps(const weyl_problem *p, const weyl_candidate *c, weyl_matrix left,
                                  weyl_matrix right, double *step) {
    WEYL_SCRATCH(scratch);
    const int64_t count = c->input->mask.count;
    system_of_gaps s = {.p = p, .c = c};
    WEYL_TRY(set_up(&s, left, right, &scratch));
    double *gradient = NULL;
    WEYL_ALLOC_ZEROS(gradient, &scratch, 4, count, p->job->error);
    double *direction = gradient + count;
    double *image = direction + count;
    double *excess = image + count;
    WEYL_TRY(apply_precision(&s, gradient));
    const double first = weyl_dot(gradient, gradient, count);
    double square = first;
    double previous = INFINITY;
    *step = 0;
    for (int round = 0; round < MOST_STEPS && square > ENOUGH * first; round++) {
        memset(s.room.data, 0, (size_t)(s.room.rows * s.room.cols) * sizeof(double));
        for (int64_t gap = 0; gap < count; gap++) {
            direction[gap] = gradient[gap] + square / previous * direction[gap];
            *s.places[gap] = direction[gap] * s.levels[gap];
        }
        WEYL_TRY(apply_precision(&s, image));
        const double length = square / weyl_dot(direction, image, count);
        for (int64_t gap = 0; gap < count; gap++) {
            excess[gap] += length * direction[gap];
            gradient[gap] -= length * image[gap];
        }
        *step += length * square;
        previous = square;
        square = weyl_dot(gradient, gradient, count);
    }
    for (int64_t gap = 0; gap < count; gap++)
        c->input->mask.values[gap] -= excess[gap] * s.levels[gap] / p->scale;
    return WEYL_OK;
}
