#include "io/gaps/mask.h"

#include <math.h>

#include "base/matrix.h"
#include "base/notes.h"

typedef struct {
    const weyl_rows *rows;
    const bool *empty_rows; ///< Or NULL.
    const bool *empty_cols; ///< Or NULL. It repeats every `period` entries of `rows`.
    int64_t period;
} masking;

static weyl_status find_empty_columns(weyl_matrix a, weyl_scratch *scratch, const bool **out,
                                      weyl_error *error) {
    bool *empty = NULL;
    int64_t left = 0;
    WEYL_ALLOC(empty, scratch, a.cols, 1, error);
    for (int64_t col = 0; col < a.cols; col++) {
        int64_t row = 0;
        const int64_t end = weyl_stored_by_rows(&a) ? 1 : a.rows;
        while (row < end && isnan(weyl_get(&a, row, col)))
            row++;
        left += empty[col] = row == end;
    }
    for (int64_t row = 1; row < a.rows && left > 0 && weyl_stored_by_rows(&a); row++) {
        for (int64_t col = 0; col < a.cols; col++) {
            if (empty[col] && !isnan(weyl_get(&a, row, col))) {
                empty[col] = false;
                left--;
            }
        }
    }
    *out = left > 0 ? empty : NULL;
    return WEYL_OK;
}

weyl_status weyl_note_mask(weyl_table *table, weyl_error *error) {
    WEYL_SCRATCH(scratch);
    const bool *empty = NULL;
    int64_t count = 0;
    WEYL_TRY(find_empty_columns(table->matrix, &scratch, &empty, error));
    if (!empty)
        return WEYL_OK;
    for (int64_t col = 0; col < table->matrix.cols; col++)
        count += empty[col];
    return weyl_note(&table->notes, &table->memory, error,
                     "%" PRId64 " columns have values; the other %" PRId64
                     " stay masked in the output.",
                     table->matrix.cols - count, count);
}

static weyl_status fill_masked(void *context, int64_t first_row, const weyl_matrix *block,
                               weyl_error *error) {
    const masking *m = context;
    WEYL_TRY(m->rows->fill(m->rows->context, first_row, block, error));
    for (int64_t row = 0; row < block->rows; row++) {
        const bool all = m->empty_rows && m->empty_rows[first_row + row];
        const int64_t start = (first_row + row) * block->cols % m->period;
        for (int64_t col = 0; col < block->cols; col++)
            if (all || (m->empty_cols && m->empty_cols[start + col]))
                weyl_set(block, row, col, NAN);
    }
    return WEYL_OK;
}

weyl_status weyl_keep_mask(const weyl_rows *rows, weyl_scratch *scratch, weyl_rows *masked,
                           weyl_error *error) {
    const weyl_table *like = rows->like;
    weyl_matrix a = like->matrix;
    const bool stack = like->stack.count > 0;
    masking *m = NULL;
    *masked = *rows;
    if (!a.data || (stack && like->stack.stride != a.rows * a.cols))
        return WEYL_OK;
    if (stack)
        a = weyl_row_major(a.data, a.type, like->stack.count, like->stack.stride);
    WEYL_ALLOC(m, scratch, 1, 1, error);
    *m = (masking){.rows = rows, .period = a.cols};
    if (!stack)
        WEYL_TRY(find_empty_columns(weyl_transposed(a), scratch, &m->empty_rows, error));
    if (!rows->col_names)
        WEYL_TRY(find_empty_columns(a, scratch, &m->empty_cols, error));
    if (m->empty_rows || m->empty_cols) {
        masked->fill = fill_masked;
        masked->context = m;
    }
    return WEYL_OK;
}
