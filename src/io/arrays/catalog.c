#include "io/arrays/catalog.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/notes.h"
#include "io/cells/cell.h"

weyl_status weyl_list_dataset(weyl_reader *reader, weyl_catalog *catalog, const char *name,
                              const weyl_npy *like) {
    weyl_dataset *added = NULL;
    char *copy = NULL;
    for (int axis = 0; axis < weyl_min(like->axes, WEYL_MOST_AXES); axis++)
        if (like->shape[axis] < 1)
            return WEYL_OK;
    WEYL_ALLOC(added, &reader->table->memory, 1, 1, reader->job.error);
    WEYL_ALLOC(copy, &reader->table->memory, (int64_t)strlen(name) + 1, 1, reader->job.error);
    *added = (weyl_dataset){.name = memcpy(copy, name, strlen(name) + 1), .axes = like->axes};
    memcpy(added->shape, like->shape, sizeof added->shape);
    *(catalog->last ? &catalog->last->next : &catalog->first) = added;
    catalog->last = added;
    return weyl_poll(&reader->job, NAN);
}

/// 0 for a single number, 1 for a vector and 2 for anything larger.
static int standing(const weyl_dataset *d) {
    bool single = d->axes <= WEYL_MOST_AXES;
    for (int axis = 0; axis < d->axes && single; axis++)
        single = d->shape[axis] == 1;
    return single ? 0 : d->axes == 1 ? 1 : 2;
}

typedef struct {
    char text[350];
} listing;

/// "a (3 x 5), b (9)": the arrays of at least this standing, other than `except`.
static listing list(const weyl_catalog *catalog, int least, const weyl_dataset *except) {
    enum { LONGEST_ITEM = 150, SHOWN_AXES = 4 };
    listing out = {""};
    char *at = out.text;
    for (const weyl_dataset *d = catalog->first; d; d = d->next) {
        if (d == except || standing(d) < least)
            continue;
        at = stpcpy(at, at > out.text ? ", " : "");
        if (at + LONGEST_ITEM > out.text + sizeof out.text) {
            (void)stpcpy(at, "...");
            break;
        }
        at = stpcpy(at, weyl_excerpt_of(d->name, (int64_t)strlen(d->name)).text);
        for (int axis = 0; axis < weyl_min(d->axes, SHOWN_AXES); axis++)
            at +=
                snprintf(at, sizeof " x " + 19, "%s%" PRId64, axis ? " x " : " (", d->shape[axis]);
        at = stpcpy(at, d->axes > SHOWN_AXES ? " x ...)" : d->axes > 0 ? ")" : "");
    }
    return out;
}

static const weyl_dataset *find(const weyl_catalog *catalog, const char *name) {
    const weyl_dataset *alike = NULL;
    for (const weyl_dataset *d = catalog->first; d; d = d->next) {
        if (strcmp(d->name, name) == 0)
            return d;
        // The field of a MATLAB struct is run.spectra, and from version 7.3 also run/spectra.
        size_t i = 0;
        while (name[i] && d->name[i] &&
               (name[i] == d->name[i] || (strchr("./", name[i]) && strchr("./", d->name[i]))))
            i++;
        alike = !name[i] && !d->name[i] ? d : alike;
    }
    return alike;
}

weyl_status weyl_choose_dataset(weyl_reader *reader, const weyl_catalog *catalog,
                                const char *usual) {
    weyl_table *table = reader->table;
    weyl_error *error = reader->job.error;
    const char *asked = reader->options.name;
    if (!catalog->first)
        return weyl_fail(error, WEYL_ERR_DATA,
                         "it holds no array of numbers; save the matrix as a plain array");
    const weyl_dataset *leader = catalog->first;
    int best = standing(leader);
    int64_t rivals = 0;
    for (const weyl_dataset *d = leader->next; d; d = d->next) {
        if (standing(d) < best)
            continue;
        rivals = standing(d) == best ? rivals + 1 : 0;
        best = standing(d);
        leader = d;
    }
    const weyl_dataset *chosen = asked || usual ? find(catalog, asked ? asked : usual) : NULL;
    if (asked && !chosen)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "it has no array of numbers called \"%s\"; give --name one of: %s",
                         weyl_excerpt_of(asked, (int64_t)strlen(asked)).text,
                         list(catalog, best, NULL).text);
    if (!chosen && rivals > 0)
        return weyl_fail(error, WEYL_ERR_DATA,
                         "it holds %" PRId64 " matrices; choose one with --name: %s", rivals + 1,
                         list(catalog, best, NULL).text);
    if (!chosen && usual)
        WEYL_TRY(weyl_note(&table->notes, &table->memory, error,
                           "It has no %s, so the array %s was read.", usual,
                           weyl_excerpt_of(leader->name, (int64_t)strlen(leader->name)).text));
    chosen = chosen ? chosen : leader;
    table->dataset = chosen->name;
    const listing others = list(catalog, rivals > 0 ? best : 1, chosen);
    if (asked || !*others.text)
        return WEYL_OK;
    return weyl_note(&table->notes, &table->memory, error,
                     "The array %s was read; --name can choose another: %s.",
                     weyl_excerpt_of(chosen->name, (int64_t)strlen(chosen->name)).text,
                     others.text);
}

weyl_status weyl_note_unread_names(weyl_reader *reader, const char *name) {
    return weyl_note(&reader->table->notes, &reader->table->memory, reader->job.error,
                     "The names in %s could not be read as UTF-8 text, so only positions identify "
                     "those rows or columns.",
                     weyl_excerpt_of(name, (int64_t)strlen(name)).text);
}
