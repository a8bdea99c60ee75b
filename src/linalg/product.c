#include "linalg/product.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_ROWS = 96,
    BLOCK_DEPTH = 256,
    BLOCK_BYTES = 512 << 10,
    STRIPS_BYTES = 2 << 20, // Strips are read in order, so they need not fit the second cache.
    COPY_TILE = 64,
    DEEP = 96, // Over fewer terms, writing the output takes longer than reading the factors.
};

typedef struct {
    int64_t first, end;
} range;

typedef struct {
    weyl_matrix a, b, out; ///< Blocks in the kernels' type, for those not used in place.
    range *used;           ///< For each strip of `b`, the rows that count.
} part_room;

typedef struct {
    weyl_job *job;
    const weyl_kernels *kernels;
    weyl_matrix out, a, b;
    const weyl_matrix *start;
    part_room *rooms;
    int64_t depth, width;
    /// Blocks of `b` are cut into strips of this width. One tile wide, a strip stays in the first
    /// cache.
    int64_t strip;
    bool skips_zeros;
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

void weyl_gather_rows(const weyl_job *job, weyl_matrix to, weyl_matrix from, const int64_t *rows) {
    enum { ROWS_AHEAD = 16 };
    for (int64_t i = 0; i < to.rows; i++) {
        __builtin_prefetch(weyl_address(&from, rows[weyl_min(i + ROWS_AHEAD, to.rows - 1)], 0));
        const weyl_matrix row = weyl_rows_of(from, rows[i], 1);
        if (from.col_stride == 1)
            memcpy(weyl_address(&to, i, 0), row.data, (size_t)to.cols * weyl_type_size(to.type));
        else
            weyl_kernels_for(job, to.type)->pack(weyl_address(&to, i, 0), to.cols, &row, NULL);
    }
}

static weyl_matrix packed(const product *p, weyl_matrix room, weyl_matrix from) {
    if (!room.data)
        return from;
    room = weyl_block_of(room, 0, 0, from.rows, from.cols);
    weyl_copy(p->job, room, from);
    return room;
}

static bool is_zero_row(weyl_matrix a, int64_t row) {
    const double *x = weyl_address(&a, row, 0);
    for (int64_t j = 0; j < a.cols; j++)
        if (x[j * a.col_stride] != 0)
            return false;
    return true;
}

/// Narrows a range of rows of doubles until it starts and ends with one that is not all zeros.
static range without_zero_rows(weyl_matrix a, range rows) {
    while (rows.first < rows.end && is_zero_row(a, rows.first))
        rows.first++;
    while (rows.first < rows.end && is_zero_row(a, rows.end - 1))
        rows.end--;
    return rows;
}

/// The strip of a block `b` that starts at `col`, where the kernel reads it.
static weyl_matrix strip_of(const product *p, const part_room *room, weyl_matrix b, int64_t col) {
    const int64_t cols = weyl_min(p->strip, b.cols - col);
    return room->b.data ? weyl_block_of(room->b, col / p->strip * p->depth, 0, b.rows, cols)
                        : weyl_block_of(b, 0, col, b.rows, cols);
}

static void prepare_strips(const product *p, const part_room *room, weyl_matrix b) {
    for (int64_t col = 0; col < b.cols; col += p->strip) {
        const weyl_matrix strip = strip_of(p, room, b, col);
        const weyl_matrix source = weyl_block_of(b, 0, col, b.rows, strip.cols);
        const range all = {0, b.rows};
        if (room->b.data)
            weyl_copy(p->job, strip, source);
        room->used[col / p->strip] = p->skips_zeros ? without_zero_rows(strip, all) : all;
    }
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
    a = packed(p, room->a, a);
    const range all = {0, a.cols};
    const range used = p->skips_zeros ? without_zero_rows(weyl_transposed(a), all) : all;
    for (int64_t at = 0; at < b.cols; at += p->strip) {
        const weyl_matrix strip = strip_of(p, room, b, at);
        const range own = room->used[at / p->strip];
        const int64_t end = weyl_min(used.end, own.end);
        const int64_t top = weyl_min(weyl_max(used.first, own.first), end);
        const weyl_matrix weights = weyl_block_of(a, 0, top, a.rows, end - top);
        if (top < end || !add)
            p->kernels->combine(weyl_lines_of(weyl_block_of(sum, 0, at, sum.rows, strip.cols)),
                                &weights, weyl_lines_of(weyl_rows_of(strip, top, end - top)),
                                strip.cols, add, NULL);
    }
    if (sum.data != out.data)
        weyl_copy(p->job, out, sum);
}

static void product_part(void *context, int part, int parts) {
    const product *p = context;
    const bool by_rows = p->out.rows >= 16L * parts || p->out.rows >= p->out.cols;
    // Blocks of rows are dealt in turn, so that a triangle is shared evenly.
    const int64_t owners = by_rows ? parts : 1;
    const int64_t blocks = weyl_round_up((p->out.rows - 1) / BLOCK_ROWS + 1, owners);
    const bool dealt = p->skips_zeros && by_rows;
    const int64_t height = dealt ? weyl_round_up((p->out.rows - 1) / blocks + 1, 12) : BLOCK_ROWS;
    const int64_t top = dealt     ? part * height
                        : by_rows ? weyl_split(p->out.rows, 1, part, parts)
                                  : 0;
    const int64_t bottom =
        by_rows && !dealt ? weyl_split(p->out.rows, 1, part + 1, parts) : p->out.rows;
    const int64_t left = by_rows ? 0 : weyl_split(p->out.cols, WEYL_MOST_LANES, part, parts);
    const int64_t right =
        by_rows ? p->out.cols : weyl_split(p->out.cols, WEYL_MOST_LANES, part + 1, parts);
    for (int64_t col = left; col < right; col += p->width) {
        for (int64_t at = 0; at == 0 || at < p->a.cols; at += p->depth) {
            const int64_t depth = weyl_min(p->depth, p->a.cols - at);
            const weyl_matrix b =
                weyl_block_of(p->b, at, col, depth, weyl_min(p->width, right - col));
            prepare_strips(p, p->rooms + part, b);
            for (int64_t row = top; row < bottom && weyl_proceed(p->job, NAN);
                 row += dealt ? parts * height : height) {
                const int64_t rows = weyl_min(height, bottom - row);
                add_block(p, p->rooms + part, weyl_block_of(p->a, row, at, rows, depth), b, row,
                          col, at == 0);
            }
        }
    }
}

static weyl_status multiply(weyl_job *job, weyl_type type, weyl_matrix out, weyl_matrix a,
                            weyl_matrix b, const weyl_matrix *start, bool skips_zeros) {
    if (out.rows == 0 || out.cols == 0)
        return WEYL_OK;
    WEYL_SCRATCH(scratch);
    product p = {job, weyl_kernels_for(job, type), out, a, b, start, NULL, 0, 0, 0, skips_zeros};
    const weyl_matrix turned_start = weyl_transposed(start ? *start : out);
    if (runs_down_columns(out)) {
        p.out = weyl_transposed(out);
        p.a = weyl_transposed(b);
        p.b = weyl_transposed(a);
        p.start = start ? &turned_start : NULL;
    }
    const bool pack_a = weyl_is_worth_packing(p.a, type, p.out.cols);
    const bool pack_b = weyl_is_worth_packing(p.b, type, p.out.rows);
    p.depth = weyl_max(weyl_min(BLOCK_DEPTH, a.cols), 1);
    const bool cut = pack_b && a.cols > DEEP;
    const int64_t bytes = cut ? STRIPS_BYTES : BLOCK_BYTES;
    p.width = weyl_min(p.out.cols, bytes / (p.depth * (int64_t)weyl_type_size(type)) / 64 * 64);
    p.strip = cut ? p.kernels->tile : p.width;
    const int64_t strips = (p.width - 1) / p.strip + 1;
    const int parts =
        weyl_parts(job, 2 * (double)out.rows * (double)out.cols * (double)(a.cols + 4));
    const int64_t rows = weyl_min(BLOCK_ROWS, p.out.rows);
    WEYL_ALLOC_ZEROS(p.rooms, &scratch, parts, 1, job->error);
    for (part_room *room = p.rooms; room < p.rooms + parts; room++) {
        const bool turned = runs_down_columns(p.a); // Keep a's layout: the kernel reads either.
        if (pack_a)
            WEYL_TRY(weyl_alloc_lines(&scratch, type, turned ? p.depth : rows,
                                      turned ? rows : p.depth, &room->a, job->error));
        room->a = turned ? weyl_transposed(room->a) : room->a;
        WEYL_ALLOC(room->used, &scratch, strips, 1, job->error);
        if (pack_b)
            WEYL_TRY((strips > 1 ? weyl_alloc_matrix(&scratch, type, strips * p.depth, p.strip,
                                                     &room->b, job->error)
                                 : weyl_alloc_lines(&scratch, type, p.depth, p.strip, &room->b,
                                                    job->error)));
        if (out.type != type || p.out.col_stride != 1)
            WEYL_TRY(weyl_alloc_lines(&scratch, type, rows, p.width, &room->out, job->error));
    }
    weyl_parallel(job, parts, product_part, &p);
    return weyl_poll(job, NAN);
}

weyl_status weyl_product(weyl_job *job, weyl_type type, weyl_matrix out, weyl_matrix a,
                         weyl_matrix b, const weyl_matrix *start) {
    return multiply(job, type, out, a, b, start, false);
}

weyl_status weyl_shaped_product(weyl_job *job, weyl_matrix out, weyl_matrix a, weyl_matrix b,
                                const weyl_matrix *start) {
    return multiply(job, WEYL_FLOAT64, out, a, b, start, a.cols > DEEP);
}
