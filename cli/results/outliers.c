#include "results/outliers.h"

#include "base/matrix.h"
#include "files/files.h"
#include "io/table/frame.h"

enum { ROW, COLUMN, VALUE, ESTIMATE, WIDTH };

static weyl_status list_numbers(const weyl_denoise_result *result, weyl_scratch *keep,
                                weyl_matrix *numbers, weyl_error *error) {
    const int64_t *places = result->outliers.places;
    const weyl_run silent = {.threads = 1};
    weyl_matrix line;
    WEYL_TRY(weyl_alloc_matrix(keep, WEYL_FLOAT64, result->outliers.count, WIDTH, numbers, error));
    WEYL_TRY(weyl_alloc_matrix(keep, result->u.type, 1, result->cols, &line, error));
    for (int64_t at = 0; at < numbers->rows; at++) {
        const int64_t row = places[2 * at];
        const int64_t col = places[2 * at + 1];
        if (at == 0 || row != places[2 * at - 2])
            WEYL_TRY(weyl_estimate(result, row, &line, &silent, error));
        weyl_set(numbers, at, ROW, (double)(row + 1));
        weyl_set(numbers, at, COLUMN, (double)(col + 1));
        weyl_set(numbers, at, VALUE, result->outlier_values[at]);
        weyl_set(numbers, at, ESTIMATE, weyl_get(&line, 0, col));
    }
    return WEYL_OK;
}

weyl_status cli_write_outliers(const char *path, const weyl_table *input,
                               const weyl_denoise_result *result, weyl_error *error) {
    if (!path)
        return WEYL_OK;
    WEYL_SCRATCH(scratch);
    static const char *const names[WIDTH] = {"row", "column", "value", "estimate"};
    const char *const *labels[2] = {input->row_names, input->col_names};
    const char **cells[2] = {NULL, NULL};
    weyl_matrix numbers;
    WEYL_TRY(list_numbers(result, &scratch, &numbers, error));
    for (int side = 0; side < 2; side++) {
        if (labels[side])
            WEYL_ALLOC(cells[side], &scratch, numbers.rows, 1, error);
        for (int64_t at = 0; labels[side] && at < numbers.rows; at++)
            cells[side][at] = labels[side][result->outliers.places[2 * at + side]];
    }
    const weyl_frame frame = {
        .width = 2, .names = (const char *[]){"row_label", "column_label"}, .text = cells};
    const weyl_rows rows = {.type = WEYL_FLOAT64,
                            .rows = numbers.rows,
                            .cols = WIDTH,
                            .fill = weyl_copy_rows,
                            .context = &(weyl_stack){numbers, 1, 0},
                            .like = &(weyl_table){.matrix = numbers, .frame = &frame},
                            .col_names = names};
    const weyl_run run = cli_begin_writing(path);
    return weyl_write_table(path, &rows, &run, error);
}
