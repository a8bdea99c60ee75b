#include "io/formats/text/layout/layout.h"

#include <string.h>

#include "base/matrix.h"
#include "base/notes.h"
#include "io/formats/text/layout/roles.h"
#include "io/formats/text/layout/sample.h"
#include "io/formats/text/layout/series.h"

enum { MOST_COLUMNS = 1 << 24 };

typedef struct {
    weyl_sample sample;
    bool numeric[WEYL_SAMPLE_COLS]; // The columns that hold mostly numbers.
    int64_t numeric_count;
} outline;

// Sample rows: titles come before `header`, which ends at `body`.
typedef struct {
    int64_t header, body;
} division;

static void find_numeric_columns(outline *o) {
    for (int64_t col = 0; col < weyl_min(o->sample.width, WEYL_SAMPLE_COLS); col++) {
        int64_t balance = 0;
        for (int64_t i = 0; i < o->sample.count; i++) {
            const weyl_sample_row *row = &o->sample.rows[i];
            if (row->width == o->sample.width && row->numbers > 0)
                balance +=
                    weyl_is_numeric(row->cells[col]) - (row->cells[col].kind == WEYL_CELL_WORD);
        }
        o->numeric[col] = balance > 0;
        o->numeric_count += balance > 0;
    }
}

static int64_t words_over_numbers(const outline *o, const weyl_sample_row *row) {
    const int64_t shift = row->width == o->sample.width - 1;
    int64_t words = 0;
    for (int64_t col = 0; col < row->seen && col + shift < WEYL_SAMPLE_COLS; col++)
        words += o->numeric[col + shift] && row->cells[col].kind == WEYL_CELL_WORD;
    return words;
}

static bool spans_table(const outline *o, const weyl_sample_row *row) {
    return row->width >= o->sample.width && row->filled <= o->sample.width;
}

static bool holds_names(const outline *o, const weyl_sample_row *row) {
    if (row->filled == 1 && o->sample.width > 1)
        return false;
    return o->numeric_count == 0 ? row->words > 0
                                 : 2 * words_over_numbers(o, row) > o->numeric_count;
}

// Whether the row, whatever its width, has too many numbers to be a title.
static bool holds_data(const outline *o, const weyl_sample_row *row) {
    if (row->words == 0)
        return row->numbers >= 2 || (row->numbers == 1 && o->sample.width <= 2);
    return row->numbers >= weyl_min(2, o->numeric_count) && row->numbers > 0 &&
           2 * row->numbers >= o->numeric_count &&
           (row->numbers > row->words || spans_table(o, row));
}

// Finds the rows of names, if any, and the first row after them that is surely data.
static int64_t find_names(const outline *o, division *names) {
    const weyl_sample_row *rows = o->sample.rows;
    int64_t i = 0;
    for (; i < o->sample.count; i++) {
        const weyl_sample_row *last = names->body > 0 ? &rows[names->body - 1] : NULL;
        const bool all_named =
            last && spans_table(o, last) && words_over_numbers(o, last) == o->numeric_count;
        // After a full row of names, only a row without numbers can be more header, such as units.
        if (all_named && spans_table(o, &rows[i]) && (rows[i].numbers > 0 || o->numeric_count < 2))
            break;
        if (holds_names(o, &rows[i])) {
            const bool continues =
                last && last->width == rows[i].width && last->start.line + 1 == rows[i].start.line;
            *names = (division){continues ? names->header : i, i + 1};
        } else if (holds_data(o, &rows[i])) {
            break;
        }
    }
    return i;
}

// The row's numbers, from column `from` on.
static weyl_number_order series_of(const weyl_sample_row *row, int64_t from) {
    weyl_number_order series = {0};
    for (int64_t col = from; col < row->seen; col++)
        if (row->cells[col].kind == WEYL_CELL_NUMBER)
            weyl_extend_order(&series, row->cells[col].value);
    return series;
}

// Whether each number of row `top` lies far outside the range of those below it.
static bool stands_apart(const weyl_sample *sample, int64_t top) {
    enum { FEWEST_BELOW = 5, MARGIN = 3 };
    const weyl_sample_row *row = &sample->rows[top];
    for (int64_t col = 0; col < row->seen; col++) {
        if (row->cells[col].kind != WEYL_CELL_NUMBER)
            continue;
        double low = INFINITY;
        double high = -INFINITY;
        for (const weyl_sample_row *below = row + 1; below < sample->rows + sample->count; below++)
            if (col < below->seen && below->cells[col].kind == WEYL_CELL_NUMBER) {
                low = fmin(low, below->cells[col].value);
                high = fmax(high, below->cells[col].value);
            }
        const double margin = MARGIN * (high - low);
        if (row->cells[col].value >= low - margin && row->cells[col].value <= high + margin)
            return false;
    }
    return sample->count - top > FEWEST_BELOW;
}

// Whether a row of numbers, such as wavelengths or years, is a header. WEYL_DETECT: in doubt.
static weyl_choice is_numeric_header(const outline *o, int64_t top) {
    enum { LONG_EVEN_RUN = 6, LONG_MONOTONE_RUN = 10 }; // Random rows: 2 in 10! are monotone.
    const weyl_sample_row *row = &o->sample.rows[top];
    const int64_t below = o->sample.count - top - 1;
    if (below == 0 || !spans_table(o, row))
        return WEYL_NO;
    const weyl_cell_kind corner = row->cells[0].kind;
    int64_t even = 0;
    int64_t monotone = 0;
    int64_t fractional = 0;
    int64_t labelled = 0;
    for (const weyl_sample_row *other = row + 1; other <= row + below; other++) {
        const weyl_number_order series = series_of(other, corner != WEYL_CELL_NUMBER);
        even += weyl_is_even(&series);
        monotone += weyl_is_monotone(&series);
        fractional += series.fractions > 0;
        labelled += other->cells[0].kind == WEYL_CELL_WORD;
    }
    weyl_cursor cursor = row->start;
    const weyl_text_field first = weyl_next_field(&cursor);
    const weyl_number_order own = series_of(row, 0);
    const bool only_whole = !own.fractions && 2 * fractional > below;
    if (weyl_names_labels(first.text, first.size)) // "patient" may also be a row's own label.
        return only_whole || (own.count >= 3 && weyl_is_monotone(&own)) ? WEYL_YES : WEYL_DETECT;
    if (corner == WEYL_CELL_EMPTY && (labelled == below || weyl_counts_from(&own, 0)))
        return WEYL_YES;
    const bool apart = own.count >= 3 && stands_apart(&o->sample, top);
    if (apart && weyl_is_monotone(&own) && (only_whole || 2 * monotone < below))
        return WEYL_YES;
    if (weyl_is_even(&own) && (own.count == 2 || 2 * even < below)) {
        if (own.count >= LONG_EVEN_RUN || (only_whole && weyl_counts_from(&own, 0)))
            return WEYL_YES;
        if (own.count >= 3 && (only_whole || apart || weyl_counts_from(&own, 0)))
            return WEYL_DETECT;
    }
    const bool ordered =
        weyl_is_monotone(&own) && own.count >= LONG_MONOTONE_RUN && monotone == 0 && below >= 3;
    return ordered || (apart && only_whole && !own.repeats) ? WEYL_DETECT : WEYL_NO;
}

// The first row, up to `data`, that is not a title.
static int64_t first_of_table(const outline *o, int64_t data, weyl_choice header) {
    for (int64_t i = 0; i < data; i++) {
        const weyl_sample_row *row = &o->sample.rows[i];
        const bool title = row->filled == 1 && (o->numeric[0] || header == WEYL_YES) && row->words;
        if (spans_table(o, row) && !title)
            return i;
    }
    return data < o->sample.count ? data : 0;
}

// Under a header of several rows, pandas gives the name of the labels a row of its own.
static bool names_index(const outline *o, division names) {
    const weyl_sample_row *rows = o->sample.rows;
    return names.body - names.header >= 2 && names.body + 1 < o->sample.count &&
           rows[names.header].cells[0].kind == WEYL_CELL_EMPTY && rows[names.body].filled == 1 &&
           rows[names.body].words == 1 && rows[names.body].width == o->sample.width &&
           rows[names.body - 1].cells[0].kind == WEYL_CELL_EMPTY;
}

// Whether the row's numbers are the names of the columns that a model needs.
static bool holds_needed(const weyl_sample_row *row, const weyl_read_options *options) {
    int64_t found = 0;
    for (int64_t i = 0; options->needed && !options->transpose && i < options->needed_count; i++) {
        const char *text = options->needed[i];
        const weyl_cell name = weyl_classify(text, (int64_t)strlen(text));
        bool present = false;
        for (int64_t col = 0; name.kind == WEYL_CELL_NUMBER && col < row->seen; col++)
            present |= weyl_is_numeric(row->cells[col]) && row->cells[col].value == name.value;
        found += present;
    }
    return found >= 2 && found >= weyl_min(options->needed_count,
                                           row->seen < row->width ? row->numbers - 1 : INT64_MAX);
}

static weyl_status divide(const outline *o, const weyl_read_options *options, division *parts,
                          weyl_error *error) {
    *parts = (division){0, 0};
    const int64_t data = find_names(o, parts);
    weyl_choice header = options->header;
    if (header == WEYL_DETECT && data < o->sample.count &&
        holds_needed(&o->sample.rows[data], options))
        header = WEYL_YES;
    parts->body += names_index(o, *parts);
    const bool named = parts->body > 0 && header != WEYL_NO;
    if (named && o->sample.rows[parts->body - 1].width >= o->sample.width - 1)
        return WEYL_OK;
    const weyl_choice numeric =
        header != WEYL_NO && data < o->sample.count ? is_numeric_header(o, data) : WEYL_NO;
    if (numeric == WEYL_DETECT && header == WEYL_DETECT)
        return weyl_fail(error, WEYL_ERR_DATA,
                         "line %" PRId64 " could be a header of numbers, such as wavelengths, or "
                         "a row of data; say which with --header yes or --header no",
                         o->sample.rows[data].start.line);
    if (numeric != WEYL_NO) {
        *parts = (division){data, data + 1};
    } else if (!named) {
        const int64_t first = first_of_table(o, data, header);
        *parts = (division){first, first + (header == WEYL_YES)};
    }
    return WEYL_OK;
}

weyl_status weyl_check_field(const weyl_text_field *field, int64_t line, int64_t col,
                             const char *const *names, weyl_error *error) {
    if (!field->unclosed && weyl_is_text(field->text, field->size))
        return WEYL_OK;
    return weyl_fail(error, WEYL_ERR_DATA, "line %" PRId64 ", %s: %s %s", line,
                     weyl_name_line("column", col, names).text,
                     weyl_excerpt_of(field->text, field->size).text,
                     field->unclosed ? "opens a quote that is not closed; close or remove it, and "
                                       "check that the file is not cut off"
                                     : "is not UTF-8 text; save the file as UTF-8, or name its "
                                       "encoding, as in --encoding windows-1252");
}

// Reads one row into `names`, from column `col` on.
static weyl_status read_names(weyl_reader *reader, weyl_cursor *cursor, int64_t col, int64_t width,
                              const char **names) {
    weyl_cursor end = *cursor;
    weyl_skip_row(&end);
    char *text = NULL;
    WEYL_ALLOC(text, &reader->table->memory, end.at - cursor->at + 1, 1, reader->job.error);
    for (int64_t i = 0; i < width; i++)
        names[i] = "";
    const int64_t line = cursor->line;
    for (weyl_text_field field = {0}; !field.last && col < width; col++) {
        field = weyl_next_field(cursor);
        WEYL_TRY(weyl_check_field(&field, line, col, NULL, reader->job.error));
        names[col] = text;
        text = weyl_copy_field(&field, text);
    }
    *cursor = end;
    return WEYL_OK;
}

// Rows of groups or units repeat themselves; the row of names does not.
static void choose_names(weyl_frame *frame) {
    int64_t most = -1;
    for (int64_t row = 0; row < frame->header_rows; row++) {
        const char **names = frame->header + row * frame->width;
        int64_t changes = 0;
        for (int64_t col = 0; col < frame->width; col++)
            changes += *names[col] && (col == 0 || strcmp(names[col], names[col - 1]) != 0);
        if (changes > most) {
            most = changes;
            frame->names = names;
        }
    }
}

static weyl_status match_widths(const weyl_sample *sample, division parts, weyl_frame *frame,
                                weyl_layout *layout, weyl_error *error) {
    const weyl_sample_row *names = &sample->rows[parts.body - 1];
    int64_t filled = 0;
    for (int64_t i = parts.body; i < sample->count; i++)
        if (sample->rows[i].width == sample->width)
            filled = weyl_max(filled, sample->rows[i].filled);
    if (names->filled > sample->width || names->width >= filled)
        frame->width = weyl_max(names->filled, weyl_min(names->width, sample->width));
    else if (names->width == sample->width - 1)
        layout->unnamed_first = true;
    else
        return weyl_fail(error, WEYL_ERR_DATA,
                         "line %" PRId64 " has %" PRId64 " names for %" PRId64
                         " columns; give each column a name, or remove the line",
                         names->start.line, names->width, sample->width);
    return WEYL_OK;
}

// Whether a comment has one field per column. Moves `cursor` to it if so.
static bool comment_is_header(const char *comment, int64_t width, weyl_cursor *cursor) {
    if (!comment)
        return false;
    weyl_cursor line = {comment, cursor->at, cursor->line - 1, cursor->delimiter, false};
    const weyl_cursor start = line;
    int64_t count = 0;
    for (weyl_text_field field = {0}; !field.last; count++) {
        field = weyl_next_field(&line);
        if (field.unclosed || !weyl_is_text(field.text, field.size))
            return false;
    }
    if (count == width)
        *cursor = start;
    return count == width;
}

static weyl_status read_header(weyl_reader *reader, const weyl_sample *sample, division parts,
                               weyl_frame *frame, weyl_layout *layout) {
    weyl_error *error = reader->job.error;
    const weyl_sample_row *first = &sample->rows[parts.header];
    weyl_cursor cursor = layout->body = first->start;
    frame->header_rows = parts.body - parts.header;
    if (frame->header_rows > 0)
        WEYL_TRY(match_widths(sample, parts, frame, layout, error));
    else if (reader->options.header != WEYL_NO)
        frame->header_is_comment = comment_is_header(first->comment, frame->width, &cursor);
    frame->header_rows += frame->header_is_comment;
    if (frame->width > MOST_COLUMNS)
        return weyl_fail(error, WEYL_ERR_DATA,
                         "it has %" PRId64 " columns, and a text table may have %d; use .npy",
                         frame->width, MOST_COLUMNS);
    WEYL_ALLOC(frame->header, &reader->table->memory, frame->header_rows, frame->width, error);
    for (int64_t row = 0; row < frame->header_rows; row++)
        WEYL_TRY(read_names(reader, &cursor, layout->unnamed_first, frame->width,
                            frame->header + row * frame->width));
    if (!frame->header_is_comment)
        layout->body = cursor;
    choose_names(frame);
    return WEYL_OK;
}

static weyl_status note_layout(weyl_reader *reader, const weyl_sample *sample, division parts) {
    weyl_table *table = reader->table;
    const weyl_sample_row *first = &sample->rows[parts.header];
    if (parts.header > 0)
        WEYL_TRY(weyl_note(&table->notes, &table->memory, reader->job.error,
                           "The table starts on line %" PRId64 "; the text above it was skipped.",
                           first->start.line));
    if (parts.body - parts.header > 1)
        return weyl_note(&table->notes, &table->memory, reader->job.error,
                         "Lines %" PRId64 " to %" PRId64 " were read as the header.",
                         first->start.line, sample->rows[parts.body - 1].start.line);
    if (parts.body > parts.header && first->numbers > first->words &&
        reader->options.header == WEYL_DETECT)
        return weyl_note(&table->notes, &table->memory, reader->job.error,
                         "The numbers on line %" PRId64
                         " were read as column names; --header no makes them data.",
                         first->start.line);
    return WEYL_OK;
}

weyl_status weyl_find_layout(weyl_reader *reader, weyl_cursor start, weyl_frame *frame,
                             weyl_layout *layout) {
    weyl_error *error = reader->job.error;
    WEYL_SCRATCH(scratch);
    outline o = {0};
    WEYL_TRY(weyl_pass_markers(reader, &start));
    WEYL_TRY(weyl_sample_text(start, &scratch, &o.sample, error));
    if (o.sample.count == 0)
        return weyl_fail(error, WEYL_ERR_DATA,
                         "it has only empty rows and comments; save or export the table again");
    layout->stated = weyl_pass_size_line(&o.sample);
    find_numeric_columns(&o);
    division parts = {0, layout->stated.header_rows};
    if (parts.body == 0)
        WEYL_TRY(divide(&o, &reader->options, &parts, error));
    frame->width = o.sample.width;
    frame->delimiter = o.sample.rows->start.delimiter;
    WEYL_TRY(read_header(reader, &o.sample, parts, frame, layout));
    layout->body.no_comments = layout->stated.line > 0 && frame->header_rows == 0; // # is a word.
    if (layout->stated.line > 0)
        WEYL_TRY(weyl_note(&reader->table->notes, &reader->table->memory, error,
                           "Line %" PRId64 " states the size of the table.", layout->stated.line));
    return note_layout(reader, &o.sample, parts);
}
