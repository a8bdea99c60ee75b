#include "labels/names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/matrix.h"
#include "io/cells/cell.h"

typedef struct {
    const char *name;
    int64_t place;
    bool taken;
} entry;

static int by_name(const void *a, const void *b) {
    return weyl_compare_names(((const entry *)a)->name, ((const entry *)b)->name);
}

bool cli_are_equal(cli_names a, cli_names b) {
    for (int64_t i = 0; i < a.count && a.count == b.count; i++)
        if (weyl_compare_names(a.names[i], b.names[i]) != 0)
            return false;
    return a.count == b.count;
}

/// Marks the names that repeat as taken, and tells whether there are any.
static bool sort(cli_names list, entry *sorted) {
    bool repeats = false;
    for (int64_t i = 0; i < list.count; i++)
        sorted[i] = (entry){list.names[i], i, false};
    qsort(sorted, (size_t)list.count, sizeof *sorted, by_name);
    for (int64_t i = 1; i < list.count; i++)
        if (by_name(sorted + i - 1, sorted + i) == 0)
            repeats = sorted[i - 1].taken = sorted[i].taken = true;
    return repeats;
}

weyl_status cli_locate(weyl_scratch *keep, cli_names own, cli_names wanted, cli_pairing *out,
                       weyl_error *error) {
    WEYL_SCRATCH(scratch);
    entry *sorted = NULL;
    *out = (cli_pairing){0};
    WEYL_ALLOC(sorted, &scratch, own.count, 1, error);
    WEYL_ALLOC_ZEROS(out->places, keep, wanted.count, 1, error);
    (void)sort(own, sorted);
    for (int64_t i = 0; i < wanted.count && !(out->stray && out->any_common); i++) {
        const entry key = {.name = wanted.names[i]};
        entry *found = bsearch(&key, sorted, (size_t)own.count, sizeof *sorted, by_name);
        out->any_common |= found != NULL;
        if (found && !found->taken) {
            found->taken = true;
            out->places[i] = found->place;
        } else if (!out->stray) {
            out->stray = key.name;
            out->is_absent = !found;
        }
    }
    return WEYL_OK;
}

bool cli_repeats(cli_names list) {
    enum { MOST = 2048 };
    entry sorted[MOST];
    return sort((cli_names){list.names, weyl_min(list.count, MOST)}, sorted);
}

weyl_status cli_gather(weyl_scratch *keep, weyl_matrix a, const int64_t *places, int64_t count,
                       weyl_matrix *out, weyl_error *error) {
    WEYL_TRY(weyl_alloc_matrix(keep, a.type, count, a.cols, out, error));
    if (weyl_stored_by_rows(&a)) {
        for (int64_t i = 0; i < count; i++)
            for (int64_t j = 0; j < a.cols; j++)
                weyl_set(out, i, j, weyl_get(&a, places[i], j));
        return WEYL_OK;
    }
    *out = weyl_col_major(out->data, a.type, count, a.cols); // So that both are walked in order.
    for (int64_t j = 0; j < a.cols; j++)
        for (int64_t i = 0; i < count; i++)
            weyl_set(out, i, j, weyl_get(&a, places[i], j));
    return WEYL_OK;
}

weyl_status cli_number_names(weyl_scratch *keep, const char *prefix, int64_t count,
                             const char **names, weyl_error *error) {
    const size_t size = strlen(prefix) + 21;
    char *text = NULL;
    WEYL_ALLOC(text, keep, count, (int64_t)size, error);
    for (int64_t i = 0; i < count; i++, text += size) {
        snprintf(text, size, "%s%" PRId64, prefix, i + 1);
        names[i] = text;
    }
    return WEYL_OK;
}
