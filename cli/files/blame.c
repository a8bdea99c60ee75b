#include "files/blame.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/notes.h"
#include "correlate/columns.h"

/// The library counts rows and columns of numbers, which need not be those of the file.
static void drop_place(const char *const *rows, const char *const *cols, weyl_error *cause) {
    char place[2 * sizeof(weyl_line_name) + 8];
    snprintf(place, sizeof place, " at %s, %s", weyl_name_line("row", cause->row, rows).text,
             weyl_name_line("column", cause->col, cols).text);
    char *start = strstr(cause->message, place);
    if (start)
        memmove(start, start + strlen(place), strlen(start) - strlen(place) + 1);
}

weyl_status cli_blame(const weyl_table *table, weyl_status status, weyl_error *error) {
    if (status == WEYL_OK)
        return status;
    weyl_error cause = *error;
    if (table->has_codes && (strstr(cause.message, "missing") || strstr(cause.message, "NaN")))
        weyl_set_error(&cause, error->row, error->col,
                       "%s (codes such as -9999 count as missing, unless --missing is none)",
                       error->message);
    const bool same_place = !table->frame && !table->places && !table->transposed;
    if (same_place || (cause.row < 0 && cause.col < 0))
        return weyl_fail(error, status, "%s: %s", table->name, cause.message);
    if (cause.row >= 0 && cause.col >= 0) {
        drop_place(table->row_names, table->col_names, &cause);
        drop_place(NULL, NULL, &cause);
    }
    return weyl_fail(error, status, "%s, %s: %s", table->name,
                     weyl_table_place(table, cause.row, cause.col).text, cause.message);
}

weyl_status cli_refuse_entry(const weyl_table *table, int64_t row, int64_t col, weyl_error *error) {
    const weyl_named_table all = {table->matrix, NULL, {table->row_names, table->col_names}};
    return cli_blame(table, weyl_require_entry(&all, row, col, error), error);
}

weyl_status cli_refuse_nonfinite(const weyl_table *table, const int64_t *places, int64_t count,
                                 bool allows_gaps, weyl_error *error) {
    for (int64_t i = 0; i < table->matrix.rows; i++)
        for (int64_t j = 0; j < count; j++)
            if (!allows_gaps || !isnan(weyl_get(&table->matrix, i, places ? places[j] : j)))
                WEYL_TRY(cli_refuse_entry(table, i, places ? places[j] : j, error));
    return WEYL_OK;
}

weyl_status cli_blame_among(const weyl_table *tables, int count, bool allows_gaps,
                            weyl_status status, weyl_error *error) {
    if (status == WEYL_OK)
        return status;
    const weyl_error cause = *error;
    for (int i = 0; cause.row >= 0 && i < count; i++) // Find it again, in its file's order.
        WEYL_TRY(cli_refuse_nonfinite(tables + i, NULL, tables[i].matrix.cols, allows_gaps, error));
    return weyl_fail(error, status, "%.100s and %.100s: %s", tables[0].name, tables[1].name,
                     cause.message);
}
