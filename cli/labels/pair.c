#include "labels/pair.h"

#include "base/notes.h"
#include "files/files.h"
#include "labels/match.h"
#include "options/settings.h"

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
    WEYL_TRY(cli_refuse_idle_reading(pair->tables, 2, error));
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
