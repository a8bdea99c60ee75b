// Leaving an entry out sweeps Q on it (Goodnight 1979). Only the swept rows and the diagonal are
// kept, so a step costs the row's length times the number that are out.
#include "denoise/robust/stepwise.h"

#include <string.h>

#include "linalg/basis.h"

typedef struct {
    const weyl_stepwise_row *row;
    int64_t length, count;
    double *diagonal, *pivot;
    double *limits; ///< The row's, squared and times the diagonal of `precision`.
} search;

static void subtract(double *restrict x, double factor, const double *restrict y, int64_t length) {
    for (int64_t l = 0; l < length; l++)
        x[l] -= factor * y[l];
}

/// Sweeps on entry j, whose row is in `pivot`: forward if `sign` is 1, and back if it is -1.
static void sweep(search *s, int64_t j, double sign) {
    double *g = s->row->residuals;
    const double inverse = 1 / s->diagonal[j];
    const double own = g[j] * inverse;
    for (int64_t t = 0; t < s->count; t++) {
        double *swept = weyl_row(s->row->room, t);
        const double factor = swept[j] * inverse;
        subtract(swept, factor, s->pivot, s->length);
        swept[j] = sign * factor;
    }
    subtract(g, own, s->pivot, s->length);
    for (int64_t l = 0; l < s->length; l++)
        s->diagonal[l] -= s->pivot[l] * s->pivot[l] * inverse;
    g[j] = sign * own;
    s->diagonal[j] = -inverse;
}

static void leave_out(search *s, int64_t j) {
    const weyl_stepwise_row *r = s->row;
    double *q = weyl_row(r->room, s->count);
    memcpy(q, weyl_row(r->precision, j), (size_t)s->length * sizeof *q);
    subtract(q, -r->weight * r->direction[j], r->direction, s->length);
    memcpy(s->pivot, q, (size_t)s->length * sizeof *q);
    for (int64_t t = 0; t < s->count; t++)
        subtract(s->pivot, q[r->out[t]], weyl_row(r->room, t), s->length);
    for (int64_t t = 0; t < s->count; t++)
        s->pivot[r->out[t]] = weyl_row(r->room, t)[j];
    sweep(s, j, 1);
    for (int64_t l = 0; l < s->length; l++)
        q[l] = -s->pivot[l] * s->diagonal[j];
    q[j] = s->diagonal[j];
    r->out[s->count++] = j;
}

static void bring_back(search *s, int64_t j) {
    const weyl_stepwise_row *r = s->row;
    const size_t bytes = (size_t)s->length * sizeof(double);
    int64_t t = 0;
    while (r->out[t] != j)
        t++;
    memcpy(s->pivot, weyl_row(r->room, t), bytes);
    r->out[t] = r->out[--s->count];
    memmove(weyl_row(r->room, t), weyl_row(r->room, s->count), bytes);
    sweep(s, j, -1);
}

/// The entry that is out with the least reason, or else that which is in with the least; or -1.
static int64_t next_move(const search *s, int64_t far_count, int64_t most) {
    const weyl_stepwise_row *r = s->row;
    double extremes[2] = {1, 1};
    int64_t places[2] = {-1, -1};
    for (int64_t j = 0; j < s->length; j++) {
        const double square = r->residuals[j] * r->residuals[j];
        const double limit = fabs(s->diagonal[j]) * s->limits[j];
        const int kind = (uint8_t)r->kinds[j];
        if (kind == WEYL_NEAR ? square > extremes[kind] * limit
                              : kind == WEYL_FAR && square < extremes[kind] * limit) {
            extremes[kind] = square / limit;
            places[kind] = j;
        }
    }
    return places[WEYL_FAR] >= 0 || far_count >= most ? places[WEYL_FAR] : places[WEYL_NEAR];
}

void weyl_select_stepwise(const weyl_stepwise_row *r) {
    const int64_t n = r->precision.rows;
    search s = {r, n, 0, weyl_row(r->room, n), weyl_row(r->room, n + 1), r->spreads};
    int64_t gaps = 0;
    for (int64_t j = 0; j < n; j++) {
        s.diagonal[j] = r->diagonal[j] + r->weight * r->direction[j] * r->direction[j];
        s.limits[j] = r->limits[j] * r->limits[j] * r->diagonal[j];
    }
    for (int64_t j = 0; j < n; j++) {
        gaps += r->kinds[j] == WEYL_GAP;
        if (r->kinds[j] != WEYL_NEAR)
            leave_out(&s, j);
    }
    // Limits that differ along the row allow cycles, so the steps are counted.
    for (int64_t step = 0, j = 0;
         step < n && (j = next_move(&s, s.count - gaps, (n - gaps) / 2)) >= 0; step++) {
        (r->kinds[j] == WEYL_FAR ? bring_back : leave_out)(&s, j);
        r->kinds[j] = r->kinds[j] == WEYL_FAR ? WEYL_NEAR : WEYL_FAR;
    }
    for (int64_t t = 0; t < s.count; t++) { // So that one loop serves those that are out too.
        s.diagonal[r->out[t]] = -1 / s.diagonal[r->out[t]];
        r->residuals[r->out[t]] *= s.diagonal[r->out[t]];
    }
#pragma omp simd
    for (int64_t j = 0; j < n; j++) {
        const double variance = 1 / s.diagonal[j];
        r->residuals[j] *= variance;
        r->spreads[j] = sqrt(fabs(variance) * r->diagonal[j]);
    }
}
