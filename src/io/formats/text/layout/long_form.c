// A table is in long form if it has one column of values, and other columns whose entries repeat
// but together identify each row.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/matrix.h"
#include "base/notes.h"
#include "io/formats/text/layout/layout.h"

// Chosen to hold many spectra of a map, and to cost little beside reading.
enum { FEWEST_ROWS = 20, MOST_ROWS = 1 << 15, MOST_COLUMNS = 8 };
// Keys that are numbers could be measurements. Unrelated ones would give this many equal pairs of
// rows, so that there are none by chance with probability e^-10.
static const double EXPECTED_TIES = 10;

static uint64_t mix(uint64_t hash, uint64_t more) {
    hash = (hash ^ more) * 0x9E3779B97F4A7C15U; // 2^64 over the golden ratio.
    return hash ^ hash >> 32;
}

static uint64_t hash_cell(const weyl_table *table, int64_t row, int64_t col, int64_t number) {
    uint64_t hash = 1;
    if (table->frame->text[col]) {
        for (const char *at = table->frame->text[col][row]; *at; at++)
            hash = mix(hash, (unsigned char)*at);
        return hash;
    }
    memcpy(&hash, weyl_address(&table->matrix, row, number), sizeof hash);
    return mix(mix(1, hash), 1);
}

/// The chance that two of the rows are equal, and how many differ. `slots` has 2 `rows` places.
static double chance_of_tie(const uint64_t *hashes, int64_t rows, int32_t (*slots)[2],
                            int64_t *distinct) {
    double ties = 0;
    memset(slots, 0, 2 * (size_t)rows * sizeof *slots);
    *distinct = 0;
    for (int64_t row = 0; row < rows; row++) {
        uint32_t at = (uint32_t)(hashes[row] >> 20) % (uint32_t)(2 * rows);
        while (slots[at][1] > 0 && hashes[slots[at][0]] != hashes[row])
            at = at + 1 < 2 * rows ? at + 1 : 0;
        slots[at][0] = (int32_t)row;
        *distinct += slots[at][1] == 0;
        ties += slots[at][1]++;
    }
    return ties / ((double)rows * (double)(rows - 1) / 2);
}

typedef struct {
    int64_t keys[MOST_COLUMNS], key_count, value;
} long_form;

static weyl_status find_keys(const weyl_table *table, long_form *form, weyl_error *error) {
    WEYL_SCRATCH(scratch);
    const weyl_frame *frame = table->frame;
    const int64_t rows = weyl_min(table->matrix.rows, MOST_ROWS);
    uint64_t *hashes = NULL; // Of each column, then of the keys together.
    int32_t(*slots)[2] = NULL;
    WEYL_ALLOC(hashes, &scratch, frame->width + 1, rows, error);
    WEYL_ALLOC(slots, &scratch, 2, rows, error);
    double chances[MOST_COLUMNS];
    int64_t distinct[MOST_COLUMNS];
    long_form found = {.value = -1};
    for (int64_t col = 0, number = 0; col < frame->width; number += !frame->text[col++]) {
        for (int64_t row = 0; row < rows; row++)
            hashes[col * rows + row] = hash_cell(table, row, col, number);
        chances[col] = chance_of_tie(hashes + col * rows, rows, slots, &distinct[col]);
        if (!frame->text[col] && 2 * distinct[col] > rows) {
            if (found.value >= 0)
                return WEYL_OK;
            found.value = col;
        }
    }
    found.value = found.value >= 0 ? found.value : table->places[table->matrix.cols - 1];
    uint64_t *together = memset(hashes + frame->width * rows, 0, (size_t)rows * sizeof *hashes);
    double ties = (double)rows * (double)(rows - 1) / 2;
    bool numbers = false;
    for (int64_t col = 0; col < frame->width; col++) {
        if (col == found.value || 2 * distinct[col] > rows || distinct[col] == 1)
            continue;
        found.keys[found.key_count++] = col;
        ties *= chances[col];
        numbers |= !frame->text[col];
        for (int64_t row = 0; row < rows; row++)
            together[row] = mix(together[row], hashes[col * rows + row]);
    }
    if (found.key_count >= 2 && (!numbers || ties >= EXPECTED_TIES) &&
        chance_of_tie(together, rows, slots, distinct) == 0)
        *form = found;
    return WEYL_OK;
}

/// As pandas names it.
static weyl_line_name name_of(const weyl_frame *frame, int64_t col) {
    weyl_line_name name;
    if (frame->names)
        (void)snprintf(
            name.text, sizeof name.text, "\"%.36s\"",
            weyl_excerpt_of(frame->names[col], weyl_min((int64_t)strlen(frame->names[col]), 32))
                .text);
    else
        (void)snprintf(name.text, sizeof name.text, "%" PRId64, col);
    return name;
}

weyl_status weyl_check_long_form(weyl_reader *reader) {
    weyl_table *table = reader->table;
    const weyl_frame *frame = table->frame;
    const weyl_read_options *options = &reader->options;
    long_form form = {.key_count = 0};
    if (frame->width < 3 || frame->width > MOST_COLUMNS || table->matrix.rows < FEWEST_ROWS ||
        options->columns || options->needed)
        return WEYL_OK;
    WEYL_TRY(find_keys(table, &form, reader->job.error));
    if (form.key_count == 0)
        return WEYL_OK;
    char index[MOST_COLUMNS * sizeof(weyl_line_name)] = "";
    char *end = index;
    for (int64_t i = 0; i + 1 < form.key_count; i++)
        end = stpcpy(stpcpy(end, i > 0 ? ", " : ""), name_of(frame, form.keys[i]).text);
    char pivot[sizeof index + 3 * sizeof(weyl_line_name)];
    (void)snprintf(pivot, sizeof pivot, "table.pivot(index=[%s], columns=%s, values=%s)", index,
                   name_of(frame, form.keys[form.key_count - 1]).text,
                   name_of(frame, form.value).text);
    if (options->shared) // Beside another table it can be a design, with a row for each case.
        return weyl_note(&table->notes, &table->memory, reader->job.error,
                         "It seems to be in long form, one value a row; pandas makes it a matrix "
                         "with %s.",
                         pivot);
    return weyl_fail(reader->job.error, WEYL_ERR_DATA,
                     "it is a table in long form, one value a row; pivot it to a matrix, with "
                     "pivot_wider in R or in pandas with %s, or read it as it is with --columns",
                     pivot);
}
