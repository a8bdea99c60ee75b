#include "io/arrays/features.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/notes.h"
#include "io/cells/cell.h"

static int by_name_and_place(const void *a, const void *b) {
    const char **const first = *(const char **const *)a;
    const char **const second = *(const char **const *)b;
    const int order = strcmp(*first, *second);
    return order ? order : (first > second) - (first < second);
}

/// TBCE, TBCE-1, TBCE-2, as scanpy has them.
static weyl_status make_unique(weyl_table *table, int64_t count, weyl_error *error) {
    WEYL_SCRATCH(scratch);
    const char ***sorted = NULL;
    WEYL_ALLOC(sorted, &scratch, count, 1, error);
    for (int64_t i = 0; i < count; i++)
        sorted[i] = (const char **)table->col_names + i;
    qsort((void *)sorted, (size_t)count, sizeof *sorted, by_name_and_place);
    const char *example = NULL;
    for (int64_t i = 1, first = 0; i < count; i++) {
        if (strcmp(*sorted[i], *sorted[first]) != 0) {
            first = i;
            continue;
        }
        const size_t room = strlen(*sorted[i]) + sizeof "-" + 20;
        char *name = NULL;
        WEYL_ALLOC(name, &table->memory, (int64_t)room, 1, error);
        (void)snprintf(name, room, "%s-%" PRId64, *sorted[i], i - first);
        *sorted[i] = name;
        example = example ? example : name;
    }
    if (!example)
        return WEYL_OK;
    return weyl_note(&table->notes, &table->memory, error,
                     "Gene names that repeat were numbered, as in %s.",
                     weyl_excerpt_of(example, (int64_t)strlen(example)).text);
}

weyl_status weyl_settle_features(weyl_reader *reader, const char *const *types, int64_t count) {
    weyl_table *table = reader->table;
    weyl_error *error = reader->job.error;
    if (table->col_names)
        WEYL_TRY(make_unique(table, count, error));
    if (!types || reader->options.columns)
        return WEYL_OK;
    bool *is_gene = NULL;
    int64_t genes = 0;
    const char *other = NULL;
    WEYL_ALLOC(is_gene, &table->memory, count, 1, error);
    for (int64_t i = 0; i < count; i++) {
        genes += is_gene[i] = strcmp(types[i], "Gene Expression") == 0;
        other = other || is_gene[i] ? other : types[i];
    }
    if (genes == 0 || !other)
        return WEYL_OK;
    reader->usual_columns = is_gene;
    return weyl_note(&table->notes, &table->memory, error,
                     "Only the genes were read, not %" PRId64 " features of other types (%s); "
                     "--columns 1- reads all.",
                     count - genes, weyl_excerpt_of(other, (int64_t)strlen(other)).text);
}
