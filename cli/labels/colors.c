#include "labels/colors.h"

#include <stdio.h>

#include "base/matrix.h"
#include "io/access/reader.h"
#include "io/table/frame.h"

enum { NUMBER_BYTES = 24 };

static weyl_status write_numbers(weyl_table *table, int64_t col, weyl_error *error) {
    const char **labels = NULL;
    char *text = NULL;
    WEYL_ALLOC(labels, &table->memory, table->matrix.rows, 1, error);
    WEYL_ALLOC(text, &table->memory, table->matrix.rows, NUMBER_BYTES, error);
    for (int64_t i = 0; i < table->matrix.rows; i++, text += NUMBER_BYTES) {
        snprintf(text, NUMBER_BYTES, "%.10g", weyl_get(&table->matrix, i, col));
        labels[i] = text;
    }
    table->colors = labels;
    return WEYL_OK;
}

weyl_status cli_choose_colors(const char *column, weyl_table *table, weyl_error *error) {
    const weyl_frame *frame = table->transposed ? NULL : table->frame;
    const char *const *names = frame ? frame->names : table->col_names;
    const int64_t width = frame ? frame->width : table->matrix.data ? table->matrix.cols : 0;
    const int64_t place = weyl_find_column(column, names, width);
    if (place < 0 || table->stack.count > 0)
        return weyl_fail(
            error, WEYL_ERR_ARGUMENT,
            "--color is '%.100s', but %.300s has no such column; give a column's name, "
            "or its number from 1",
            column, table->name);
    table->color_name = names && names[place][0] ? names[place] : NULL;
    if (frame && frame->text[place]) {
        table->colors = frame->text[place];
        return WEYL_OK;
    }
    int64_t col = place;
    for (int64_t before = 0; frame && before < place; before++)
        col -= frame->text[before] != NULL;
    return write_numbers(table, col, error);
}
