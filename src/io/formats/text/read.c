// Reading a text table. The first rows suggest what each column is; if the rest disagree, every
// row is surveyed and the table is read again.
#include <ctype.h>
#include <string.h>

#include "base/matrix.h"
#include "base/notes.h"
#include "io/formats/text/body.h"
#include "io/formats/text/digits.h"
#include "io/formats/text/layout/layout.h"
#include "io/formats/text/layout/roles.h"

enum { SURVEYED_CELLS = 4096, FEWEST_SURVEYED_ROWS = 3, BINARY_PROBE = 1024 };

typedef struct {
    weyl_reader *reader;
    weyl_frame *frame;
    weyl_layout layout;
    weyl_body body;
    char mark; // From the options, or 0.
    weyl_number_style style;
    weyl_column_roles columns;
    weyl_cell_counts *tallies;

    weyl_role *roles;
} reading;

static weyl_status parse_delimiter(const char *text, char *delimiter, weyl_error *error) {
    static const char *const names[] = {"comma|", "semicolon|", "tab|\\t|", "space|whitespace|"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (weyl_is_among(text, (int64_t)strlen(text), names[i]))
            *delimiter = ",;\t "[i];
    if (strlen(text) == 1 && strchr(",;\t |:~^&!*/@", *text))
        *delimiter = *text;
    if (*delimiter)
        return WEYL_OK;
    return weyl_fail(error, WEYL_ERR_ARGUMENT,
                     "--delimiter cannot be \"%.20s\"; use comma, semicolon, tab, space or one of "
                     ", ; | : ~ ^ & ! * / @",
                     text);
}

static weyl_status parse_mark(const char *text, char *mark, weyl_error *error) {
    const int64_t size = (int64_t)strlen(text);
    *mark = weyl_is_among(text, size, ",|comma|") ? ',' : '.';
    if (weyl_is_among(text, size, ",|comma|.|point|dot|"))
        return WEYL_OK;
    return weyl_fail(error, WEYL_ERR_ARGUMENT, "--decimal cannot be \"%.20s\"; use point or comma",
                     text);
}

static bool has_prefix(const weyl_source *source, const char *bytes, size_t size) {
    return source->size >= size && memcmp(source->data, bytes, size) == 0;
}

static weyl_status decode(weyl_reader *reader, weyl_cursor *start) {
    weyl_source *source = &reader->source;
    const char *encoding = reader->options.encoding;
    if (has_prefix(source, "\xFF\xFE\0\0", 4) || has_prefix(source, "\0\0\xFE\xFF", 4))
        encoding = "UTF-32";
    else if (has_prefix(source, "\xFF\xFE", 2) || has_prefix(source, "\xFE\xFF", 2))
        encoding = "UTF-16";
    if (encoding && !has_prefix(source, "\xEF\xBB\xBF", 3))
        WEYL_TRY(weyl_source_to_utf8(source, encoding, reader->options.room, &reader->job));
    start->at = source->data + (has_prefix(source, "\xEF\xBB\xBF", 3) ? 3 : 0);
    start->end = source->data + source->size;
    const int64_t probed = weyl_min(start->end - start->at, BINARY_PROBE);
    if (!memchr(start->at, '\0', (size_t)probed))
        return WEYL_OK;
    // In UTF-16 the digits and delimiters of a table alternate with NUL.
    int64_t ascii[2] = {0};
    for (int64_t i = 0; i + 1 < probed; i += 2)
        for (int low = 0; low < 2; low++)
            ascii[low] += !start->at[i + !low] && (isprint((unsigned char)start->at[i + low]) ||
                                                   isspace((unsigned char)start->at[i + low]));
    if (8 * weyl_max(ascii[0], ascii[1]) < 3 * probed)
        return weyl_fail(reader->job.error, WEYL_ERR_DATA,
                         "it holds NUL bytes, so it is not a text table, nor is it in a binary "
                         "format that weyl reads; save the matrix as CSV or .npy");
    return weyl_fail(reader->job.error, WEYL_ERR_DATA,
                     "it holds NUL bytes as UTF-16 text does; use --encoding utf-16%s",
                     ascii[0] > ascii[1] ? "le" : "be");
}

static weyl_status survey(reading *r, int64_t rows) {
    weyl_job *job = &r->reader->job;
    const int64_t width = r->frame->width;
    memset(r->tallies, 0, (size_t)width * sizeof *r->tallies);

    weyl_cursor cursor = r->body.start;
    weyl_skipped skipped = {0};
    for (int64_t row = 0; row < rows && weyl_seek_row(&cursor, cursor.end, &skipped); row++) {
        WEYL_TRY(weyl_poll(job, (double)row / (double)r->body.rows));
        const weyl_cursor start = cursor;
        int64_t col = 0;
        for (weyl_text_field field = {0}; !field.last; col++) {
            field = weyl_next_field(&cursor);
            if (col < width)
                weyl_count_cell(&r->tallies[col], &field);
        }
        if (col != width)
            WEYL_TRY(weyl_check_width(start, r->frame, job->error));
    }
    return WEYL_OK;
}

// Replaces the column's pointers into the file by strings, and tallies it afresh.
static weyl_status keep_text(reading *r, int64_t col, weyl_scratch *kept) {
    enum { BLOCK = 1 << 16 };
    weyl_error *error = r->reader->job.error;
    const char **cells = r->frame->text[col];
    weyl_cursor cursor = r->body.start;
    char *space = NULL;
    r->tallies[col] = (weyl_cell_counts){0};
    for (int64_t row = 0, room = 0; row < r->body.rows; row++) {
        cursor.at = cells[row];
        const weyl_text_field field = weyl_next_field(&cursor);
        WEYL_TRY(weyl_check_field(&field, r->frame->lines[row], col, r->frame->names, error));
        if (field.size >= room) {
            WEYL_TRY(weyl_poll(&r->reader->job, NAN));
            room = field.size + 1 + weyl_min(BLOCK + 8 * row, 8 * (r->body.rows - row));
            WEYL_ALLOC(space, kept, room, 1, error);
        }
        cells[row] = space;
        space = weyl_copy_field(&field, space);
        room -= field.size + 1;
        if (r->roles[col] != WEYL_ROLE_UNCHOSEN)
            weyl_count_cell(&r->tallies[col], &field);
    }
    return WEYL_OK;
}

static weyl_status assign_roles(reading *r, int64_t *data_cols) {
    const weyl_number_order *first = &r->tallies[0].numbers;
    weyl_error *error = r->reader->job.error;
    if (r->layout.unnamed_first && r->columns.labels == WEYL_DETECT && !r->tallies[0].words &&
        (first->fractions || first->falls || first->repeats))
        return weyl_fail(error, WEYL_ERR_DATA,
                         "line %" PRId64 " has one name fewer than the table has columns; add the "
                         "name, or use --labels yes if the first column holds labels",
                         r->body.start.line - 1);
    weyl_column_roles unchosen = r->columns;
    unchosen.selected = NULL;
    for (int64_t col = 0; col < r->frame->width; col++) {
        const weyl_role own = weyl_role_of(&unchosen, col);
        r->frame->labels[col] = own == WEYL_ROLE_TEXT || own == WEYL_ROLE_LABEL;
        r->roles[col] = r->columns.selected ? weyl_role_of(&r->columns, col) : own;
        *data_cols += r->roles[col] == WEYL_ROLE_DATA;
    }
    if (*data_cols > 0)
        return WEYL_OK;
    return weyl_fail(error, WEYL_ERR_DATA,
                     "it has no column of numbers, only text and labels; if it should have, set "
                     "--delimiter or --labels no, or save it as CSV with plain numbers");
}

static weyl_status allocate(reading *r, int64_t data_cols, weyl_scratch *kept) {
    weyl_error *error = r->reader->job.error;
    weyl_frame *frame = r->frame;
    const int64_t rows = r->body.rows;
    WEYL_TRY(weyl_check_room("the table", 8 * (double)rows * (double)(frame->width + 1),
                             r->reader->options.room, error));
    WEYL_ALLOC(frame->lines, kept, rows, 1, error);
    WEYL_ALLOC_ZEROS(frame->text, kept, frame->width, 1, error);
    for (int64_t col = 0; col < frame->width; col++)
        if (r->roles[col] != WEYL_ROLE_DATA)
            WEYL_ALLOC(frame->text[col], kept, rows, 1, error);
    return weyl_alloc_matrix(kept, WEYL_FLOAT64, rows, data_cols, &r->reader->table->matrix, error);
}

// Reads the table as its first `surveyed` rows suggest.
static weyl_status attempt(reading *r, int64_t surveyed, weyl_scratch *kept) {
    int64_t data_cols = 0;
    r->style = (weyl_number_style){.mark = r->mark, .thousands = true};
    WEYL_TRY(survey(r, surveyed));
    WEYL_TRY(assign_roles(r, &data_cols));
    weyl_job *job = &r->reader->job;
    if (!r->mark)
        WEYL_TRY(weyl_choose_style(&r->columns, r->roles, r->body.start, &r->style, job->error));
    WEYL_TRY(allocate(r, data_cols, kept));
    WEYL_TRY(weyl_parse_body(&r->body, r->style, r->frame, &r->reader->table->matrix, job));
    for (int64_t col = 0; col < r->frame->width; col++)
        if (r->frame->text[col])
            WEYL_TRY(keep_text(r, col, kept));
    for (int64_t col = 0; col < r->frame->width; col++)
        if (r->frame->text[col] && weyl_role_of(&r->columns, col) != r->roles[col])
            return weyl_fail(job->error, WEYL_ERR_DATA, "the first rows are not like the rest");
    return WEYL_OK;
}

static weyl_status read_body(reading *r) {
    const int64_t rows = r->body.rows;
    const int64_t width = r->frame->width;
    const int64_t few = weyl_max(FEWEST_SURVEYED_ROWS, SURVEYED_CELLS / width);
    const bool ragged = rows > (r->body.start.end - r->body.start.at + 1) / width;
    weyl_status status = WEYL_ERR_DATA;
    if (few < rows && !ragged)
        status = attempt(r, few, &r->reader->table->contents);
    if (status != WEYL_ERR_DATA)
        return status;
    weyl_release(&r->reader->table->contents);
    return attempt(r, rows, &r->reader->table->contents);
}

static weyl_status name_lines(const reading *r, weyl_table *table, weyl_error *error) {
    const weyl_frame *frame = r->frame;
    int64_t *places = NULL;
    const char **names = NULL;
    WEYL_ALLOC(places, &table->memory, table->matrix.cols, 1, error);
    if (frame->names)
        WEYL_ALLOC(names, &table->memory, table->matrix.cols, 1, error);
    for (int64_t col = 0, count = 0; col < frame->width; col++) {
        const weyl_role role = r->roles[col];
        if (role == WEYL_ROLE_DATA) {
            if (names)
                names[count] = frame->names[col];
            places[count++] = col;
        } else if (!table->row_names && frame->labels[col]) {
            table->row_names = frame->text[col];
        }
    }
    if (!table->row_names && r->roles[0] == WEYL_ROLE_UNCHOSEN)
        table->row_names = frame->text[0];
    table->places = places;
    table->col_names = names;
    table->frame = frame;
    return WEYL_OK;
}

static weyl_status note_body(const reading *r, weyl_table *table, weyl_error *error) {
    const weyl_skipped *skipped = &r->body.skipped;
    if (r->style.assumed)
        WEYL_TRY(weyl_note(&table->notes, &table->memory, error,
                           "Numbers such as 1.234 were read as fractions; if the point separates "
                           "thousands, use --decimal comma."));
    if (skipped->comments > 0)
        WEYL_TRY(weyl_note(&table->notes, &table->memory, error,
                           "Lines that start with # were skipped as comments: %" PRId64 ".",
                           skipped->comments));
    if (skipped->bare_rows > 0)
        WEYL_TRY(weyl_note(&table->notes, &table->memory, error,
                           "Rows with nothing but delimiters were skipped: %" PRId64 ".",
                           skipped->bare_rows));
    return weyl_drop_footer(table, error);
}

static weyl_status prepare_columns(reading *r, weyl_scratch *scratch) {
    const weyl_read_options *options = &r->reader->options;
    weyl_error *error = r->reader->job.error;
    const int64_t width = r->frame->width;
    WEYL_TRY(
        weyl_check_room("its columns", (double)width * sizeof *r->tallies, options->room, error));
    WEYL_ALLOC(r->tallies, scratch, width, 1, error);

    WEYL_ALLOC(r->roles, scratch, width, 1, error);
    WEYL_ALLOC(r->frame->labels, &r->reader->table->memory, width, 1, error);
    r->frame->chosen = options->columns != NULL;
    bool *selected = NULL;
    if (options->columns) {
        WEYL_ALLOC_ZEROS(selected, scratch, width, 1, error);
        WEYL_TRY(weyl_select_columns(options->columns, r->frame->names, width, selected, error));
    }
    r->columns = (weyl_column_roles){r->frame,
                                     r->tallies,
                                     selected,
                                     options->labels,
                                     r->body.rows,
                                     weyl_has_year(r->frame),
                                     options->transpose ? NULL : options->needed,
                                     options->needed_count,
                                     weyl_has_locus(r->frame),
                                     r->layout.stated.label_columns,
                                     -1};
    if (options->color && !options->transpose && !options->sample_axes && !options->columns)
        r->columns.color = weyl_find_column(options->color, r->frame->names, width);
    return WEYL_OK;
}

weyl_status weyl_read_text(weyl_reader *reader) {
    weyl_table *table = reader->table;
    weyl_error *error = reader->job.error;
    reading r = {.reader = reader};
    weyl_cursor start = {.line = 1};
    if (reader->options.delimiter)
        WEYL_TRY(parse_delimiter(reader->options.delimiter, &start.delimiter, error));
    if (reader->options.decimal)
        WEYL_TRY(parse_mark(reader->options.decimal, &r.mark, error));
    WEYL_TRY(decode(reader, &start));
    WEYL_ALLOC_ZEROS(r.frame, &table->memory, 1, 1, error);
    WEYL_TRY(weyl_find_layout(reader, start, r.frame, &r.layout));
    WEYL_SCRATCH(scratch);
    WEYL_TRY(weyl_split_body(r.layout.body, &scratch, &reader->job, &r.body));
    if (r.body.rows == 0)
        return weyl_fail(error, WEYL_ERR_DATA,
                         "it has a header but no rows of data; save or export the table again");
    const weyl_stated_size *stated = &r.layout.stated;
    if (stated->line > 0 && stated->rows != r.body.rows)
        return weyl_fail(error, WEYL_ERR_DATA,
                         "line %" PRId64 " states %" PRId64 " rows, and %" PRId64
                         " follow; copy the file again if it is cut off, or else remove that line",
                         stated->line, stated->rows, r.body.rows);
    WEYL_TRY(prepare_columns(&r, &scratch));
    WEYL_TRY(read_body(&r));
    if (reader->options.exact)
        WEYL_TRY(weyl_keep_digits(r.body.start, r.frame, table, &reader->job));
    WEYL_TRY(name_lines(&r, table, error));
    WEYL_TRY(weyl_note_roles(r.frame, r.roles, table, error));
    WEYL_TRY(note_body(&r, table, error));
    return weyl_check_long_form(reader);
}
