#include "denoise/apply/empty.h"

#include <math.h>

#include "base/matrix.h"

/// Sets the listed rows, counted from `first`, to `value`. It skips those outside `out`.
static void set_rows(weyl_matrix out, int64_t first, const int64_t *rows, int64_t count,
                     double value) {
    for (int64_t at = 0; rows && at < count; at++)
        for (int64_t j = 0; rows[at] >= first && rows[at] - first < out.rows && j < out.cols; j++)
            weyl_set(&out, rows[at] - first, j, value);
}

void weyl_blank_empty_lines(const weyl_denoise_result *model, int64_t first_row, weyl_matrix out) {
    set_rows(out, first_row, model->empty_rows, model->empty_row_count, NAN);
    set_rows(weyl_transposed(out), 0, model->empty_cols, model->empty_col_count, NAN);
}

void weyl_blank_empty_vectors(const weyl_denoise_result *model, const weyl_denoise_result *copy) {
    set_rows(copy->u, 0, model->empty_rows, model->empty_row_count, NAN);
    set_rows(weyl_transposed(copy->vt), 0, model->empty_cols, model->empty_col_count, NAN);
    if (copy->unchanged.data)
        weyl_blank_empty_lines(model, 0, copy->unchanged);
}

void weyl_find_empty_rows(weyl_matrix y, bool *empty) {
    for (int64_t i = 0; i < y.rows; i++) {
        empty[i] = true;
        for (int64_t j = 0; empty[i] && j < y.cols; j++)
            empty[i] = isnan(weyl_get(&y, i, j));
    }
}

void weyl_finish_new_rows(const weyl_denoise_result *model, const bool *empty, weyl_matrix out) {
    const bool averages = model->empty_row_count < 0;
    const int64_t count = model->empty_col_count;
    set_rows(weyl_transposed(out), 0, model->empty_cols, count, averages ? 0 : NAN);
    for (int64_t i = 0; i < out.rows; i++) {
        if (empty[i] && !averages)
            set_rows(out, 0, &i, 1, NAN);
        if (!averages || count <= 0)
            continue;
        const weyl_matrix row = weyl_transposed(weyl_rows_of(out, i, 1));
        double mean = 0;
        for (int64_t j = 0; j < out.cols; j++)
            mean += weyl_get(&out, i, j) / (double)weyl_max(out.cols - count, 1);
        set_rows(row, 0, model->empty_cols, count, mean);
    }
}
