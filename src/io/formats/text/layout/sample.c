#include "io/formats/text/layout/sample.h"

#include <string.h>

enum { ENOUGH_BYTES = 1 << 16, ENOUGH_ROWS = 8 };

static weyl_status sample_row(weyl_cursor *cursor, weyl_scratch *scratch, weyl_sample_row *row,
                              weyl_error *error) {
    weyl_cell cells[WEYL_SAMPLE_COLS];
    for (weyl_text_field field = {0}; !field.last;) {
        field = weyl_next_field(cursor);
        row->width++;
        if (field.size > 0)
            row->filled = row->width;
        if (row->seen < WEYL_SAMPLE_COLS) {
            const weyl_cell cell = weyl_classify(field.text, field.size);
            cells[row->seen++] = cell;
            row->numbers += weyl_is_numeric(cell);
            row->words += cell.kind == WEYL_CELL_WORD;
        }
    }
    WEYL_ALLOC(row->cells, scratch, row->seen, 1, error);
    memcpy(row->cells, cells, (size_t)row->seen * sizeof *cells);
    return WEYL_OK;
}

// The width that holds the most cells, so that short lines above a table count for little.
static void find_width(weyl_sample *sample) {
    for (int64_t i = 0; i < sample->count; i++) {
        weyl_sample rival = {sample->rows, sample->count, .width = sample->rows[i].width};
        if (rival.width == sample->width)
            continue;
        for (const weyl_sample_row *row = rival.rows; row < rival.rows + rival.count; row++) {
            if (row->width == rival.width) {
                rival.usual_rows++;
                rival.numbers += row->numbers;
                rival.words += row->words;
            }
        }
        const bool fuller = rival.numbers + rival.words > sample->numbers + sample->words;
        const bool alike = (rival.numbers > 0) == (sample->numbers > 0);
        if (i == 0 || (alike ? fuller : rival.numbers > 0))
            *sample = rival;
    }
}

static weyl_status sample_with(weyl_cursor cursor, char delimiter, weyl_scratch *scratch,
                               weyl_sample *sample, weyl_error *error) {
    const char *const first = cursor.at;
    cursor.delimiter = delimiter;
    *sample = (weyl_sample){0};
    WEYL_ALLOC(sample->rows, scratch, WEYL_SAMPLE_ROWS, 1, error);
    for (int64_t numeric = 0; sample->count < WEYL_SAMPLE_ROWS &&
                              (numeric < ENOUGH_ROWS || cursor.at - first < ENOUGH_BYTES);) {
        weyl_skipped skipped = {0};
        if (!weyl_seek_row(&cursor, cursor.end, &skipped))
            break;
        weyl_sample_row *row = &sample->rows[sample->count++];
        *row = (weyl_sample_row){.start = cursor, .comment = skipped.comment};
        WEYL_TRY(sample_row(&cursor, scratch, row, error));
        numeric += row->numbers > 0 || cursor.at - row->start.at > ENOUGH_BYTES;
    }
    find_width(sample);
    return WEYL_OK;
}

static bool is_better(const weyl_sample *rival, const weyl_sample *best) {
    if (rival->width < 2 || best->width < 2)
        return rival->width >= 2 && (rival->numbers > 0 || best->numbers == 0);
    if (rival->rows->start.delimiter != ' ')
        return rival->numbers > best->numbers;
    // Labels and thousands hold spaces too. Prefer spaces only to a delimiter that few rows have,
    // or to commas that were decimal marks.
    if (2 * best->usual_rows < rival->usual_rows)
        return rival->numbers > best->numbers;
    return best->rows->start.delimiter == ',' && rival->numbers > 0 &&
           rival->numbers >= best->numbers && rival->words < best->words;
}

weyl_status weyl_sample_text(weyl_cursor start, weyl_scratch *scratch, weyl_sample *sample,
                             weyl_error *error) {
    if (start.delimiter)
        return sample_with(start, start.delimiter, scratch, sample, error);
    weyl_cursor end = start;
    end.delimiter = ' ';
    weyl_skipped skipped = {0};
    for (int rows = 0; rows < WEYL_SAMPLE_ROWS && weyl_seek_row(&end, end.end, &skipped); rows++)
        weyl_skip_line(&end);
    bool any = false;
    for (const char *delimiter = "\t;,| "; *delimiter; delimiter++) { // Ties go to the first.
        if (!memchr(start.at, *delimiter, (size_t)(end.at - start.at)) && (any || delimiter[1]))
            continue;
        weyl_sample rival;
        WEYL_TRY(sample_with(start, *delimiter, scratch, &rival, error));
        if (!any || is_better(&rival, sample))
            *sample = rival;
        any = true;
    }
    return WEYL_OK;
}
