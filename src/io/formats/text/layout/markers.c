// Lines that mark where a table begins and ends, or that state its size.
#include "io/formats/text/layout/markers.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/matrix.h"
#include "base/notes.h"

enum { LONGEST_MARKER = 80 };

static bool is_padding(char c) {
    return c && strchr(" \t\r\n,;", c);
}

/// Where "end" stands as a word in a line that can be no row of a table, or NULL.
static const char *find_end(const char *line, const char *end) {
    const char *found = NULL;
    const bool spaces = memchr(line, ' ', (size_t)(end - line));
    if (spaces && (isalnum((unsigned char)*line) || *line == '#' || *line == '"'))
        return NULL;
    for (const char *at = line; at < end; at++) {
        if (isdigit((unsigned char)*at) || strchr("\t,;|", *at))
            return NULL;
        if (end - at >= 3 && strncasecmp(at, "end", 3) == 0 &&
            (at == line || !isalpha((unsigned char)at[-1])) &&
            (at + 3 == end || !isalpha((unsigned char)at[3])))
            found = at;
    }
    return found;
}

/// Whether the line at `at` is `marker` with `word` in the place of its "end".
static bool is_partner(weyl_cursor at, const char *marker, const char *end_word, const char *end,
                       const char *word) {
    const char *const parts[] = {marker, word, end_word + 3};
    const int64_t sizes[] = {end_word - marker, (int64_t)strlen(word), end - end_word - 3};
    for (int i = 0; i < 3; at.at += sizes[i++])
        if (at.end - at.at < sizes[i] || strncasecmp(at.at, parts[i], (size_t)sizes[i]) != 0)
            return false;
    return at.at == at.end || is_padding(*at.at);
}

weyl_status weyl_pass_markers(weyl_reader *reader, weyl_cursor *text) {
    const char *end = text->end;
    while (end > text->at && is_padding(end[-1]))
        end--;
    const char *marker = end;
    while (marker > text->at && end - marker < LONGEST_MARKER && marker[-1] != '\n' &&
           marker[-1] != '\r')
        marker--;
    const char *word =
        marker > text->at && end - marker < LONGEST_MARKER ? find_end(marker, end) : NULL;
    if (!word)
        return WEYL_OK;
    weyl_table *table = reader->table;
    const weyl_cell_excerpt shown = weyl_excerpt_of(marker, end - marker);
    weyl_cursor line = *text;
    for (line.end = marker; line.at < marker;) {
        const bool begins = is_partner(line, marker, word, end, "begin") ||
                            is_partner(line, marker, word, end, "start");
        weyl_skip_line(&line);
        if (begins) {
            *text = line;
            return weyl_note(&table->notes, &table->memory, reader->job.error,
                             "The table lies between the marker on line %" PRId64 " and %s.",
                             line.line - 1, shown.text);
        }
    }
    text->end = marker;
    return weyl_note(&table->notes, &table->memory, reader->job.error,
                     "The last line, %s, marks the end of the table.", shown.text);
}

static bool is_count(weyl_cell cell) {
    return cell.kind == WEYL_CELL_NUMBER && cell.mark == WEYL_MARK_NONE && cell.value >= 0 &&
           cell.value < 0x1p53 && cell.value == (double)(int64_t)cell.value;
}

weyl_stated_size weyl_pass_size_line(weyl_sample *sample) {
    const weyl_sample_row *row = sample->rows;
    const bool version = *row->start.at == '#' && row->filled == 1; // As a spreadsheet pads it.
    row += version;
    const int64_t below = sample->rows + sample->count - row - 1;
    if (below < 1 || (row->filled != 2 && row->filled != 4) || row->filled >= sample->width ||
        (row->width > row->filled && !version))
        return (weyl_stated_size){0};
    int64_t sizes[4] = {0};
    for (int64_t i = 0; i < row->filled; i++) {
        if (!is_count(row->cells[i]))
            return (weyl_stated_size){0};
        sizes[i] = (int64_t)row->cells[i].value;
    }
    // Up to two columns of labels, or one beside the number of others that GCT 1.3 states.
    int64_t width = 0;
    for (int64_t i = 1; i <= below; i++)
        width = weyl_max(width, row[i].width == sample->width ? row[i].filled : 0);
    const int64_t labels = width - sizes[1];
    if (sizes[0] < 2 || sizes[1] == 0 || sizes[3] >= below ||
        (row->filled == 4 ? labels != sizes[2] + 1 : labels < 0 || labels > 2))
        return (weyl_stated_size){0};
    const weyl_stated_size stated = {row->start.line, sizes[0], labels,
                                     sizes[3] ? sizes[3] + 1 : 0};
    sample->rows += version + 1;
    sample->count = below;
    return stated;
}
