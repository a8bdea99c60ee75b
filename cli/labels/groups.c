#include "labels/groups.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/matrix.h"
#include "io/table/frame.h"
#include "labels/match.h"

/// Where a column is: among the numbers, or as text, or with both unset nowhere.
typedef struct {
    int64_t col;
    const char *const *cells;
} place;

/// `number` counts the file's columns from 0, and is -1 if only the name counts.
static place locate(const weyl_table *table, const char *name, int64_t number) {
    const weyl_frame *frame = table->transposed ? NULL : table->frame;
    const int64_t *places = table->transposed ? NULL : table->places;
    for (int64_t j = 0; j < table->matrix.cols; j++)
        if (number < 0 ? table->col_names && strcmp(table->col_names[j], name) == 0
                       : (places ? places[j] : j) == number)
            return (place){j, NULL};
    for (int64_t j = 0; frame && j < frame->width; j++)
        if (number < 0 ? frame->names && strcmp(frame->names[j], name) == 0 : j == number)
            return (place){-1, frame->text[j]};
    return (place){-1, NULL};
}

static int by_text(const void *a, const void *b) {
    return strcmp(**(const char *const *const *)a, **(const char *const *const *)b);
}

static weyl_status code_cells(const char *const *cells, weyl_matrix codes, weyl_error *error) {
    WEYL_SCRATCH(scratch);
    const char *const **sorted = NULL;
    WEYL_ALLOC(sorted, &scratch, codes.rows, 1, error);
    for (int64_t i = 0; i < codes.rows; i++)
        sorted[i] = cells + i;
    qsort((void *)sorted, (size_t)codes.rows, sizeof *sorted, by_text);
    for (int64_t i = 0, code = 0; i < codes.rows; i++) {
        code += i > 0 && strcmp(*sorted[i], *sorted[i - 1]) != 0;
        weyl_set(&codes, sorted[i] - cells, 0, **sorted[i] ? (double)code : NAN);
    }
    return WEYL_OK;
}

static weyl_status drop_column(weyl_table *table, int64_t col, weyl_error *error) {
    const weyl_matrix all = table->matrix;
    const char **names = NULL;
    int64_t *places = NULL;
    WEYL_TRY(
        weyl_alloc_matrix(&table->memory, all.type, all.rows, all.cols - 1, &table->matrix, error));
    WEYL_ALLOC(names, &table->memory, all.cols, 1, error);
    WEYL_ALLOC(places, &table->memory, all.cols, 1, error);
    for (int64_t j = 0; j < all.cols - 1; j++) {
        const int64_t from = j + (j >= col);
        names[j] = table->col_names ? table->col_names[from] : NULL;
        places[j] = table->places && !table->transposed ? table->places[from] : from;
    }
    for (int64_t i = 0; i < all.rows; i++)
        for (int64_t j = 0; j < all.cols - 1; j++)
            weyl_set(&table->matrix, i, j, weyl_get(&all, i, j + (j >= col)));
    table->col_names = table->col_names ? names : NULL;
    table->places = table->transposed ? table->places : places;
    return WEYL_OK;
}

static weyl_status read_codes(weyl_table *table, place at, weyl_table *lead, weyl_matrix *groups,
                              weyl_error *error) {
    weyl_matrix codes;
    WEYL_TRY(weyl_alloc_matrix(&table->memory, WEYL_FLOAT64, table->matrix.rows, 1, &codes, error));
    if (at.cells)
        WEYL_TRY(code_cells(at.cells, codes, error));
    for (int64_t i = 0; !at.cells && i < codes.rows; i++)
        weyl_set(&codes, i, 0, weyl_get(&table->matrix, i, at.col));
    // The codes stand in for the table's numbers, and so get the order that those will.
    const weyl_matrix numbers = table->matrix;
    const weyl_notes notes = table->notes;
    table->matrix = codes;
    table->notes = (weyl_notes){0};
    const weyl_status status = cli_match_rows(table, lead, groups, error);
    table->matrix = numbers;
    table->notes = notes;
    return status;
}

weyl_status cli_take_groups(weyl_table *tables, int count, weyl_table *lead, const char *column,
                            weyl_matrix *groups, weyl_error *error) {
    char *end = NULL;
    const int64_t number = strtoll(column, &end, 10);
    const bool numbered = *end == '\0' && number > 0;
    *groups = (weyl_matrix){0};
    for (int t = 0; t < count; t++) {
        const place at = locate(tables + t, column, numbered && t == 0 ? number - 1 : -1);
        if (!groups->data && (at.cells || at.col >= 0))
            WEYL_TRY(read_codes(tables + t, at, lead, groups, error));
        if (at.col >= 0)
            WEYL_TRY(drop_column(tables + t, at.col, error));
    }
    return groups->data ? WEYL_OK
                        : weyl_fail(error, WEYL_ERR_ARGUMENT,
                                    "--groups: no table has a column '%.100s'; give its name, or "
                                    "its number in X",
                                    column);
}
