#include "linalg/panel.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_adjusted(const weyl_adjust *adjust) {
    return adjust->scale != 0 || adjust->row_shift || adjust->col_shift || adjust->row_scale ||
           adjust->col_scale;
}

static const double *from(const double *array, int64_t first) {
    return array ? array + first : NULL;
}

/// Adjusts `block`, which lies at (row, col) in `a`, into `out`.
static void read_block(const weyl_kernels *kernels, const weyl_operator *a, int64_t row,
                       int64_t col, weyl_matrix block, weyl_matrix out) {
    weyl_adjust adjust = {a->adjust.scale, from(a->adjust.row_shift, row),
                          from(a->adjust.col_shift, col), from(a->adjust.row_scale, row),
                          from(a->adjust.col_scale, col)};
    if (out.col_stride != 1) {
        block = weyl_transposed(block);
        out = weyl_transposed(out);
        adjust = weyl_adjust_transposed(adjust);
    }
    kernels->pack(out.data, out.row_stride, &block, is_adjusted(&adjust) ? &adjust : NULL);
}

static void read_with(const weyl_kernels *kernels, const weyl_operator *a, int64_t row, int64_t col,
                      weyl_matrix out) {
    const int64_t own = weyl_max(weyl_min(a->data.cols - col, out.cols), 0);
    if (own > 0)
        read_block(kernels, a, row, col, weyl_block_of(a->data, row, col, out.rows, own),
                   weyl_block_of(out, 0, 0, out.rows, own));
    if (own < out.cols)
        read_block(
            kernels, a, row, col + own,
            weyl_block_of(a->beside, row, col + own - a->data.cols, out.rows, out.cols - own),
            weyl_block_of(out, 0, own, out.rows, out.cols - own));
}

void weyl_dense_read(const weyl_operator *a, const weyl_job *job, int64_t row, int64_t col,
                     const weyl_matrix *out) {
    read_with(weyl_kernels_for(job, out->type), a, row, col, *out);
}

bool weyl_stored_by_rows(const weyl_matrix *data) {
    return llabs(data->col_stride) <= llabs(data->row_stride);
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
        if (copied) {
            p->copy = weyl_take(scratch, by_rows ? height : a->cols,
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

static weyl_prefetch prefetch_of(const weyl_panels *p, int64_t first) {
    const weyl_matrix data = p->by_rows ? p->a->data : weyl_transposed(p->a->data);
    const intptr_t size = (intptr_t)weyl_type_size(data.type);
    const uintptr_t start =
        (uintptr_t)data.data + (uintptr_t)(first * p->a->data.row_stride * size);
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
    const weyl_matrix data = weyl_block_of(a->data, p->first, 0, rows, a->cols);
    p->stored = p->by_rows ? data : weyl_transposed(data);
    p->ahead = prefetch_of(p, p->first + rows);
    if (p->copy) {
        p->stored = (weyl_matrix){
            p->copy, a->type, p->stored.rows, p->stored.cols, weyl_padded(p->stored.cols, a->type),
            1};
        read_with(p->kernels, a, p->first, 0, p->by_rows ? p->stored : weyl_transposed(p->stored));
    }
    if (a->deflated.rows > 0)
        deflate(p);
    return true;
}
