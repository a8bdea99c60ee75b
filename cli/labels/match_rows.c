// Which labels identify the rows of two tables, and the order that they give.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/matrix.h"
#include "base/notes.h"
#include "io/cells/cell.h"
#include "io/table/frame.h"
#include "labels/match.h"
#include "labels/names.h"
#include "options/settings.h"

enum { OWN, LEAD, MOST_KEYS = 32 };
static const char SEPARATOR[] = " / ";

/// A column of labels in each table.
typedef struct {
    const char *title;
    cli_names sides[2];
    bool is_label; ///< Else numbers that --columns left out: they count only if they match.
} key;

typedef struct {
    const weyl_table *tables[2];
    key shared[MOST_KEYS]; ///< The columns that have one name in both.
    int shared_count;
    key first;             ///< Each table's first labels, whatever their names.
    const int64_t *places; ///< Of the lead's rows in the other table, once that is settled.
    const char *settled_by;
    weyl_scratch *scratch;
    weyl_error *error;
} matching;

static const weyl_frame *named_frame(const weyl_table *table) {
    return table->frame && table->frame->names && !table->transposed ? table->frame : NULL;
}

static bool holds_labels(const weyl_frame *frame, int64_t col) {
    return frame->text[col] && frame->labels[col];
}

static cli_names first_labels(const weyl_table *table) {
    const weyl_frame *frame = table->transposed ? NULL : table->frame;
    const bool numbers = frame && table->row_names == frame->text[0] && !frame->labels[0];
    return (cli_names){numbers ? NULL : table->row_names, table->matrix.rows};
}

/// -1 if there is none.
static int64_t column_named(const weyl_frame *frame, const char *name) {
    for (int64_t col = 0; col < frame->width && *name; col++)
        if (strcasecmp(frame->names[col], name) == 0)
            return col;
    return -1;
}

/// Whether `labels` are numbers that differ from those in column `at` of the other table's file.
static bool disagree(const char *const *labels, const weyl_table *other, int64_t at) {
    int64_t col = 0;
    while (other->places[col] != at)
        col++;
    bool differ = false;
    for (int64_t i = 0; i < other->matrix.rows; i++) {
        const weyl_cell cell = weyl_classify(labels[i], (int64_t)strlen(labels[i]));
        if (!weyl_is_numeric(cell))
            return false;
        differ |= cell.value != weyl_get(&other->matrix, i, col);
    }
    return differ;
}

/// Times and counters are known as labels by their order, so a shuffled copy looks like data.
static weyl_status refuse_half_labels(const weyl_table *table, const weyl_table *other,
                                      weyl_error *error) {
    const weyl_frame *frame = named_frame(table);
    const weyl_frame *theirs = named_frame(other);
    for (int64_t col = 0; frame && theirs && !theirs->chosen && col < frame->width; col++) {
        const int64_t at = holds_labels(frame, col) ? column_named(theirs, frame->names[col]) : -1;
        if (at >= 0 && !theirs->text[at] && disagree(frame->text[col], other, at))
            return weyl_fail(error, WEYL_ERR_DATA,
                             "column '%.60s' holds labels in %.120s but looks like data in %.120s; "
                             "sort both by it, or put it first and use --labels yes",
                             frame->names[col], table->name, other->name);
    }
    return WEYL_OK;
}

static void find_shared(matching *m) {
    const weyl_frame *own = named_frame(m->tables[OWN]);
    const weyl_frame *lead = named_frame(m->tables[LEAD]);
    const int64_t rows = m->tables[OWN]->matrix.rows;
    for (int64_t col = 0; own && lead && col < lead->width && m->shared_count < MOST_KEYS; col++) {
        if (!lead->text[col] || (col > 0 && !lead->labels[col]))
            continue;
        const int64_t at = column_named(own, lead->names[col]);
        if (at >= 0 && own->text[at])
            m->shared[m->shared_count++] = (key){lead->names[col],
                                                 {{own->text[at], rows}, {lead->text[col], rows}},
                                                 own->labels[at] || lead->labels[col]};
    }
}

static bool counts_rows(cli_names list) {
    const int64_t start = list.names[0][0] == '1';
    for (int64_t i = 0; i < list.count; i++) {
        char *end = NULL;
        if (strtoll(list.names[i], &end, 10) != start + i || *end)
            return false;
    }
    return true;
}

static weyl_status pair_up(const matching *m, const key *k, cli_pairing *found) {
    return cli_locate(m->scratch, k->sides[OWN], k->sides[LEAD], found, m->error);
}

static weyl_status refuse(const matching *m, const char *cause) {
    return weyl_fail(m->error, WEYL_ERR_DATA,
                     "the row labels of %.120s and %.120s cannot be matched: %s; correct them, or "
                     "use --labels no to pair rows by position",
                     m->tables[LEAD]->name, m->tables[OWN]->name, cause);
}

/// Takes the order of a key that pairs every row with one other. All such keys must agree.
static weyl_status try_identifier(matching *m, const key *k) {
    cli_pairing found;
    WEYL_TRY(pair_up(m, k, &found));
    if (found.stray)
        return WEYL_OK;
    const size_t size = (size_t)k->sides[OWN].count * sizeof *found.places;
    if (m->places && memcmp(m->places, found.places, size) != 0) {
        char cause[128];
        (void)snprintf(cause, sizeof cause, "'%.40s' and '%.40s' give different orders",
                       m->settled_by, k->title);
        return refuse(m, cause);
    }
    m->places = found.places;
    m->settled_by = k->title;
    return WEYL_OK;
}

/// Takes the order of `k`, or refuses it.
static weyl_status insist(matching *m, const key *k) {
    cli_pairing found;
    WEYL_TRY(pair_up(m, k, &found));
    if (!found.stray) {
        m->places = found.places;
        return WEYL_OK;
    }
    if (cli_are_equal(k->sides[OWN], k->sides[LEAD]))
        return WEYL_OK;
    char cause[128];
    (void)snprintf(cause, sizeof cause, "'%.80s' %s", found.stray,
                   found.is_absent ? "is only in the first" : "repeats");
    return refuse(m, cause);
}

/// Groups without a common value, such as "before" and "after", say nothing about the order.
static weyl_status is_telling(const matching *m, const key *k, bool *telling) {
    cli_pairing found;
    WEYL_TRY(pair_up(m, k, &found));
    *telling = k->is_label &&
               (found.any_common || !(cli_repeats(k->sides[OWN]) || cli_repeats(k->sides[LEAD])));
    return WEYL_OK;
}

static weyl_status join(const matching *m, cli_names *list, cli_names more) {
    const char **joined = NULL;
    char *text = NULL;
    size_t size = 0;
    for (int64_t i = 0; i < more.count; i++)
        size += strlen(list->names[i]) + strlen(more.names[i]) + sizeof SEPARATOR;
    WEYL_ALLOC(joined, m->scratch, more.count, 1, m->error);
    WEYL_ALLOC(text, m->scratch, (int64_t)size, 1, m->error);
    for (int64_t i = 0; i < more.count; i++) {
        joined[i] = text;
        text = stpcpy(stpcpy(stpcpy(text, list->names[i]), SEPARATOR), more.names[i]) + 1;
    }
    list->names = joined;
    return WEYL_OK;
}

/// All shared columns as one key, as with subject and visit.
static weyl_status try_together(matching *m) {
    key all = {0};
    for (const key *k = m->shared; k < m->shared + m->shared_count; k++) {
        bool telling = false;
        WEYL_TRY(is_telling(m, k, &telling));
        for (int side = OWN; telling && all.title && side <= LEAD; side++)
            WEYL_TRY(join(m, &all.sides[side], k->sides[side]));
        if (telling && !all.title)
            all = *k;
    }
    return all.title ? insist(m, &all) : WEYL_OK;
}

static weyl_status find_order(matching *m) {
    const cli_names *first = m->first.sides;
    // A numbering that a program added on saving says nothing that position does not.
    const bool labelled = first[OWN].names && first[LEAD].names &&
                          !(counts_rows(first[OWN]) && cli_are_equal(first[OWN], first[LEAD]));
    find_shared(m);
    for (int i = 0; i < m->shared_count; i++)
        WEYL_TRY(try_identifier(m, &m->shared[i]));
    if (labelled && !m->places)
        WEYL_TRY(try_identifier(m, &m->first));
    if (!m->places)
        WEYL_TRY(try_together(m));
    bool telling = false;
    if (labelled && !m->places)
        WEYL_TRY(is_telling(m, &m->first, &telling));
    return telling ? insist(m, &m->first) : WEYL_OK;
}

weyl_status cli_match_rows(weyl_table *table, const weyl_table *lead, weyl_matrix *rows,
                           weyl_error *error) {
    const int64_t count = lead->matrix.rows;
    *rows = table->matrix;
    if (rows->rows != count)
        return weyl_fail(error, WEYL_ERR_DATA,
                         "%.150s has %" PRId64 " rows but %.150s has %" PRId64
                         "; each needs one row for each observation",
                         lead->name, count, table->name, rows->rows);
    if (table == lead || count == 0 || cli_settings.reading.labels == WEYL_NO)
        return WEYL_OK;
    WEYL_SCRATCH(scratch);
    matching m = {.tables = {table, lead},
                  .first = {"the first labels", {first_labels(table), first_labels(lead)}, true},
                  .scratch = &scratch,
                  .error = error};
    for (int side = OWN; side <= LEAD; side++)
        WEYL_TRY(refuse_half_labels(m.tables[side], m.tables[!side], error));
    WEYL_TRY(find_order(&m));
    bool moved = false;
    for (int64_t i = 0; m.places && i < count; i++)
        moved |= m.places[i] != i;
    if (!moved)
        return WEYL_OK;
    WEYL_TRY(cli_gather(&table->memory, table->matrix, m.places, count, rows, error));
    return weyl_note(&table->notes, &table->memory, error,
                     "The rows of %s were put in the order of %s, by label.", table->name,
                     lead->name);
}
