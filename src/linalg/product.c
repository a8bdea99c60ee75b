#include "linalg/product.h"

#include <math.h>
#include <stdlib.h>

enum { BLOCK_ROWS = 96, BLOCK_DEPTH = 256, BLOCK_BYTES = 512 << 10, COPY_TILE = 64 };

typedef struct {
    weyl_matrix a, b, out; ///< Blocks in the kernels' type; `out` only if it cannot be direct.
} part_room;

typedef struct {
    weyl_job *job;
    const weyl_kernels *kernels;
    weyl_matrix out, a, b;
    const weyl_matrix *start;
    part_room *rooms;
    int64_t depth, width;
} product;

static bool runs_down_columns(weyl_matrix a) {
    return llabs(a.row_stride) < llabs(a.col_stride);
}

void weyl_copy(const weyl_job *job, weyl_matrix to, weyl_matrix from) {
    if (runs_down_columns(to)) {
        to = weyl_transposed(to);
        from = weyl_transposed(from);
    }
    if (to.col_stride != 1) {
        for (int64_t i = 0; i < to.rows; i++)
            for (int64_t j = 0; j < to.cols; j++)
                weyl_set(&to, i, j, weyl_get(&from, i, j));
        return;
    }
    const int64_t tile = runs_down_columns(from) ? COPY_TILE : to.cols;
    for (int64_t col = 0; col < to.cols && to.rows > 0; col += tile) {
        const weyl_matrix block =
            weyl_block_of(from, 0, col, to.rows, weyl_min(tile, to.cols - col));
        weyl_kernels_for(job, to.type)
            ->pack(weyl_address(&to, 0, col), to.row_stride, &block, NULL);
    }
}

static weyl_matrix packed(const product *p, weyl_matrix room, weyl_matrix from) {
    room = weyl_block_of(room, 0, 0, from.rows, from.cols);
    weyl_copy(p->job, room, from);
    return room;
}

/// Adds `a b` to the block of the output at (row, col), or to its start if `first`.
static void add_block(const product *p, const part_room *room, weyl_matrix a, weyl_matrix b,
                      int64_t row, int64_t col, bool first) {
    const weyl_matrix out = weyl_block_of(p->out, row, col, a.rows, b.cols);
    const weyl_matrix sum = room->out.data ? weyl_block_of(room->out, 0, 0, a.rows, b.cols) : out;
    const bool add = !first || p->start;
    const weyl_matrix start =
        first && p->start ? weyl_block_of(*p->start, row, col, a.rows, b.cols) : out;
    if (add && start.data != sum.data)
        weyl_copy(p->job, sum, start);
    const weyl_matrix weights = packed(p, room->a, a);
    p->kernels->combine(weyl_lines_of(sum), &weights, weyl_lines_of(b), b.cols, add, NULL);
    if (sum.data != out.data)
        weyl_copy(p->job, out, sum);
}

static void product_part(void *context, int part, int parts) {
    const product *p = context;
    const bool by_rows = p->out.rows >= 16L * parts || p->out.rows >= p->out.cols;
    const int64_t top = by_rows ? weyl_split(p->out.rows, 1, part, parts) : 0;
    const int64_t bottom = by_rows ? weyl_split(p->out.rows, 1, part + 1, parts) : p->out.rows;
    const int64_t left = by_rows ? 0 : weyl_split(p->out.cols, WEYL_MOST_LANES, part, parts);
    const int64_t right =
        by_rows ? p->out.cols : weyl_split(p->out.cols, WEYL_MOST_LANES, part + 1, parts);
    for (int64_t col = left; col < right; col += p->width) {
        for (int64_t at = 0; at == 0 || at < p->a.cols; at += p->depth) {
            const int64_t depth = weyl_min(p->depth, p->a.cols - at);
            const weyl_matrix b =
                packed(p, p->rooms[part].b,
                       weyl_block_of(p->b, at, col, depth, weyl_min(p->width, right - col)));
            for (int64_t row = top; row < bottom && weyl_proceed(p->job, NAN); row += BLOCK_ROWS) {
                const int64_t rows = weyl_min(BLOCK_ROWS, bottom - row);
                add_block(p, p->rooms + part, weyl_block_of(p->a, row, at, rows, depth), b, row,
                          col, at == 0);
            }
        }
    }
}

weyl_status weyl_product(weyl_job *job, weyl_type type, weyl_matrix out, weyl_matrix a,
                         weyl_matrix b, const weyl_matrix *start) {
    if (out.rows == 0 || out.cols == 0)
        return WEYL_OK;
    WEYL_SCRATCH(scratch);
    product p = {job, weyl_kernels_for(job, type), out, a, b, start, NULL, 0, 0};
    const weyl_matrix turned_start = weyl_transposed(start ? *start : out);
    if (runs_down_columns(out)) {
        p.out = weyl_transposed(out);
        p.a = weyl_transposed(b);
        p.b = weyl_transposed(a);
        p.start = start ? &turned_start : NULL;
    }
    p.depth = weyl_max(weyl_min(BLOCK_DEPTH, a.cols), 1);
    p.width =
        weyl_min(p.out.cols, BLOCK_BYTES / (p.depth * (int64_t)weyl_type_size(type)) / 64 * 64);
    const int parts =
        weyl_parts(job, 2 * (double)out.rows * (double)out.cols * (double)(a.cols + 4));
    const int64_t rows = weyl_min(BLOCK_ROWS, p.out.rows);
    WEYL_TAKE_ZEROS(p.rooms, &scratch, parts, 1, job->error);
    for (part_room *room = p.rooms; room < p.rooms + parts; room++) {
        const bool turned = runs_down_columns(p.a); // Keep a's layout: the kernel reads either.
        WEYL_TRY(weyl_take_lines(&scratch, type, turned ? p.depth : rows, turned ? rows : p.depth,
                                 &room->a, job->error));
        room->a = turned ? weyl_transposed(room->a) : room->a;
        WEYL_TRY(weyl_take_lines(&scratch, type, p.depth, p.width, &room->b, job->error));
        if (out.type != type || p.out.col_stride != 1)
            WEYL_TRY(weyl_take_lines(&scratch, type, rows, p.width, &room->out, job->error));
    }
    weyl_parallel(job, parts, product_part, &p);
    return weyl_poll(job, NAN);
}
