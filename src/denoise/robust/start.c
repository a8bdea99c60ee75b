// The first levels and pseudo-data, from medians.
#include <string.h>

#include "base/random.h"
#include "base/select.h"
#include "denoise/fit/inspect.h"
#include "denoise/robust/cleaning.h"
#include "linalg/basis.h"

enum {
    // A level from this many entries is good to a fifth, which the sweeps improve on.
    SAMPLED_ROWS = 63,
    SAMPLED_COLS = 31,
    BLOCK_ROWS = 16,
    FEW_COMPONENTS = 7,    // A quarter of a short side would be too few for most signals.
    MOST_COMPONENTS = 128, // Chosen to limit the time spent on data with no floor of noise.
};

// The first fit sees entries up to sqrt(m) + sqrt(n) levels, within these limits: enough for a
// block to stand out, and too little for one entry to bend the components. Empirical.
static const double LEAST_CLIP = 8, MOST_CLIP = 64;
// Of the typical level: the level of a line whose entries are mostly equal.
static const double LEAST_SPAN = 1e-3;

void weyl_read_observed(const weyl_cleaning *w, int64_t first, weyl_matrix rows) {
    const weyl_line_set *cols = w->sides[WEYL_COLS].set;
    (void)weyl_read(w->job, &w->y, first, 0, rows); // From memory.
    for (int64_t i = 0; i < rows.rows; i++) {
        double *y = weyl_row(rows, i);
        const bool live = weyl_is_live(w->sides[WEYL_ROWS].set, first + i);
        for (int64_t j = live ? rows.cols : 0; j < rows.row_stride; j++)
            y[j] = NAN;
        for (int64_t j = 0; cols->source && j < rows.cols; j++)
            y[j] = weyl_is_live(cols, j) ? y[j] : NAN;
    }
}

/// Collects up to `most` observed entries of a line, one from each of as many stretches.
static int64_t sample_line(const weyl_cleaning *w, int side, int64_t line, int64_t most,
                           double *values) {
    const weyl_cleaned_side *across = w->sides + !side;
    const int64_t stretches =
        weyl_is_live(w->sides[side].set, line) ? weyl_min(most, across->length) : 0;
    const double stretch = (double)across->length / (double)weyl_max(stretches, 1);
    int64_t count = 0;
    for (int64_t t = 0; t < stretches; t++) {
        const int64_t first = (int64_t)((double)t * stretch);
        const int64_t length =
            weyl_min((int64_t)((double)(t + 1) * stretch), across->length) - first;
        // At random within the stretch, as the data may have its period.
        const int64_t start = (int64_t)(weyl_random_uniform(0, (uint64_t)t) * (double)length);
        for (int64_t step = start; step < start + length; step++) {
            const int64_t at = first + (step < length ? step : step - length);
            const double value =
                side == WEYL_COLS ? weyl_get(&w->y.data, at, line) : weyl_get(&w->y.data, line, at);
            if (isnan(value) || !weyl_is_live(across->set, at))
                continue;
            values[count++] =
                side == WEYL_COLS ? value : (value - w->medians[at]) * across->inverses[at];
            break;
        }
    }
    return count;
}

/// Leaves `*typical` 0 if most lines have no spread.
static weyl_status measure_spans(weyl_cleaning *w, int side, double *typical) {
    WEYL_SCRATCH(scratch);
    weyl_cleaned_side *s = w->sides + side;
    const int64_t most = side == WEYL_COLS ? SAMPLED_ROWS : SAMPLED_COLS;
    double *live = NULL;
    int64_t live_count = 0;
    WEYL_ALLOC(live, &scratch, s->length, 1, w->job->error);
    for (int64_t line = 0; line < s->length; line++) {
        double values[SAMPLED_ROWS];
        const int64_t count = sample_line(w, side, line, most, values);
        if (side == WEYL_COLS)
            w->medians[line] = weyl_quantile(values, count, 0.5);
        for (int64_t t = 0; t < count; t++)
            values[t] = fabs(values[t] - (side == WEYL_COLS ? w->medians[line] : 0));
        s->logs[line] = weyl_quantile(values, count, 0.5) / WEYL_MEDIAN_SIZE;
        s->observed[line] = (double)count;
        if (count > 0)
            live[live_count++] = s->logs[line];
    }
    *typical = weyl_quantile(live, live_count, 0.5);
    if (!isnormal(*typical)) {
        *typical = 0;
        return WEYL_OK;
    }
    for (int64_t line = 0; line < s->length; line++)
        s->logs[line] = log(fmin(fmax(s->logs[line] / *typical, LEAST_SPAN), 0x1p200));
    double change = 0;
    WEYL_TRY(weyl_pool_levels(w->job, s->logs, WEYL_MEDIAN_LOG_VARIANCE, s, &change));
    memcpy(s->spans, s->levels, (size_t)s->length * sizeof *s->spans);
    return WEYL_OK;
}

typedef struct {
    weyl_cleaning *w;
    weyl_matrix blocks, gaps; ///< For each part: rows of data, and the columns' numbers of gaps.
} clipping;

static void clip_part(void *context, int part, int parts) {
    const clipping *c = context;
    const weyl_cleaning *w = c->w;
    const int64_t n = w->y.cols;
    const double clip =
        fmin(fmax(sqrt((double)w->y.rows) + sqrt((double)n), LEAST_CLIP), MOST_CLIP);
    const double *medians = w->medians;
    const double *spans = w->sides[WEYL_COLS].spans;
    const int64_t end = weyl_split(w->y.rows, 1, part + 1, parts);
    for (int64_t top = weyl_split(w->y.rows, 1, part, parts); top < end; top += BLOCK_ROWS) {
        const weyl_matrix block =
            weyl_rows_of(c->blocks, (int64_t)part * BLOCK_ROWS, weyl_min(BLOCK_ROWS, end - top));
        weyl_read_observed(w, top, block);
        for (int64_t i = top; i < top + block.rows; i++) {
            const double reach = clip * w->span * w->sides[WEYL_ROWS].spans[i];
            const double *y = weyl_row(block, i - top);
            double *out = weyl_row(w->pseudo, i);
            int64_t gaps = 0;
            for (int64_t j = 0; j < n; j++) {
                const double change = y[j] - medians[j];
                if (fabs(change) <= reach * spans[j]) {
                    out[j] = y[j];
                } else if (isnan(change)) {
                    out[j] = medians[j];
                    weyl_row(c->gaps, part)[j]++;
                    gaps++;
                } else {
                    out[j] = medians[j] + copysign(reach * spans[j], change);
                }
            }
            memset(out + n, 0, (size_t)(w->pseudo.row_stride - n) * sizeof *out);
            w->sides[WEYL_ROWS].observed[i] = (double)(n - gaps);
        }
    }
}

static weyl_status clip_data(weyl_cleaning *w) {
    WEYL_SCRATCH(scratch);
    weyl_job *job = w->job;
    const int64_t m = w->y.rows;
    const int64_t n = w->y.cols;
    const int parts = weyl_parts(job, 16 * (double)m * (double)n);
    clipping c = {.w = w};
    WEYL_TRY(weyl_alloc_lines(&w->memory, WEYL_FLOAT64, m, n, &w->pseudo, job->error));
    WEYL_ALLOC(w->kinds, &w->memory, m, w->pseudo.row_stride, job->error);
    WEYL_ALLOC(w->far_counts, &w->memory, m, 1, job->error);
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, (int64_t)parts * BLOCK_ROWS, n, &c.blocks,
                              job->error));
    WEYL_TRY(weyl_alloc_blank(job, &scratch, parts, n, &c.gaps));
    job->pass_count++;
    weyl_parallel(job, parts, clip_part, &c);
    for (int64_t j = 0; j < n; j++) {
        w->sides[WEYL_COLS].observed[j] = (double)m;
        for (int part = 0; part < parts; part++)
            w->sides[WEYL_COLS].observed[j] -= weyl_row(c.gaps, part)[j];
    }
    return WEYL_OK;
}

weyl_status weyl_start_cleaning(const weyl_problem *p, weyl_cleaning *w) {
    weyl_job *job = p->job;
    const int64_t size = weyl_min(p->rows.live, p->cols.live);
    w->job = job;
    w->transposed = p->y.rows < p->y.cols;
    w->far = weyl_far_limit((double)p->rows.live * (double)p->cols.live);
    // One more than the signal's rank, as the medians are not in its span.
    w->most_rank =
        weyl_min(weyl_max(size / 4, FEW_COMPONENTS), weyl_min(size / 2, MOST_COMPONENTS)) + 1;
    const weyl_operator y = weyl_operator_unadjusted(p->y);
    WEYL_TRY(weyl_materialize(job, &y, &w->memory, &w->y));
    w->y = weyl_dense(w->transposed ? weyl_transposed(w->y.data) : w->y.data);
    for (int side = 0; side < 2; side++) {
        WEYL_TRY(weyl_alloc_side(job, side == WEYL_ROWS ? w->y.rows : w->y.cols, &w->memory,
                                 w->sides + side));
        w->sides[side].set = weyl_lines_of_side(p, side != w->transposed);
    }
    WEYL_ALLOC(w->medians, &w->memory, w->y.cols, 1, job->error);
    WEYL_TRY(measure_spans(w, WEYL_COLS, &w->span));
    if (w->span > 0)
        WEYL_TRY(measure_spans(w, WEYL_ROWS, &w->span));
    w->level = w->span;
    return w->span > 0 ? clip_data(w) : WEYL_OK;
}
