#include "match.h"

#include <stdlib.h>
#include <string.h>

#include "base/notes.h"
#include "correlate/columns.h"
#include "files.h"
#include "settings.h"

typedef struct {
    const char *const *names;
    int64_t count;
} name_list;

typedef struct {
    const char *name;
    int64_t place;
    bool taken;
} entry;

typedef struct {
    const char *name; ///< The first that has no single partner, or NULL.
    bool repeats;
} mismatch;

static int by_name(const void *a, const void *b) {
    return strcmp(((const entry *)a)->name, ((const entry *)b)->name);
}

static bool are_equal(name_list a, name_list b) {
    for (int64_t i = 0; i < a.count && a.count == b.count; i++)
        if (strcmp(a.names[i], b.names[i]) != 0)
            return false;
    return a.count == b.count;
}

/// Finds where each of `wanted` stands in `own`.
static weyl_status locate(weyl_scratch *keep, name_list own, name_list wanted, int64_t **places,
                          mismatch *fault, weyl_error *error) {
    WEYL_SCRATCH(scratch);
    entry *sorted = NULL;
    WEYL_TAKE(sorted, &scratch, own.count, 1, error);
    WEYL_TAKE_ZEROS(*places, keep, wanted.count, 1, error);
    for (int64_t i = 0; i < own.count; i++)
        sorted[i] = (entry){own.names[i], i, false};
    qsort(sorted, (size_t)own.count, sizeof *sorted, by_name);
    for (int64_t i = 1; i < own.count; i++)
        if (by_name(sorted + i - 1, sorted + i) == 0)
            sorted[i - 1].taken = sorted[i].taken = true;
    *fault = (mismatch){0};
    for (int64_t i = 0; i < wanted.count; i++) {
        const entry key = {.name = wanted.names[i]};
        entry *found = bsearch(&key, sorted, (size_t)own.count, sizeof *sorted, by_name);
        if (!found || found->taken) {
            *fault = (mismatch){key.name, found != NULL};
            break;
        }
        found->taken = true;
        (*places)[i] = found->place;
    }
    return WEYL_OK;
}

/// Row i of `out` is row places[i] of `a`.
static weyl_status gather(weyl_scratch *keep, weyl_matrix a, const int64_t *places, int64_t count,
                          weyl_matrix *out, weyl_error *error) {
    WEYL_TRY(weyl_take_matrix(keep, a.type, count, a.cols, out, error));
    for (int64_t i = 0; i < count; i++)
        for (int64_t j = 0; j < a.cols; j++)
            weyl_set(out, i, j, weyl_get(&a, places[i], j));
    return WEYL_OK;
}

weyl_status cli_match_rows(weyl_table *table, const weyl_table *lead, weyl_matrix *rows,
                           weyl_error *error) {
    const name_list own = {table->row_names, table->matrix.rows};
    const name_list wanted = {lead->row_names, lead->matrix.rows};
    *rows = table->matrix;
    if (own.count != wanted.count)
        return weyl_fail(error, WEYL_ERR_DATA,
                         "%.150s has %" PRId64 " rows but %.150s has %" PRId64
                         "; each needs one row for each observation",
                         lead->name, wanted.count, table->name, own.count);
    if (!own.names || !wanted.names || cli_settings.reading.labels == WEYL_NO ||
        are_equal(own, wanted))
        return WEYL_OK;
    int64_t *places = NULL;
    mismatch fault;
    WEYL_TRY(locate(&table->memory, own, wanted, &places, &fault, error));
    if (fault.name)
        return weyl_fail(error, WEYL_ERR_DATA,
                         "the row labels of %.120s and %.120s cannot be matched: '%.80s' %s; "
                         "correct them, or use --labels no to pair rows by position",
                         lead->name, table->name, fault.name,
                         fault.repeats ? "repeats" : "is only in the first");
    WEYL_TRY(gather(&table->memory, table->matrix, places, wanted.count, rows, error));
    return weyl_note(&table->notes, &table->memory, error,
                     "Its rows were put in the order of %s, by label.", lead->name);
}

weyl_status cli_match_columns(weyl_table *table, const char *const *names, int64_t count,
                              weyl_matrix *numbers, const int64_t **places, weyl_error *error) {
    const name_list own = {table->col_names, numbers->cols};
    const name_list wanted = {names, count};
    *places = NULL;
    if (!own.names || !names || are_equal(own, wanted))
        return own.count == count
                   ? WEYL_OK
                   : weyl_fail(error, WEYL_ERR_DATA,
                               "%.300s has %" PRId64 " columns, but the model needs %" PRId64
                               "; choose them with --columns",
                               table->name, own.count, count);
    int64_t *found = NULL;
    mismatch fault;
    WEYL_TRY(locate(&table->memory, own, wanted, &found, &fault, error));
    if (fault.name)
        return weyl_fail(error, WEYL_ERR_DATA,
                         "%.200s: the model needs %" PRId64 " columns, of which '%.80s' %s this "
                         "table's %" PRId64 "; give them the names that the model was fitted to",
                         table->name, count, fault.name,
                         fault.repeats ? "repeats in it or in" : "is not among", own.count);
    WEYL_TRY(gather(&table->memory, weyl_transposed(*numbers), found, count, numbers, error));
    *numbers = weyl_transposed(*numbers);
    *places = found;
    return weyl_note(&table->notes, &table->memory, error,
                     "Columns were matched by name: %" PRId64 " of %" PRId64 " are used.", count,
                     own.count);
}

weyl_status cli_refuse_gaps(const weyl_table *table, const int64_t *places, int64_t count,
                            weyl_error *error) {
    const weyl_named_table all = {table->matrix, NULL, {table->row_names, table->col_names}};
    for (int64_t i = 0; i < all.data.rows; i++)
        for (int64_t j = 0; j < count; j++)
            WEYL_TRY(cli_blame(table, weyl_require_entry(&all, i, places ? places[j] : j, error),
                               error));
    return WEYL_OK;
}

bool cli_repeats(const char *const *names, int64_t count) {
    enum { MOST = 2048 };
    entry sorted[MOST];
    count = weyl_min(count, MOST);
    for (int64_t i = 0; i < count; i++)
        sorted[i].name = names[i];
    qsort(sorted, (size_t)count, sizeof *sorted, by_name);
    for (int64_t i = 1; i < count; i++)
        if (by_name(sorted + i - 1, sorted + i) == 0)
            return true;
    return false;
}
