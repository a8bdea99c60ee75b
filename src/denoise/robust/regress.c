// With the centred rows in Z and P = (Z'Z + ridge)^-1, the precision of row z as estimated from all
// other rows is P + r r' / (1 - h), where r = P z and h is its leverage (Sherman and Morrison). So
// every residual is that of a held-out entry.
#include "denoise/robust/regress.h"

#include <string.h>

#include "base/select.h"
#include "denoise/robust/stepwise.h"
#include "linalg/basis.h"

enum {
    WIDEST = 128,       // Columns that predict each other. The cost of an entry grows with them.
    SAMPLED_ROWS = 512, // They give a column's level to 5%.
    MOST_ROUNDS = 12,
    LINES = 3, // That one row needs, beside the room of its search.
    PANEL_ROWS = 24,
    ROOM = LINES + WIDEST + 2 + 2 * PANEL_ROWS,
};

static const double SETTLED = 0.03;  // The change of the log levels in a round. Empirical.
static const double FIRST_REACH = 4; // Spans. What lies beyond starts as left out. Empirical.
// Of a column's sum of squares. The sweeps subtract terms that are up to its inverse times larger.
static const double LEAST_RIDGE = 1e-9;
static const double FARTHEST = 1e4; // Limits, to which a residual is held so that it cancels.

typedef struct {
    const weyl_cleaning *w;
    weyl_matrix x; ///< The data less the medians, over `span`. An entry that is out is predicted.
    int8_t *kinds;
    float *residuals, *spreads;
    weyl_cleaned_side sides[2]; ///< Only their levels.
    double level;

    int64_t first; ///< Of the columns in `precision`.
    weyl_matrix precision, rooms;
    double means[WIDEST], diagonal[WIDEST];
    int64_t *indices;
} regression;

static double observed(const weyl_cleaning *w, int64_t i, int64_t j) {
    return (weyl_get(&w->y.data, i, j) - w->medians[j]) / w->span;
}

static double level_at(const regression *g, int64_t i, int64_t j) {
    return g->level * g->sides[WEYL_ROWS].levels[i] * g->sides[WEYL_COLS].levels[j];
}

static weyl_status start(const weyl_cleaning *w, weyl_scratch *keep, regression *g) {
    const int64_t m = w->y.rows;
    const int64_t n = w->y.cols;
    *g = (regression){w, .level = w->level * w->marginal / w->span};
    WEYL_TRY(weyl_alloc_lines(keep, WEYL_FLOAT64, m, n, &g->x, w->job->error));
    WEYL_ALLOC(g->kinds, keep, m, n, w->job->error);
    WEYL_ALLOC_ZEROS(g->residuals, keep, 2 * m, n, w->job->error);
    g->spreads = g->residuals + m * n;
    for (int side = 0; side < 2; side++) {
        WEYL_TRY(weyl_alloc_side(w->job, w->sides[side].length, keep, g->sides + side));
        memcpy(g->sides[side].levels, w->sides[side].levels,
               (size_t)w->sides[side].length * sizeof(double));
        for (int64_t i = 0; i < w->sides[side].length; i++)
            g->sides[side].inverses[i] = 1 / w->sides[side].levels[i];
    }
    for (int64_t i = 0; i < m; i++) {
        for (int64_t j = 0; j < n; j++) {
            const int8_t kind = weyl_kinds_of(w, i)[j];
            const double x = kind == WEYL_NEAR
                                 ? observed(w, i, j)
                                 : (weyl_row(w->pseudo, i)[j] - w->medians[j]) / w->span;
            const double reach = FIRST_REACH * fmax(w->sides[WEYL_ROWS].spans[i], 1) *
                                 fmax(w->sides[WEYL_COLS].spans[j], 1);
            weyl_row(g->x, i)[j] = fmin(fmax(x, -reach), reach);
            g->kinds[i * n + j] = (int8_t)(kind == WEYL_NEAR && fabs(x) > reach ? WEYL_FAR : kind);
        }
    }
    return WEYL_OK;
}

/** The ridge is that of a prior under which a column's weights have squares that sum to 1, plus the
 * variance that the predicted entries lack. */
static weyl_status estimate_precision(regression *g) {
    const int64_t n = g->precision.rows;
    weyl_operator a = weyl_dense(weyl_cols_of(g->x, g->first, n));
    double weights[WIDEST];
    for (int64_t j = 0; j < n; j++) {
        g->means[j] = 0;
        weights[j] = (double)n;
    }
    for (int64_t i = 0; i < a.rows; i++) {
        for (int64_t j = 0; j < n; j++) {
            g->means[j] += weyl_row(a.data, i)[j];
            weights[j] += g->kinds[i * g->x.cols + g->first + j] != WEYL_NEAR;
        }
    }
    weyl_scale(g->means, n, 1 / (double)a.rows);
    a.adjust.col_shift = g->means;
    const weyl_matrix gram = weyl_doubles(g->rooms.data, n, n);
    WEYL_TRY(weyl_gram(g->w->job, &a, gram));
    memset(g->precision.data, 0, (size_t)(n * g->precision.row_stride) * sizeof(double));
    for (int64_t j = 0; j < n; j++) {
        const double level = g->level * g->sides[WEYL_COLS].levels[g->first + j];
        double *row = weyl_row(g->precision, j);
        memcpy(row, weyl_row(gram, j), (size_t)(j + 1) * sizeof *row);
        row[j] += fmax(weights[j] * level * level, LEAST_RIDGE * row[j]);
    }
    weyl_tables(g->w->job)->invert_definite(g->precision.data, n, g->precision.row_stride,
                                            g->rooms.data);
    for (int64_t j = 0; j < n; j++)
        g->diagonal[j] = weyl_row(g->precision, j)[j];
    return WEYL_OK;
}

/// `z` is the centred row, and `r` its product with the precision.
static void predict_row(const regression *g, int part, int64_t i, const double *z,
                        const double *r) {
    const int64_t n = g->precision.rows;
    const int64_t at = i * g->x.cols + g->first;
    const weyl_matrix room = weyl_rows_of(g->rooms, (int64_t)part * ROOM, ROOM);
    double *x = weyl_row(g->x, i) + g->first;
    double *limits = weyl_row(room, 0);
    weyl_stepwise_row row = {g->precision,
                             g->diagonal,
                             r,
                             .limits = limits,
                             .kinds = g->kinds + at,
                             .residuals = weyl_row(room, 1),
                             .spreads = weyl_row(room, 2),
                             .room = weyl_rows_of(room, LINES, n + 2),
                             .out = g->indices + (int64_t)part * WIDEST};
    row.weight = 1 / fmax(1 - 1 / (double)g->x.rows - weyl_dot(z, r, n), LEAST_RIDGE);
    double along = 1; // Q z is a multiple of r, plus what putting the data back in z adds.
    memset(row.residuals, 0, (size_t)n * sizeof(double));
    for (int64_t j = 0; j < n; j++) {
        limits[j] = WEYL_SUSPECT_LEVELS * level_at(g, i, g->first + j);
        if (row.kinds[j] != WEYL_FAR)
            continue;
        const double most = FARTHEST * limits[j];
        const double change = fmin(fmax(observed(g->w, i, g->first + j) - x[j], -most), most);
        for (int64_t l = 0; l < n; l++)
            row.residuals[l] += change * weyl_row(g->precision, j)[l];
        along += change * r[j];
        x[j] += change;
    }
    for (int64_t j = 0; j < n; j++)
        row.residuals[j] += along * row.weight * r[j];
    weyl_select_stepwise(&row);
    for (int64_t j = 0; j < n; j++) {
        x[j] -= row.kinds[j] == WEYL_NEAR ? 0 : row.residuals[j];
        g->residuals[at + j] = (float)row.residuals[j];
        g->spreads[at + j] = (float)row.spreads[j];
    }
}

static void predict_part(void *context, int part, int parts) {
    const regression *g = context;
    const int64_t end = weyl_split(g->x.rows, 1, part + 1, parts);
    const weyl_kernels *kernels = weyl_kernels_for(g->w->job, WEYL_FLOAT64);
    const int64_t n = g->precision.rows;
    const int64_t last = (int64_t)(part + 1) * ROOM - PANEL_ROWS;
    for (int64_t top = weyl_split(g->x.rows, 1, part, parts);
         top < end && weyl_proceed(g->w->job, NAN); top += PANEL_ROWS) {
        const weyl_matrix x =
            weyl_block_of(g->x, top, g->first, weyl_min(PANEL_ROWS, end - top), n);
        const weyl_matrix z = weyl_block_of(g->rooms, last - PANEL_ROWS, 0, x.rows, n);
        const weyl_matrix r = weyl_block_of(g->rooms, last, 0, x.rows, n);
        kernels->pack(z.data, z.row_stride, &x, &(weyl_adjust){.col_shift = g->means});
        kernels->combine(weyl_lines_of(r), &z, weyl_lines_of(g->precision), n, false, NULL);
        for (int64_t t = 0; t < x.rows; t++)
            if (g->w->sides[WEYL_ROWS].observed[top + t] > 0)
                predict_row(g, part, top + t, weyl_row(z, t), weyl_row(r, t));
    }
}

static weyl_status predict(regression *g) {
    WEYL_SCRATCH(scratch);
    weyl_job *job = g->w->job;
    const int64_t n = g->x.cols;
    const int blocks = (int)((n + WIDEST - 1) / WIDEST);
    const int parts = weyl_parts(job, 8 * (double)g->x.rows * pow((double)n / blocks, 2));
    WEYL_TRY(weyl_alloc_blank(job, &scratch, (int64_t)parts * ROOM, WIDEST, &g->rooms));
    WEYL_ALLOC(g->indices, &scratch, parts, WIDEST, job->error);
    for (int block = 0; block < blocks; block++) {
        WEYL_SCRATCH(own);
        g->first = weyl_split(n, 1, block, blocks);
        const int64_t width = weyl_split(n, 1, block + 1, blocks) - g->first;
        WEYL_TRY(weyl_alloc_lines(&own, WEYL_FLOAT64, width, width, &g->precision, job->error));
        WEYL_TRY(estimate_precision(g));
        weyl_parallel(job, parts, predict_part, g);
        WEYL_TRY(weyl_poll(job, NAN));
    }
    return WEYL_OK;
}

typedef struct {
    const regression *g;
    int side;
    int64_t count, sampled[SAMPLED_ROWS]; ///< The lines across whose entries are used.
    double *medians;
} line_medians;

static void medians_part(void *context, int part, int parts) {
    const line_medians *m = context;
    const regression *g = m->g;
    const weyl_cleaned_side *s = g->sides + m->side;
    const double *inverses = g->sides[!m->side].inverses;
    const int64_t steps[2] = {g->x.cols, 1};
    const int64_t end = weyl_split(s->length, 1, part + 1, parts);
    for (int64_t line = weyl_split(s->length, 1, part, parts); line < end; line++) {
        double sizes[SAMPLED_ROWS];
        int64_t count = 0;
        for (int64_t t = 0; t < m->count; t++) {
            const int64_t at = line * steps[m->side] + m->sampled[t] * steps[!m->side];
            sizes[count] = fabsf(g->residuals[at] / g->spreads[at]) * inverses[m->sampled[t]];
            count += g->kinds[at] != WEYL_GAP && isfinite(sizes[count]);
        }
        m->medians[line] = fmax(weyl_quantile(sizes, count, 0.5) / WEYL_MEDIAN_SIZE, LEAST_RIDGE);
        s->observed[line] = (double)count;
        s->logs[line] = log(m->medians[line]);
    }
}

/// Sets the levels of one side from medians, given those of the other.
static weyl_status measure_levels(regression *g, int side, double *change) {
    WEYL_SCRATCH(scratch);
    weyl_cleaned_side *s = g->sides + side;
    const int64_t across = g->sides[!side].length;
    line_medians m = {g, side, .count = weyl_min(across, SAMPLED_ROWS)};
    WEYL_ALLOC(m.medians, &scratch, s->length, 1, g->w->job->error);
    for (int64_t t = 0; t < m.count; t++)
        m.sampled[t] = t * across / m.count;
    weyl_parallel(g->w->job, weyl_parts(g->w->job, 100 * (double)(s->length * m.count)),
                  medians_part, &m);
    double *levels = m.medians;
    int64_t live = 0;
    for (int64_t line = 0; line < s->length; line++)
        if (s->observed[line] > 0)
            levels[live++] = m.medians[line];
    const double level = fmax(weyl_quantile(levels, live, 0.5), LEAST_RIDGE);
    double moved = 0;
    WEYL_TRY(weyl_pool_levels(g->w->job, s->logs, WEYL_MEDIAN_LOG_VARIANCE, s, &moved));
    *change = fmax(*change, side == WEYL_COLS ? hypot(moved, log(level / g->level)) : 0);
    g->level = side == WEYL_COLS ? level : g->level;
    return WEYL_OK;
}

static double residuals_beside(const regression *g, const float *above, int64_t i, int64_t j) {
    const int64_t n = g->x.cols;
    const int64_t at = i * n + j;
    return (i > 0 && g->kinds[at - n] == WEYL_NEAR ? above[j] : 0) +
           (i + 1 < g->x.rows && g->kinds[at + n] == WEYL_NEAR ? g->residuals[at + n] : 0);
}

/// Regresses the residuals on those in the rows before and after, which helps if rows have an
/// order.
static weyl_status use_neighbours(regression *g) {
    WEYL_SCRATCH(scratch);
    const int64_t n = g->x.cols;
    float *above = NULL;
    double product = 0, square = 0;
    WEYL_ALLOC_ZEROS(above, &scratch, n, 1, g->w->job->error);
    for (int64_t i = 1; i < g->x.rows; i++) {
        for (int64_t j = 0; j < n; j++) {
            if (g->kinds[i * n + j] != WEYL_NEAR)
                continue;
            const double inverse = g->sides[WEYL_COLS].inverses[j];
            const double beside = residuals_beside(g, g->residuals + (i - 1) * n, i, j) * inverse;
            product += beside * g->residuals[i * n + j] * inverse;
            square += beside * beside;
        }
    }
    for (int64_t i = 0; square > 0 && i < g->x.rows; i++) {
        for (int64_t j = 0; j < n; j++) {
            const double change = product / square * residuals_beside(g, above, i, j);
            above[j] = g->residuals[i * n + j];
            g->residuals[i * n + j] -= (float)change;
            weyl_row(g->x, i)[j] += change;
        }
    }
    return WEYL_OK;
}

static weyl_status list_suspects(const regression *g, weyl_scratch *keep, weyl_suspects *s) {
    const int64_t n = g->x.cols;
    double near = 0;
    *s = (weyl_suspects){.level = g->level * weyl_mean_level(g->sides)};
    for (int64_t at = 0; at < g->x.rows * n; at++) {
        s->count += g->kinds[at] == WEYL_FAR;
        near += g->kinds[at] == WEYL_NEAR;
        s->square += g->kinds[at] == WEYL_NEAR ? pow(g->residuals[at], 2) : 0;
    }
    s->square /= fmax(near, 1);
    WEYL_ALLOC(s->list, keep, s->count, 1, g->w->job->error);
    weyl_suspect *next = s->list;
    for (int64_t i = 0; i < g->x.rows; i++) {
        for (int64_t j = 0; j < n; j++) {
            const double x = weyl_row(g->x, i)[j];
            if (g->kinds[i * n + j] == WEYL_FAR)
                *next++ = (weyl_suspect){
                    {i, j}, x, observed(g->w, i, j) - x, level_at(g, i, j) * g->spreads[i * n + j]};
        }
    }
    return WEYL_OK;
}

weyl_status weyl_find_suspects(const weyl_cleaning *w, weyl_scratch *keep,
                               weyl_suspects *suspects) {
    WEYL_SCRATCH(scratch);
    regression g;
    WEYL_TRY(start(w, &scratch, &g));
    for (int round = 1, last = false; !last; round++) {
        double change = 0;
        WEYL_TRY(predict(&g));
        WEYL_TRY(measure_levels(&g, WEYL_COLS, &change));
        last = round == MOST_ROUNDS || (round > 2 && change < SETTLED);
        if (last) {
            WEYL_TRY(use_neighbours(&g));
            WEYL_TRY(measure_levels(&g, WEYL_COLS, &change));
        }
        WEYL_TRY(measure_levels(&g, WEYL_ROWS, &change));
    }
    return list_suspects(&g, keep, suspects);
}
