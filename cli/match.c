#include "match.h"

#include "base/notes.h"
#include "correlate/columns.h"
#include "files.h"
#include "names.h"

weyl_status cli_match_columns(weyl_table *table, const char *const *names, int64_t count,
                              weyl_matrix *numbers, const int64_t **places, weyl_error *error) {
    const cli_names own = {table->col_names, numbers->cols};
    const cli_names wanted = {names, count};
    *places = NULL;
    if (!own.names || !names || cli_are_equal(own, wanted))
        return own.count == count
                   ? WEYL_OK
                   : weyl_fail(error, WEYL_ERR_DATA,
                               "%.300s has %" PRId64 " columns, but the model needs %" PRId64
                               "; choose them with --columns",
                               table->name, own.count, count);
    cli_pairing found;
    WEYL_TRY(cli_locate(&table->memory, own, wanted, &found, error));
    if (found.stray)
        return weyl_fail(error, WEYL_ERR_DATA,
                         "%.200s: the model needs %" PRId64 " columns, of which '%.80s' %s this "
                         "table's %" PRId64 "; give them the names that the model was fitted to",
                         table->name, count, found.stray,
                         found.is_absent ? "is not among" : "repeats in it or in", own.count);
    WEYL_TRY(
        cli_gather(&table->memory, weyl_transposed(*numbers), found.places, count, numbers, error));
    *numbers = weyl_transposed(*numbers);
    *places = found.places;
    return weyl_note(&table->notes, &table->memory, error,
                     "Columns were matched by name: %" PRId64 " of %" PRId64 " are used.", count,
                     own.count);
}

weyl_status cli_refuse_entry(const weyl_table *table, int64_t row, int64_t col, weyl_error *error) {
    const weyl_named_table all = {table->matrix, NULL, {table->row_names, table->col_names}};
    return cli_blame(table, weyl_require_entry(&all, row, col, error), error);
}

weyl_status cli_refuse_gaps(const weyl_table *table, const int64_t *places, int64_t count,
                            weyl_error *error) {
    for (int64_t i = 0; i < table->matrix.rows; i++)
        for (int64_t j = 0; j < count; j++)
            WEYL_TRY(cli_refuse_entry(table, i, places ? places[j] : j, error));
    return WEYL_OK;
}
