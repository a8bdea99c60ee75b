#include "operator/dense/panel.h"

#include <math.h>
#include <string.h>

#include "base/paging.h"

/// Adjusts `block`, which lies at (row, col) in `a`, into `out`.
static inline void read_block(const weyl_kernels *kernels, const weyl_operator *a, int64_t row,
                              int64_t col, weyl_matrix block, weyl_matrix out) {
    weyl_adjust adjust = weyl_adjust_from(a->adjust, row, col);
    if (out.col_stride != 1) {
        block = weyl_transposed(block);
        out = weyl_transposed(out);
        adjust = weyl_adjust_transposed(adjust);
    }
    kernels->pack(out.data, out.row_stride, &block, weyl_is_adjusted(&adjust) ? &adjust : NULL);
}

/// read_block, but short runs that lie far apart in a paged matrix are copied from its file.
static void read_sparingly(const weyl_kernels *kernels, const weyl_operator *a, int64_t row,
                           int64_t col, weyl_matrix block, weyl_matrix out, int threads) {
    const bool transposed = !weyl_stored_by_rows(&block);
    const weyl_matrix lines = transposed ? weyl_transposed(block) : block;
    const weyl_region *region = weyl_region_for_pread(lines, threads);
    if (!region) {
        read_block(kernels, a, row, col, block, out);
        return;
    }
    const int64_t run = weyl_runs_of(lines).size;
    double room[WEYL_TILE_BYTES / sizeof(double)];
    for (int64_t first = 0; first < lines.rows; first += WEYL_TILE_BYTES / run) {
        const int64_t count = weyl_min(WEYL_TILE_BYTES / run, lines.rows - first);
        const weyl_matrix tile = weyl_row_major(room, lines.type, count, lines.cols);
        weyl_copy_runs(region, weyl_runs_of(weyl_rows_of(lines, first, count)), room, run);
        if (transposed)
            read_block(kernels, a, row, col + first, weyl_transposed(tile),
                       weyl_block_of(out, 0, first, out.rows, count));
        else
            read_block(kernels, a, row + first, col, tile, weyl_rows_of(out, first, count));
    }
}

weyl_status weyl_dense_read(const weyl_operator *a, const weyl_job *job, int64_t row, int64_t col,
                            const weyl_matrix *out) {
    const weyl_kernels *kernels = weyl_kernels_for(job, out->type);
    if (a->beside.cols == 0 && !weyl_paged(a->data.data)) {
        read_block(kernels, a, row, col, weyl_block_of(a->data, row, col, out->rows, out->cols),
                   *out);
        return WEYL_OK;
    }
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
    return WEYL_OK;
}

weyl_status weyl_alloc_panels(const weyl_operator *a, weyl_job *job, weyl_scratch *scratch,
                              int parts, int64_t height, bool aligned, weyl_panels **panels) {
    const bool by_rows = weyl_stored_by_rows(&a->data);
    const bool copied = aligned || a->type != a->data.type || weyl_is_adjusted(&a->adjust) ||
                        a->deflated.rows > 0 || a->beside.cols > 0 ||
                        (by_rows ? a->data.col_stride : a->data.row_stride) != 1;
    height = weyl_min(height, weyl_round_up(a->rows, WEYL_MOST_LANES));
    job->pass_count++;
    WEYL_ALLOC(*panels, scratch, parts, 1, job->error);
    for (int part = 0; part < parts; part++) {
        weyl_panels *p = *panels + part;
        *p = (weyl_panels){.a = a,
                           .kernels = weyl_kernels_for(job, a->type),
                           .by_rows = by_rows,
                           .height = height};
        WEYL_TRY(weyl_alloc_paged_reader(a->data, height, parts, scratch, p->readers, job->error));
        if (a->beside.cols > 0)
            WEYL_TRY(weyl_alloc_paged_reader(a->beside, height, parts, scratch, p->readers + 1,
                                             job->error));
        if (copied && !a->cache.data) {
            p->copy = weyl_alloc_resident(scratch, by_rows ? height : a->cols,
                                          weyl_padded(by_rows ? a->cols : height, a->type),
                                          weyl_type_size(a->type));
            if (!p->copy)
                return weyl_no_memory(job->error);
        }
        if (a->deflated.rows > 0)
            WEYL_ALLOC(p->scores, scratch, a->deflated.rows, height, job->error);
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
    const weyl_matrix data = weyl_paged_rows(p->readers, a->data, p->first, rows, p->end);
    p->stored = p->by_rows ? data : weyl_transposed(data);
    p->ahead = prefetch_of(p, data);
    if (p->copy || a->cache.data) {
        const int64_t length = p->by_rows ? a->cols : rows;
        p->stored = (weyl_matrix){
            p->copy, a->type, p->by_rows ? rows : a->cols, length, weyl_padded(length, a->type), 1};
        if (a->cache.data) {
            const weyl_matrix kept = weyl_rows_of(a->cache, p->first, rows);
            p->stored = p->by_rows ? kept : weyl_transposed(kept);
        }
        const weyl_matrix out = p->by_rows ? p->stored : weyl_transposed(p->stored);
        read_block(p->kernels, a, p->first, 0, data, weyl_block_of(out, 0, 0, rows, data.cols));
        if (a->beside.cols > 0)
            read_block(p->kernels, a, p->first, data.cols,
                       weyl_paged_rows(p->readers + 1, a->beside, p->first, rows, p->end),
                       weyl_block_of(out, 0, data.cols, rows, a->beside.cols));
    }
    if (a->deflated.rows > 0)
        deflate(p);
    return true;
}
