#include "linalg/panel.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/paging.h"

enum { TILE_BYTES = 64 << 10, LARGEST_STRIP = 64 << 20, LONGEST_RUN = 256 << 10 };

static bool is_adjusted(const weyl_adjust *adjust) {
    return adjust->scale != 0 || adjust->row_shift || adjust->col_shift || adjust->row_scale ||
           adjust->col_scale;
}

/// Adjusts `block`, which lies at (row, col) in `a`, into `out`.
static void read_block(const weyl_kernels *kernels, const weyl_operator *a, int64_t row,
                       int64_t col, weyl_matrix block, weyl_matrix out) {
    weyl_adjust adjust = weyl_adjust_from(a->adjust, row, col);
    if (out.col_stride != 1) {
        block = weyl_transposed(block);
        out = weyl_transposed(out);
        adjust = weyl_adjust_transposed(adjust);
    }
    kernels->pack(out.data, out.row_stride, &block, is_adjusted(&adjust) ? &adjust : NULL);
}

/// The rows of `block`, whose entries are next to each other.
static weyl_runs runs_of(weyl_matrix block) {
    const int64_t size = (int64_t)weyl_type_size(block.type);
    return (weyl_runs){block.data, block.rows, block.cols * size, block.row_stride * size};
}

/// The region of `lines`, if it is paged and one entry of each line would fill much of the memory.
static const weyl_region *scattered(weyl_matrix lines, int threads) {
    const weyl_runs runs = runs_of(lines);
    const int64_t touched = runs.count * weyl_min(runs.stride, WEYL_LARGEST_PAGE);
    return lines.col_stride == 1 && touched > weyl_memory_limit() / 8 / threads
               ? weyl_paged(lines.data)
               : NULL;
}

/// The region of `start`, if it is paged and far from what this thread read last, as in sampling.
static const weyl_region *far_away(const void *start) {
    static _Thread_local uintptr_t last;
    const uintptr_t step = (uintptr_t)start - last;
    last = (uintptr_t)start;
    return step > LONGEST_RUN ? weyl_paged(start) : NULL;
}

/// read_block, but short runs that lie far apart in a paged matrix are copied from its file.
static void read_sparingly(const weyl_kernels *kernels, const weyl_operator *a, int64_t row,
                           int64_t col, weyl_matrix block, weyl_matrix out, int threads) {
    const bool turned = !weyl_stored_by_rows(&block);
    const weyl_matrix lines = turned ? weyl_transposed(block) : block;
    const int64_t run = runs_of(lines).size;
    const weyl_region *region = NULL;
    if (run > 0 && run <= TILE_BYTES && lines.cols < lines.row_stride / 4)
        region = scattered(lines, threads);
    if (!region && run > 0 && run * lines.rows <= TILE_BYTES && lines.col_stride == 1)
        region = far_away(lines.data);
    if (!region) {
        read_block(kernels, a, row, col, block, out);
        return;
    }
    double room[TILE_BYTES / sizeof(double)];
    for (int64_t first = 0; first < lines.rows; first += TILE_BYTES / run) {
        const int64_t count = weyl_min(TILE_BYTES / run, lines.rows - first);
        const weyl_matrix tile = weyl_row_major(room, lines.type, count, lines.cols);
        weyl_copy_runs(region, runs_of(weyl_rows_of(lines, first, count)), room, run);
        if (turned)
            read_block(kernels, a, row, col + first, weyl_transposed(tile),
                       weyl_block_of(out, 0, first, out.rows, count));
        else
            read_block(kernels, a, row + first, col, tile, weyl_rows_of(out, first, count));
    }
}

void weyl_dense_read(const weyl_operator *a, const weyl_job *job, int64_t row, int64_t col,
                     const weyl_matrix *out) {
    const weyl_kernels *kernels = weyl_kernels_for(job, out->type);
    const int threads = (job->parent ? job->parent : job)->run.threads;
    const int64_t own = weyl_max(weyl_min(a->data.cols - col, out->cols), 0);
    if (own > 0)
        read_sparingly(kernels, a, row, col, weyl_block_of(a->data, row, col, out->rows, own),
                       weyl_block_of(*out, 0, 0, out->rows, own), threads);
    if (own < out->cols)
        read_sparingly(
            kernels, a, row, col + own,
            weyl_block_of(a->beside, row, col + own - a->data.cols, out->rows, out->cols - own),
            weyl_block_of(*out, 0, own, out->rows, out->cols - own), threads);
}

bool weyl_stored_by_rows(const weyl_matrix *data) {
    return llabs(data->col_stride) <= llabs(data->row_stride);
}

static weyl_status take_feed(weyl_matrix data, int64_t height, int parts, weyl_scratch *scratch,
                             weyl_feed *feed, weyl_error *error) {
    feed->walk.from_disk = weyl_paged(data.data) && weyl_pages_from_disk();
    if (weyl_stored_by_rows(&data)) {
        feed->walk.region = weyl_paged(data.data);
        return WEYL_OK;
    }
    feed->walk.region = scattered(weyl_transposed(data), parts);
    if (!feed->walk.region)
        return WEYL_OK;
    const int64_t size = (int64_t)weyl_type_size(data.type);
    const int64_t bytes = weyl_min(weyl_memory_limit() / 4 / parts, LARGEST_STRIP);
    const int64_t fitting = weyl_min(weyl_min(bytes / data.cols, LONGEST_RUN) / size, data.rows);
    const int64_t rows = weyl_max(fitting / height, 1) * height;
    const int64_t stride = weyl_padded(rows, data.type);
    void *room = weyl_take_resident(scratch, data.cols, stride, (size_t)size);
    feed->strip = (weyl_matrix){room, data.type, rows, data.cols, 1, stride};
    return room ? WEYL_OK : weyl_no_memory(error);
}

/// The `count` rows of `data` from the current panel's first on, where they are best read.
static weyl_matrix fed(const weyl_panels *p, weyl_feed *feed, weyl_matrix data, int64_t count) {
    if (!feed->strip.data) {
        weyl_walk_to(&feed->walk, weyl_address(&data, p->first, 0));
        return weyl_rows_of(data, p->first, count);
    }
    if (p->first < feed->first || p->first + count > feed->end) {
        feed->first = p->first;
        feed->end = weyl_min(p->first + feed->strip.rows, p->end);
        const int64_t coming = weyl_min(feed->strip.rows, p->end - feed->end);
        weyl_copy_runs(
            feed->walk.region,
            runs_of(weyl_transposed(weyl_rows_of(data, feed->first, feed->end - feed->first))),
            feed->strip.data, runs_of(weyl_transposed(feed->strip)).stride);
        if (feed->walk.from_disk)
            weyl_ask_for_runs(feed->walk.region,
                              runs_of(weyl_transposed(weyl_rows_of(data, feed->end, coming))));
    }
    return weyl_rows_of(feed->strip, p->first - feed->first, count);
}

weyl_status weyl_take_panels(const weyl_operator *a, weyl_job *job, weyl_scratch *scratch,
                             int parts, int64_t height, bool aligned, weyl_panels **panels) {
    const bool by_rows = weyl_stored_by_rows(&a->data);
    const bool copied = aligned || a->type != a->data.type || is_adjusted(&a->adjust) ||
                        a->deflated.rows > 0 || a->beside.cols > 0 ||
                        (by_rows ? a->data.col_stride : a->data.row_stride) != 1;
    height = weyl_min(height, weyl_round_up(a->rows, WEYL_MOST_LANES));
    job->passes++;
    WEYL_TAKE(*panels, scratch, parts, 1, job->error);
    for (int part = 0; part < parts; part++) {
        weyl_panels *p = *panels + part;
        *p = (weyl_panels){.a = a,
                           .kernels = weyl_kernels_for(job, a->type),
                           .by_rows = by_rows,
                           .height = height};
        WEYL_TRY(take_feed(a->data, height, parts, scratch, p->feeds, job->error));
        if (a->beside.cols > 0)
            WEYL_TRY(take_feed(a->beside, height, parts, scratch, p->feeds + 1, job->error));
        if (copied) {
            p->copy = weyl_take_resident(scratch, by_rows ? height : a->cols,
                                         weyl_padded(by_rows ? a->cols : height, a->type),
                                         weyl_type_size(a->type));
            if (!p->copy)
                return weyl_no_memory(job->error);
        }
        if (a->deflated.rows > 0)
            WEYL_TAKE(p->scores, scratch, a->deflated.rows, height, job->error);
    }
    return WEYL_OK;
}

void weyl_start_panels(weyl_panels *panels, int part, int parts) {
    panels->first = weyl_split(panels->a->rows, WEYL_MOST_LANES, part, parts);
    panels->end = weyl_split(panels->a->rows, WEYL_MOST_LANES, part + 1, parts);
    panels->stored = (weyl_matrix){0};
}

static void deflate(const weyl_panels *p) {
    const weyl_matrix v = p->a->deflated;
    const weyl_matrix scores = weyl_doubles(p->scores, v.rows, weyl_panel_rows(p));
    const weyl_lines lines = weyl_lines_of(p->stored);
    const int64_t length = p->stored.cols;
    memset(p->scores, 0, (size_t)(scores.rows * scores.cols) * sizeof *p->scores);
    if (p->by_rows)
        p->kernels->dots(lines, weyl_lines_of(v), length, p->scores, scores.cols, NULL);
    else
        p->kernels->combine(weyl_lines_of(scores), &v, lines, length, false, NULL);
    for (int64_t i = 0; i < scores.rows * scores.cols; i++)
        p->scores[i] = -p->scores[i];
    const weyl_matrix weights = weyl_transposed(p->by_rows ? scores : v);
    p->kernels->combine(lines, &weights, weyl_lines_of(p->by_rows ? v : scores), length, true,
                        NULL);
}

/// Of the rows after `current`.
static weyl_prefetch prefetch_of(const weyl_panels *p, weyl_matrix current) {
    const weyl_matrix data = p->by_rows ? current : weyl_transposed(current);
    const intptr_t size = (intptr_t)weyl_type_size(data.type);
    const uintptr_t start =
        (uintptr_t)data.data + (uintptr_t)(current.rows * current.row_stride * size);
    const int64_t length = p->by_rows ? data.cols : p->height;
    const intptr_t run = length == data.row_stride ? INT32_MAX : length * size;
    return (weyl_prefetch){start, start + (uintptr_t)run, run, data.row_stride * size};
}

bool weyl_next_panel(weyl_panels *p, weyl_job *job) {
    const weyl_operator *a = p->a;
    p->first += weyl_panel_rows(p);
    if (p->first >= p->end || !weyl_proceed(job, NAN))
        return false;
    const int64_t rows = weyl_min(p->height, p->end - p->first);
    const weyl_matrix data = fed(p, p->feeds, a->data, rows);
    p->stored = p->by_rows ? data : weyl_transposed(data);
    p->ahead = prefetch_of(p, data);
    if (p->copy) {
        const int64_t length = p->by_rows ? a->cols : rows;
        p->stored = (weyl_matrix){
            p->copy, a->type, p->by_rows ? rows : a->cols, length, weyl_padded(length, a->type), 1};
        const weyl_matrix out = p->by_rows ? p->stored : weyl_transposed(p->stored);
        read_block(p->kernels, a, p->first, 0, data, weyl_block_of(out, 0, 0, rows, data.cols));
        if (a->beside.cols > 0)
            read_block(p->kernels, a, p->first, data.cols, fed(p, p->feeds + 1, a->beside, rows),
                       weyl_block_of(out, 0, data.cols, rows, a->beside.cols));
    }
    if (a->deflated.rows > 0)
        deflate(p);
    return true;
}
