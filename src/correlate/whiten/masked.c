#include "correlate/whiten/masked.h"

#include <math.h>

#include "base/arguments.h"
#include "correlate/whiten/state.h"
#include "linalg/product.h"

/// Moves the lines of `*a` to their places in a larger matrix. A list that is NULL moves none.
static weyl_status spread(weyl_matrix *a, const int64_t *rows, const int64_t *cols, int64_t added,
                          weyl_scratch *keep, weyl_error *error) {
    weyl_matrix wide =
        weyl_row_major(NULL, a->type, a->rows + (rows ? added : 0), a->cols + (cols ? added : 0));
    wide.data = weyl_alloc_zeros(keep, wide.rows, wide.cols, weyl_type_size(a->type));
    if (!wide.data)
        return weyl_no_memory(error);
    for (int64_t i = 0; i < a->rows; i++)
        for (int64_t j = 0; j < a->cols; j++)
            weyl_set(&wide, rows ? rows[i] : i, cols ? cols[j] : j, weyl_get(a, i, j));
    *a = wide;
    return WEYL_OK;
}

weyl_status weyl_add_empty_columns(const weyl_column_split *split, weyl_scratch *keep,
                                   weyl_whiten_result *result, weyl_error *error) {
    const int64_t added = split->empty_count;
    const int64_t *outputs = weyl_is_pca(result->method) ? NULL : split->kept;
    weyl_matrix mean = weyl_row_major(result->mean, WEYL_FLOAT64, 1, result->cols);
    WEYL_TRY(spread(&mean, NULL, split->kept, added, keep, error));
    WEYL_TRY(spread(&result->matrix, split->kept, outputs, added, keep, error));
    WEYL_TRY(spread(&result->inverse, outputs, split->kept, added, keep, error));
    WEYL_ALLOC(result->empty_cols, keep, added, 1, error);
    memcpy(result->empty_cols, split->empty, (size_t)added * sizeof *split->empty);
    result->empty_col_count = added;
    result->mean = mean.data;
    result->cols = mean.cols;
    result->components = result->matrix.cols;
    return weyl_note_empty_columns(&result->notes, keep, added, error);
}

static void set_empty_columns(const weyl_whiten_result *model, const weyl_matrix *a, double value) {
    for (int64_t i = 0; i < a->rows; i++)
        for (int64_t k = 0; k < model->empty_col_count; k++)
            weyl_set(a, i, model->empty_cols[k], value);
}

weyl_status weyl_map_masked(weyl_job *job, const weyl_whiten_result *model, bool inverse,
                            const weyl_matrix *rows, const weyl_affine *map,
                            const weyl_matrix *out) {
    WEYL_SCRATCH(scratch);
    if (!model->empty_cols || model->empty_col_count <= 0)
        return weyl_map_checked(job, rows, NULL, map, out);
    const bool same_columns = !weyl_is_pca(model->method);
    WEYL_TRY(weyl_check_matrix(rows, "the matrix", job->error));
    weyl_matrix in = *rows;
    if ((same_columns || !inverse) && in.cols == model->cols) {
        WEYL_TRY(weyl_alloc_matrix(&scratch, in.type, in.rows, in.cols, &in, job->error));
        weyl_copy(job, in, *rows);
        set_empty_columns(model, &in, 0);
    }
    WEYL_TRY(weyl_map_checked(job, &in, NULL, map, out));
    if ((same_columns || inverse) && out->cols == model->cols)
        set_empty_columns(model, out, NAN);
    return WEYL_OK;
}
