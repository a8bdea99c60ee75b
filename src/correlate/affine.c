#include "correlate/affine.h"

#include <math.h>

#include "linalg/product.h"

enum {
    CACHED_BYTES = 512 << 10, // Weights up to this size stay in the cache while rows stream past.
    SHORT_BLOCK = 48,         // Rows that stay in the cache beside them: whole tiles of the kernel.
    COLUMN_BLOCK = 192,       // Runs down a column must be this long to stream from memory.
    TALL_BLOCK = 480,         // Enough rows to pay for packing larger weights again.
};

typedef struct {
    weyl_matrix rows, sums; ///< One block, in the arithmetic's type.
    weyl_status status;
    int64_t fault; ///< The row whose result is not finite.
} part_room;

typedef struct {
    weyl_job *job;
    weyl_operator a;
    weyl_matrix weights, out;
    const weyl_matrix *start;
    bool cached;
    part_room *rooms;
} mapping;

/// Whether a gap, in the row or in the earlier result that it adds to, explains a missing result.
static bool is_missing(const mapping *m, int64_t row) {
    bool gap = m->start && m->start->data == m->out.data && isnan(weyl_get(&m->out, row, 0));
    for (int64_t j = 0; j < m->a.cols; j++) {
        const double value = weyl_get(&m->a.data, row, j);
        if (isinf(value))
            return false;
        gap |= isnan(value) != 0;
    }
    return gap;
}

static weyl_status map_block(const mapping *m, weyl_job *job, part_room *room, int64_t first,
                             int64_t count) {
    const weyl_matrix rows = weyl_rows_of(room->rows, 0, count);
    const weyl_matrix out = weyl_rows_of(m->out, first, count);
    const weyl_matrix start = m->start ? weyl_rows_of(*m->start, first, count) : out;
    WEYL_TRY(weyl_read(job, &m->a, first, 0, rows));
    if (m->cached) {
        const bool direct = out.type == rows.type && out.col_stride == 1;
        const weyl_matrix sums = direct ? out : weyl_rows_of(room->sums, 0, count);
        if (m->start && start.data != sums.data)
            weyl_copy(job, sums, start);
        weyl_kernels_for(job, rows.type)
            ->combine(weyl_lines_of(sums), &rows, weyl_lines_of(m->weights), out.cols, m->start,
                      NULL);
        if (!direct)
            weyl_copy(job, out, sums);
    } else {
        WEYL_TRY(weyl_product(job, rows.type, out, rows, m->weights, m->start ? &start : NULL));
    }
    // One entry that is not finite spoils its whole row.
    for (room->fault = first; room->fault < first + count; room->fault++)
        if (!isfinite(weyl_get(&m->out, room->fault, 0)) && !is_missing(m, room->fault))
            return WEYL_ERR_DATA;
    return WEYL_OK;
}

static void map_part(void *context, int part, int parts) {
    const mapping *m = context;
    part_room *room = m->rooms + part;
    weyl_job job = weyl_inner_job(m->job, NULL);
    const int64_t top = weyl_split(m->a.rows, 1, part, parts);
    const int64_t end = weyl_split(m->a.rows, 1, part + 1, parts);
    weyl_status status = WEYL_OK;
    for (int64_t row = top; row < end && status == WEYL_OK &&
                            weyl_proceed(m->job, (double)(row - top) / (double)(end - top));
         row += room->rows.rows)
        status = map_block(m, &job, room, row, weyl_min(room->rows.rows, end - row));
    room->status = status;
}

weyl_status weyl_map_rows(weyl_job *job, const weyl_named_table *rows, const weyl_affine *map,
                          weyl_matrix out) {
    if (out.rows == 0 || out.cols == 0)
        return WEYL_OK;
    WEYL_SCRATCH(scratch);
    const weyl_type type = out.type == map->weights.type ? out.type : WEYL_FLOAT64;
    const int64_t cols = rows->data.cols;
    mapping m = {job, weyl_dense(rows->data), map->weights, out, map->start, false, NULL};
    m.a.adjust.col_shift = map->shift;
    m.cached = cols * out.cols * (int64_t)weyl_type_size(type) <= CACHED_BYTES;
    if (m.cached && weyl_is_worth_packing(m.weights, type, out.rows)) {
        WEYL_TRY(weyl_alloc_lines(&scratch, type, cols, out.cols, &m.weights, job->error));
        weyl_copy(job, m.weights, map->weights);
    }
    const int parts = weyl_parts(job, (double)out.rows * (double)cols * (double)(out.cols + 4));
    // A block keeps the layout of its source, since the kernels read either.
    const bool transposed = rows->data.row_stride == 1 && rows->data.col_stride != 1;
    const int64_t height = weyl_min(!m.cached    ? TALL_BLOCK
                                    : transposed ? COLUMN_BLOCK
                                                 : SHORT_BLOCK,
                                    out.rows);
    WEYL_ALLOC_ZEROS(m.rooms, &scratch, parts, 1, job->error);
    for (part_room *room = m.rooms; room < m.rooms + parts; room++) {
        WEYL_TRY(weyl_alloc_lines(&scratch, type, transposed ? cols : height,
                                  transposed ? height : cols, &room->rows, job->error));
        room->rows = transposed ? weyl_transposed(room->rows) : room->rows;
        if (m.cached)
            WEYL_TRY(weyl_alloc_lines(&scratch, type, height, out.cols, &room->sums, job->error));
    }
    weyl_parallel(job, parts, map_part, &m);
    WEYL_TRY(weyl_poll(job, 1));
    for (int part = 0; part < parts; part++) {
        if (m.rooms[part].status == WEYL_ERR_MEMORY)
            return weyl_no_memory(job->error);
        if (m.rooms[part].status != WEYL_OK) {
            for (int64_t j = 0; j < cols && m.rooms[part].status == WEYL_ERR_DATA; j++)
                if (isinf(weyl_get(&rows->data, m.rooms[part].fault, j)))
                    return weyl_require_entry(rows, m.rooms[part].fault, j, job->error);
            return weyl_fail(job->error, WEYL_ERR_DATA,
                             "the result is not finite; check that the rows have the model's "
                             "units, and that the model is whole");
        }
    }
    return WEYL_OK;
}

weyl_status weyl_map_checked(weyl_job *job, const weyl_matrix *rows, const char *name,
                             const weyl_affine *map, const weyl_matrix *out) {
    const char *shown = name ? name : "the matrix";
    WEYL_TRY(weyl_check_matrix(&map->weights, "the model", job->error));
    WEYL_TRY(weyl_check_matrix(rows, shown, job->error));
    WEYL_TRY(weyl_check_matrix(out, "the output", job->error));
    if (rows->cols != map->weights.rows)
        return weyl_fail(job->error, WEYL_ERR_DATA,
                         "the model needs %" PRId64 " columns, not the %" PRId64 " of %s",
                         map->weights.rows, rows->cols, shown);
    if (out->rows != rows->rows || out->cols != map->weights.cols)
        return weyl_fail(job->error, WEYL_ERR_ARGUMENT,
                         "the output is %" PRId64 " x %" PRId64 "; it must be %" PRId64
                         " x %" PRId64,
                         out->rows, out->cols, rows->rows, map->weights.cols);
    job->stage = "transforming";
    return weyl_map_rows(job, &(weyl_named_table){.data = *rows, .name = name}, map, *out);
}
