#include "io/writer.h"

#include <string.h>

#include "base/matrix.h"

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
