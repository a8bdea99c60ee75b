#include "io/table/table.h"

#include <stdio.h>

#include "base/matrix.h"
#include "base/notes.h"
#include "io/table/frame.h"

void weyl_table_free(weyl_table *table) {
    weyl_source_close(&table->source);
    weyl_source_close(&table->netcdf);
    weyl_release(&table->memory);
    weyl_release(&table->contents);
    weyl_release(&table->indices);
    *table = (weyl_table){0};
}

weyl_table weyl_variables_of(const weyl_table *table) {
    weyl_table view = *table;
    view.matrix = weyl_transposed(table->matrix);
    view.row_names = table->col_names;
    view.col_names = table->row_names;
    view.transposed = !table->transposed;
    view.frame = NULL;
    for (int axis = 0; axis < view.array.axes; axis++)
        view.array.is_sample[axis] = !view.array.is_sample[axis];
    return view;
}

weyl_place weyl_table_place(const weyl_table *table, int64_t row, int64_t col) {
    const int64_t down = table->transposed ? col : row;
    const int64_t across = table->transposed ? row : col;
    const weyl_frame *frame = table->frame;
    weyl_line_name line = {""};
    weyl_line_name column = {""};
    if (down >= 0)
        line = frame ? weyl_name_line("line", frame->lines[down] - 1, NULL)
                     : weyl_name_line("row", down, NULL);
    if (across >= 0)
        column = weyl_name_line("column", table->places ? table->places[across] : across,
                                frame ? frame->names : NULL);
    weyl_place place;
    (void)snprintf(place.text, sizeof place.text, "%.32s%s%s", line.text,
                   down >= 0 && across >= 0 ? ", " : "", column.text);
    return place;
}
