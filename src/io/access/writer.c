#include "io/access/writer.h"

#include <string.h>

#include "base/matrix.h"
#include "base/paging.h"

// Each block pays for preparing the model, so long rows come several at a time.
enum { BLOCK_ENTRIES = 1 << 19, WANTED_ROWS = 32, MOST_BLOCK_ENTRIES = 1 << 24 };

weyl_status weyl_alloc_block(weyl_writer *writer, int64_t entries, weyl_scratch *scratch,
                             weyl_matrix *block) {
    const weyl_rows *rows = writer->rows;
    const int64_t count = weyl_max(1, weyl_min(rows->rows, entries / weyl_max(1, rows->cols)));
    return weyl_alloc_matrix(scratch, rows->type, count, rows->cols, block, writer->job.error);
}

weyl_status weyl_fill_block(weyl_writer *writer, int64_t first, weyl_matrix *block) {
    const weyl_rows *rows = writer->rows;
    WEYL_TRY(weyl_poll(&writer->job, (double)first / (double)rows->rows));
    block->rows = weyl_min(block->rows, rows->rows - first);
    return rows->cols > 0 ? rows->fill(rows->context, first, block, writer->job.error) : WEYL_OK;
}

weyl_status weyl_put_bytes(void *context, int64_t first, const weyl_matrix *run) {
    (void)first;
    const weyl_writer *writer = context;
    return weyl_output_write(writer->output, run->data,
                             (size_t)run->rows * weyl_type_size(run->type), writer->job.error);
}

/// Fills `all`, one column, with the array in the order asked for.
static weyl_status fold(weyl_writer *writer, bool fortran, weyl_matrix block,
                        const weyl_matrix *all) {
    enum { TILE = 64 }; // Columns at a time, so that both orders stay in the cache.
    WEYL_SCRATCH(scratch);
    weyl_axis_offsets at;
    WEYL_TRY(weyl_find_offsets(&writer->array, fortran, &scratch, &at, writer->job.error));
    for (int64_t first = 0; first < writer->rows->rows; first += block.rows) {
        WEYL_TRY(weyl_fill_block(writer, first, &block));
        for (int64_t left = 0; left < block.cols; left += TILE)
            for (int64_t i = 0; i < block.rows; i++)
                for (int64_t j = left; j < weyl_min(left + TILE, block.cols); j++)
                    weyl_set(all, at.rows[first + i] + at.cols[j], 0, weyl_get(&block, i, j));
    }
    return WEYL_OK;
}

weyl_status weyl_write_runs(weyl_writer *writer, bool fortran, weyl_run_writer *put,
                            void *context) {
    WEYL_SCRATCH(scratch);
    const weyl_rows *rows = writer->rows;
    const int64_t most =
        weyl_min(MOST_BLOCK_ENTRIES, weyl_memory_limit() / 8 / (int64_t)sizeof(double));
    const int64_t entries = weyl_max(weyl_min(WANTED_ROWS * rows->cols, most), BLOCK_ENTRIES);
    weyl_matrix block;
    weyl_matrix all;
    WEYL_TRY(weyl_alloc_block(writer, entries, &scratch, &block));
    if (rows->cols == 0 || (weyl_unfolded_stride(&writer->array, fortran, false) == 1 &&
                            weyl_unfolded_stride(&writer->array, fortran, true) == rows->cols)) {
        for (int64_t first = 0; first < rows->rows; first += block.rows) {
            WEYL_TRY(weyl_fill_block(writer, first, &block));
            all = weyl_row_major(block.data, block.type, block.rows * block.cols, 1);
            WEYL_TRY(put(context, first * rows->cols, &all));
        }
        return WEYL_OK;
    }
    WEYL_TRY(weyl_alloc_matrix(&scratch, rows->type, rows->rows * rows->cols, 1, &all,
                               writer->job.error));
    WEYL_TRY(fold(writer, fortran, block, &all));
    for (int64_t first = 0; first < all.rows; first += BLOCK_ENTRIES) {
        const weyl_matrix run = weyl_rows_of(all, first, weyl_min(BLOCK_ENTRIES, all.rows - first));
        WEYL_TRY(weyl_poll(&writer->job, 1));
        WEYL_TRY(put(context, first, &run));
    }
    return WEYL_OK;
}

weyl_status weyl_copy_rows(void *context, int64_t first_row, const weyl_matrix *block,
                           weyl_error *error) {
    (void)error;
    const weyl_stack *stack = context;
    const size_t size = weyl_type_size(block->type);
    for (int64_t row = 0; row < block->rows; row++) {
        weyl_matrix from = stack->first;
        const int64_t index = first_row + row;
        from.data = (char *)from.data + index / from.rows * stack->stride * (int64_t)size;
        from = weyl_rows_of(from, index % from.rows, 1);
        if (from.col_stride == 1)
            memcpy(weyl_address(block, row, 0), from.data, (size_t)from.cols * size);
        else
            for (int64_t col = 0; col < from.cols; col++)
                weyl_set(block, row, col, weyl_get(&from, 0, col));
    }
    return WEYL_OK;
}
