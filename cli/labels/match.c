#include "labels/match.h"

#include "base/matrix.h"
#include "base/notes.h"
#include "labels/names.h"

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

weyl_status cli_match_covariance(weyl_table *table, const char *const *names, int64_t count,
                                 weyl_matrix *covariance, weyl_error *error) {
    const weyl_matrix a = *covariance = table->matrix;
    const bool across = a.cols > 1 && (table->col_names || a.rows != a.cols);
    const cli_names own = {across ? table->col_names : table->row_names, across ? a.cols : a.rows};
    const cli_names wanted = {names, count};
    if (!own.names || !names || cli_are_equal(own, wanted) ||
        (a.rows != a.cols && weyl_min(a.rows, a.cols) > 1)) // The library refuses that shape.
        return WEYL_OK;
    cli_pairing found;
    WEYL_TRY(cli_locate(&table->memory, own, wanted, &found, error));
    if (!found.any_common)
        return WEYL_OK;
    if (found.stray)
        return weyl_fail(error, WEYL_ERR_DATA,
                         "%.300s: '%.80s' %s; give it the names that the data has, or none",
                         table->name, found.stray,
                         found.is_absent ? "is not among its names" : "repeats");
    for (int side = 0; side < 2; side++) {
        if (covariance->rows == own.count)
            WEYL_TRY(
                cli_gather(&table->memory, *covariance, found.places, count, covariance, error));
        *covariance = weyl_transposed(*covariance);
    }
    return WEYL_OK;
}
