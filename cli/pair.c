#include "pair.h"

#include "base/notes.h"
#include "files.h"
#include "match.h"
#include "settings.h"

void cli_pair_free(cli_pair *pair) {
    weyl_table_free(pair->tables);
    weyl_table_free(pair->tables + 1);
}

weyl_status cli_read_pair(const char *const *paths, bool alike, cli_pair *pair, weyl_error *error) {
    const weyl_table *first = pair->tables;
    weyl_table *second = pair->tables + 1;
    cli_settings.reading.shared = true;
    for (int i = 0; i < 2; i++)
        WEYL_TRY(cli_read_matrix(paths[i], pair->tables + i, error));
    pair->a = first->matrix;
    pair->b = second->matrix;
    if (pair->a.rows != pair->b.rows || (alike && pair->a.cols != pair->b.cols))
        return WEYL_OK; // The library refuses it, and names both shapes.
    WEYL_TRY(cli_match_rows(second, first, &pair->b, error));
    if (!alike)
        return WEYL_OK;
    const int64_t *places = NULL;
    const weyl_status status =
        cli_match_columns(second, first->col_names, pair->a.cols, &pair->b, &places, error);
    if (status != WEYL_ERR_DATA)
        return status;
    return weyl_note(&second->notes, &second->memory, error,
                     "Its columns have other names than those of %s, and were paired by position.",
                     first->name);
}

weyl_status cli_blame_pair(const cli_pair *pair, weyl_status status, weyl_error *error) {
    if (status == WEYL_OK)
        return status;
    const weyl_error cause = *error;
    for (int i = 0; cause.row >= 0 && i < 2; i++) // Find it again, in its file's order.
        WEYL_TRY(cli_refuse_gaps(pair->tables + i, NULL, pair->tables[i].matrix.cols, error));
    return weyl_fail(error, status, "%.100s and %.100s: %s", pair->tables[0].name,
                     pair->tables[1].name, cause.message);
}
