#include "linalg/cholesky.h"

#include <math.h>

#include "linalg/basis.h"

enum {
    BAND = 24,       // Rows of a triangular factor that are updated together.
    SLICE_COLS = 96, // Threads take slices of a band in turn,
    SLICE_ROWS = 64, // and this many earlier rows at a time, which stay in the cache.
};

typedef struct {
    const weyl_kernels *kernels;
    weyl_matrix target, weights, earlier;
    int64_t from; ///< Where `earlier` starts in its matrix, if that is lower triangular; else -1.
} elimination;

static void eliminate_part(void *context, int part, int parts) {
    const elimination *e = context;
    const int64_t slice = e->target.rows > 1 ? SLICE_COLS : (e->target.cols - 1) / parts + 1;
    for (int64_t first = part * slice; first < e->target.cols; first += parts * slice) {
        const int64_t count = weyl_min(slice, e->target.cols - first);
        for (int64_t row = e->from < 0 ? 0 : weyl_max(first - e->from, 0); row < e->earlier.rows;
             row += SLICE_ROWS) {
            const int64_t rows = weyl_min(SLICE_ROWS, e->earlier.rows - row);
            const weyl_matrix weights = weyl_cols_of(e->weights, row, rows);
            e->kernels->combine(weyl_lines_of(weyl_cols_of(e->target, first, count)), &weights,
                                weyl_lines_of(weyl_block_of(e->earlier, row, first, rows, count)),
                                count, true, NULL);
        }
    }
}

/// Adds rows `from` to `row - 1` of `a` to its `count` rows from `row`, as `factor` weights them.
static void eliminate(weyl_job *job, weyl_matrix factor, weyl_matrix a, bool lower, int64_t from,
                      int64_t row, int64_t count) {
    if (from == row)
        return;
    elimination e = {weyl_kernels_for(job, WEYL_FLOAT64), weyl_rows_of(a, row, count),
                     weyl_block_of(factor, row, from, count, row - from),
                     weyl_rows_of(a, from, row - from), lower ? from : -1};
    weyl_parallel(job, weyl_parts(job, (double)(count * (row - from) * a.cols)), eliminate_part,
                  &e);
}

weyl_status weyl_cholesky(weyl_job *job, weyl_matrix a, double least, int64_t *pivots) {
    *pivots = 0;
    const int64_t n = a.rows;
    for (int64_t j = 0; j < n; j++) {
        const int64_t top = j / BAND * BAND;
        const weyl_matrix rest = weyl_cols_of(a, j, n - j);
        if (j == top) {
            WEYL_TRY(weyl_poll(job, NAN));
            eliminate(job, a, rest, false, 0, j, weyl_min(BAND, n - j));
        }
        eliminate(job, a, rest, false, top, j, 1);
        double *row = weyl_row(a, j);
        if (!(row[j] > 0) && least == 0)
            break;
        weyl_scale(row + j, n - j, row[j] > least ? 1 / sqrt(row[j]) : 0);
        for (int64_t i = j + 1; i < n; i++)
            weyl_row(a, i)[j] = -row[i];
        ++*pivots;
    }
    return WEYL_OK;
}

weyl_status weyl_invert_factor(weyl_job *job, weyl_scratch *keep, weyl_matrix factor,
                               weyl_matrix *inverse) {
    const int64_t n = factor.rows;
    WEYL_TRY(weyl_alloc_blank(job, keep, n, n, inverse));
    for (int64_t j = 0; j < n; j++) {
        const int64_t top = j / BAND * BAND;
        const weyl_matrix filled = weyl_cols_of(*inverse, 0, j);
        if (j == top) {
            WEYL_TRY(weyl_poll(job, NAN));
            eliminate(job, factor, filled, true, 0, j, weyl_min(BAND, n - j));
        }
        eliminate(job, factor, filled, true, top, j, 1);
        weyl_row(*inverse, j)[j] = 1;
        weyl_scale(weyl_row(*inverse, j), j + 1, 1 / weyl_row(factor, j)[j]);
    }
    return WEYL_OK;
}

enum { RUN = 256 }; // Entries of each vector that are worked on at a time, within the cache.

typedef struct {
    const weyl_kernels *kernels;
    weyl_matrix vectors, inverse;
    weyl_matrix rooms; ///< For each part, a Gram matrix or a run of every vector.
} orthonormalizing;

static void each_run(void *context, int part, int parts) {
    const orthonormalizing *o = context;
    const int64_t count = o->vectors.rows;
    const weyl_matrix room = weyl_rows_of(o->rooms, part * count, count);
    const int64_t end = weyl_split(o->vectors.cols, RUN, part + 1, parts);
    for (int64_t at = weyl_split(o->vectors.cols, RUN, part, parts); at < end; at += RUN) {
        const weyl_matrix run = weyl_cols_of(o->vectors, at, weyl_min(RUN, end - at));
        const weyl_lines lines = weyl_lines_of(run);
        if (!o->inverse.data) {
            o->kernels->dots(lines, lines, run.cols, room.data, room.row_stride, NULL);
            continue;
        }
        o->kernels->pack(room.data, room.row_stride, &run, NULL);
        o->kernels->combine(lines, &o->inverse, weyl_lines_of(room), run.cols, false, NULL);
    }
}

weyl_status weyl_cholesky_orthonormalize(weyl_job *job, weyl_matrix vectors) {
    WEYL_SCRATCH(scratch);
    const int64_t count = vectors.rows;
    const int parts = weyl_parts(job, (double)(count * (count + 8)) * (double)vectors.cols);
    orthonormalizing o = {.kernels = weyl_kernels_for(job, WEYL_FLOAT64), .vectors = vectors};
    int64_t pivots = 0;
    WEYL_TRY(weyl_alloc_blank(job, &scratch, parts * count, weyl_max(count, RUN), &o.rooms));
    weyl_parallel(job, parts, each_run, &o);
    for (int64_t i = count; i < o.rooms.rows; i++)
        o.kernels->accumulate(weyl_row(o.rooms, i % count), weyl_row(o.rooms, i), count);
    const weyl_matrix gram = weyl_block_of(o.rooms, 0, 0, count, count);
    WEYL_TRY(weyl_cholesky(job, gram, 0, &pivots));
    if (pivots < count)
        return weyl_orthonormalize(job, vectors, NULL);
    WEYL_TRY(weyl_invert_factor(job, &scratch, gram, &o.inverse));
    weyl_parallel(job, parts, each_run, &o);
    return weyl_poll(job, NAN);
}
