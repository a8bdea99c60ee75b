// One pass that pulls every entry towards its prediction.
#include <string.h>

#include "denoise/robust/predict.h"
#include "linalg/basis.h"

enum { BLOCK_ENTRIES = 1 << 13, FEWEST_ROWS = 8 }; // Three blocks stay in the second cache.

typedef struct {
    weyl_cleaning *w;
    weyl_matrix old;
    bool serial[2];
    weyl_prediction *rooms;
    double *logs; ///< The columns' sums, for each part.
    int64_t *spent_cols, spent_count;
} sweeping;

static void keep_unless_gross(const weyl_cleaning *w, int64_t i, int64_t j, weyl_pulled_row *row) {
    if (row->kinds[j] == WEYL_GAP)
        return;
    // The guess follows what stood there before, so it may have drifted.
    const double distance = fmin(fabs(row->y[j] - row->guess[j]), fabs(row->y[j] - w->medians[j]));
    const bool far = row->kinds[j] == WEYL_FAR && distance > weyl_followed_reach(w, i, j);
    row->far_count += far - (row->kinds[j] == WEYL_FAR);
    row->kinds[j] = far ? WEYL_FAR : WEYL_NEAR;
    row->pseudo[j] = far ? row->guess[j] : row->y[j];
}

static void pull_row(const sweeping *s, int part, int64_t first, int64_t at) {
    const weyl_cleaning *w = s->w;
    const weyl_prediction *room = s->rooms + part;
    const weyl_cleaned_side *rows = w->sides + WEYL_ROWS;
    const weyl_cleaned_side *cols = w->sides + WEYL_COLS;
    const int64_t i = first + at;
    double *guess = weyl_row(room->fit, at + 1);
    for (int side = 0; side < 2; side++)
        for (int64_t j = 0; s->serial[side] && j < cols->length; j++)
            guess[j] += w->sides[side].serial * weyl_neighbours(w, room, side, first, at, j);
    weyl_pulled_row row = {.y = weyl_row(room->y, at),
                           .guess = guess,
                           .levels = cols->levels,
                           .inverse_levels = cols->inverses,
                           .level = w->level * rows->levels[i],
                           .far = w->far,
                           .pseudo = weyl_row(w->pseudo, i),
                           .kinds = weyl_kinds_of(w, i),
                           .logs = s->logs + part * w->pseudo.row_stride};
    weyl_tables(w->job)->pull.pull(&w->score, &row, cols->length);
    const bool spent = rows->leverages[i] > WEYL_SPENT_LEVERAGE;
    for (int64_t t = 0; t < (spent ? cols->length : s->spent_count); t++)
        keep_unless_gross(w, i, spent ? t : s->spent_cols[t], &row);
    rows->logs[i] = row.log_sum;
    w->far_counts[i] = row.far_count;
}

static void sweep_part(void *context, int part, int parts) {
    const sweeping *s = context;
    const int64_t height = s->rooms[part].y.rows;
    const int64_t end = weyl_split(s->old.rows, 1, part + 1, parts);
    for (int64_t first = weyl_split(s->old.rows, 1, part, parts);
         first < end && weyl_proceed(s->w->job, NAN); first += height) {
        const int64_t count = weyl_min(height, end - first);
        weyl_predict_rows(s->w, s->old, first, count, s->serial, s->rooms + part);
        for (int64_t at = 0; at < count; at++)
            pull_row(s, part, first, at);
    }
}

weyl_status weyl_sweep(weyl_cleaning *w) {
    WEYL_SCRATCH(scratch);
    weyl_job *job = w->job;
    const weyl_cleaned_side *cols = w->sides + WEYL_COLS;
    const int64_t m = w->y.rows;
    const int64_t n = w->y.cols;
    const int parts = weyl_parts(job, (double)m * (double)n * (double)(2 * w->rank + 64));
    sweeping s = {.w = w, .old = w->pseudo, .serial = {w->sides[0].serial != 0, cols->serial != 0}};
    if (s.serial[WEYL_ROWS]) {
        if (!w->previous.data)
            WEYL_TRY(weyl_alloc_lines(&w->memory, WEYL_FLOAT64, m, n, &w->previous, job->error));
        w->pseudo = w->previous;
        w->previous = s.old;
    }
    WEYL_ALLOC(s.rooms, &scratch, parts, 1, job->error);
    for (int part = 0; part < parts; part++)
        WEYL_TRY(weyl_alloc_prediction(w, weyl_min(weyl_max(BLOCK_ENTRIES / n, FEWEST_ROWS), m),
                                       &scratch, s.rooms + part));
    WEYL_ALLOC_ZEROS(s.logs, &scratch, parts, w->pseudo.row_stride, job->error);
    WEYL_ALLOC(s.spent_cols, &scratch, n, 1, job->error);
    for (int64_t j = 0; j < n; j++)
        if (cols->leverages[j] > WEYL_SPENT_LEVERAGE)
            s.spent_cols[s.spent_count++] = j;
    job->pass_count++;
    weyl_parallel(job, parts, sweep_part, &s);
    WEYL_TRY(weyl_poll(job, NAN));
    memset(cols->logs, 0, (size_t)n * sizeof *cols->logs);
    for (int part = 0; part < parts; part++)
        for (int64_t j = 0; j < n; j++)
            cols->logs[j] += s.logs[part * w->pseudo.row_stride + j];
    w->far_count = 0;
    for (int64_t i = 0; i < m; i++)
        w->far_count += w->far_counts[i];
    return WEYL_OK;
}
