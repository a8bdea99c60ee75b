#include "results/stack.h"

#include "base/matrix.h"
#include "denoise/stack/stack.h"
#include "files/files.h"
#include "io/write.h"
#include "options/settings.h"

/// The estimates of a few matrices of a stack at a time.
typedef struct {
    const weyl_stack_result *result;
    weyl_stack held;
    int64_t first, end; ///< The matrices that are held.
    bool transposed;    ///< In the file.
} batch;

static weyl_status fill_stack_rows(void *context, int64_t first_row, const weyl_matrix *block,
                                   weyl_error *error) {
    batch *b = context;
    const weyl_run silent = {.threads = cli_run().threads};
    weyl_stack filed = b->held;
    filed.first = b->transposed ? weyl_transposed(filed.first) : filed.first;
    const int64_t height = filed.first.rows;
    for (int64_t row = first_row, end = first_row + block->rows; row < end;) {
        if (row == b->end * height) {
            b->first = b->end;
            b->held.count = weyl_min(b->held.count, b->result->count - b->first);
            b->end += b->held.count;
            WEYL_TRY(weyl_estimate_members(b->result, b->first, &b->held, &silent, error));
        }
        const weyl_matrix part =
            weyl_rows_of(*block, row - first_row, weyl_min(end, b->end * height) - row);
        WEYL_TRY(weyl_copy_rows(&filed, row - b->first * height, &part, error));
        row += part.rows;
    }
    return WEYL_OK;
}

weyl_status cli_write_stack(const weyl_table *input, const weyl_stack_result *result,
                            weyl_error *error) {
    enum { BATCH_ENTRIES = 1 << 19 };
    if (!cli_settings.output)
        return WEYL_OK;
    WEYL_SCRATCH(scratch);
    const int64_t entries = result->rows * result->cols;
    batch b = {.result = result, .transposed = input->transposed};
    b.held = (weyl_stack){.count = weyl_min(BATCH_ENTRIES / entries + 1, result->count),
                          .stride = entries};
    WEYL_TRY(weyl_alloc_matrix(&scratch, result->type, b.held.count * result->rows, result->cols,
                               &b.held.first, error));
    b.held.first.rows = result->rows;
    const int64_t width = input->transposed ? result->rows : result->cols;
    const weyl_rows rows = {.type = result->type,
                            .rows = result->count * (entries / width),
                            .cols = width,
                            .fill = fill_stack_rows,
                            .context = &b,
                            .like = input};
    const weyl_run run = cli_begin_writing(cli_settings.output);
    return weyl_write_stack(cli_settings.output, &rows, result->count, &run, error);
}
