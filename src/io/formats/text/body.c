#include "io/formats/text/body.h"

#include <math.h>

#include "base/matrix.h"
#include "base/notes.h"
#include "io/cells/decimal.h"
#include "io/formats/text/layout/layout.h"

// The rows that start between `start` and `limit`.
typedef struct weyl_text_piece {
    weyl_cursor start;
    const char *limit;
    const char *stop; // Past `limit` if a quoted line break straddles it.
    int64_t first_row, rows, lines;
    weyl_skipped skipped;
} piece;

typedef struct task {
    const weyl_body *body;
    bool (*work)(const struct task *task, piece *on, weyl_error *error);
    weyl_job *job;
    weyl_number_style style;
    weyl_frame *frame;
    const weyl_matrix *numbers;
} task;

static bool work_on_piece(void *context, int64_t index) {
    const task *t = context;
    return t->work(t, &t->body->pieces[index], NULL);
}

static weyl_status run(task *t) {
    const int64_t count = t->body->piece_count;
    const int64_t fault = weyl_parallel_each(t->job, count, t->frame, work_on_piece, t);
    WEYL_TRY(weyl_poll(t->job, NAN));
    if (fault == count)
        return WEYL_OK;
    (void)t->work(t, &t->body->pieces[fault], t->job->error); // Again, for the message.
    return WEYL_ERR_DATA;
}

static bool count_rows(const task *t, piece *p, weyl_error *error) {
    (void)t;
    (void)error;
    piece counted = {.start = p->start, .limit = p->limit};
    weyl_cursor cursor = p->start;
    for (; weyl_seek_row(&cursor, p->limit, &counted.skipped); counted.rows++)
        weyl_skip_row(&cursor);
    counted.stop = cursor.at;
    counted.lines = cursor.line - p->start.line;
    *p = counted;
    return true;
}

weyl_status weyl_split_body(weyl_cursor start, weyl_scratch *scratch, weyl_job *job,
                            weyl_body *body) {
    *body = (weyl_body){.start = start};
    WEYL_ALLOC(body->pieces, scratch, (start.end - start.at) / WEYL_PIECE_BYTES + 1, 1, job->error);
    for (weyl_cursor cursor = start; cursor.at < cursor.end;) {
        piece *p = &body->pieces[body->piece_count++];
        p->start = cursor;
        cursor.at += weyl_min(WEYL_PIECE_BYTES, cursor.end - cursor.at);
        weyl_skip_line(&cursor);
        p->limit = cursor.at;
    }
    WEYL_TRY(run(&(task){.body = body, .work = count_rows, .job = job}));
    for (piece *p = body->pieces; p < body->pieces + body->piece_count; p++) {
        const bool began_in_quotes = p->start.at != start.at;
        p->start = start;
        if (began_in_quotes)
            (void)count_rows(NULL, p, NULL);
        p->first_row = body->rows;
        body->rows += p->rows;
        body->skipped.comments += p->skipped.comments;
        body->skipped.bare_rows += p->skipped.bare_rows;
        start.at = p->stop;
        start.line += p->lines;
    }
    return WEYL_OK;
}

weyl_status weyl_check_width(weyl_cursor row, const weyl_frame *frame, weyl_error *error) {
    const int64_t line = row.line;
    int64_t count = 0;
    bool surplus = false;
    for (weyl_text_field field = {0}; !field.last; count++) {
        field = weyl_next_field(&row);
        surplus |= count >= frame->width && field.size > 0;
        if (field.unclosed)
            return weyl_check_field(&field, line, count, NULL, error);
    }
    if (count >= frame->width && !surplus)
        return WEYL_OK;
    const bool ends_abruptly = row.at == row.end && row.at[-1] != '\n' && row.at[-1] != '\r';
    return weyl_fail(
        error, WEYL_ERR_DATA,
        "line %" PRId64 " has %" PRId64 " field%s where the table has %" PRId64 " columns; %s",
        line, count, count == 1 ? "" : "s", frame->width,
        surplus ? "remove the extra ones, put quotes around text that holds the delimiter, or name "
                  "the delimiter with --delimiter"
        : ends_abruptly
            ? "the file seems cut off, so copy it again, or complete or remove the line"
            : "write NA for each missing value, or start the line with \"# \" if it is a remark");
}

static void describe_cell(const task *t, const weyl_text_field *field, int64_t line, int64_t col,
                          weyl_error *error) {
    if (weyl_check_field(field, line, col, t->frame->names, error) != WEYL_OK)
        return;
    const weyl_cell cell = weyl_classify(field->text, field->size);
    const bool could_be_header =
        cell.kind == WEYL_CELL_WORD && !t->frame->names && line == t->body->start.line;
    const char *cause = "is not a number; correct it, write NA if it is missing, or leave the "
                        "column out with --columns";
    if (cell.kind == WEYL_CELL_MARKED)
        cause = "has a symbol beside its number; save plain numbers, or leave the column out with "
                "--columns";
    else if (cell.kind == WEYL_CELL_NUMBER && isinf(cell.value))
        cause = "is infinite; correct it, or write NA if it is missing";
    else if (cell.kind == WEYL_CELL_NUMBER)
        cause = t->style.mark == '.'
                    ? "does not fit the decimal point; use one mark throughout, or set --decimal"
                    : "does not fit the decimal comma; use one mark throughout, or set --decimal";
    weyl_set_error(error, -1, -1, "line %" PRId64 ", %s: \"%s\" %s%s", line,
                   weyl_name_line("column", col, t->frame->names).text,
                   weyl_excerpt_of(field->text, field->size).text, cause,
                   could_be_header ? "; if the line holds names, use --header yes" : "");
}

// Reads plain numbers, each followed by the delimiter, for as long as they last.
static int64_t read_plain_run(weyl_cursor *cursor, char mark, int64_t most, double *out) {
    const char *const end = cursor->end;
    const char delimiter = cursor->delimiter;
    const char *at = cursor->at;
    int64_t count = 0;
    for (; count < most; count++) {
        const char *next = at;
        while (next < end && *next == ' ')
            next++;
        next = weyl_scan_decimal(next, end, mark, &out[count]);
        if (!next || next == end || *next != delimiter)
            break;
        at = next + 1;
    }
    cursor->at = at;
    return count;
}

// Reads a plain number that ends its line.
static bool read_plain_last(weyl_cursor *cursor, char mark, double *out) {
    const char *at = weyl_scan_decimal(cursor->at, cursor->end, mark, out);
    if (at && at < cursor->end && *at == '\r')
        at++;
    if (!at || at == cursor->end || *at != '\n')
        return false;
    cursor->at = at + 1;
    cursor->line++;
    return true;
}

static bool parse_row(const task *t, weyl_cursor *cursor, int64_t row, weyl_error *error) {
    const weyl_frame *frame = t->frame;
    const weyl_cursor start = *cursor;
    const int64_t last = frame->width - 1;
    const bool plain = t->style.mark != cursor->delimiter; // Otherwise fractions are in quotes.
    double *out = weyl_address(t->numbers, row, 0);
    weyl_text_field field = {0};
    for (int64_t col = 0, run_end = 0; col <= last; col++) {
        if (plain && !frame->text[col]) {
            for (run_end = weyl_max(run_end, col); run_end < last && !frame->text[run_end + 1];)
                run_end++;
            const int64_t count = read_plain_run(cursor, t->style.mark, run_end - col, out);
            col += count;
            out += count;
            if (col == last && read_plain_last(cursor, t->style.mark, out))
                return true;
        }
        const char *const at = cursor->at;
        field = weyl_next_field(cursor);
        const bool absent = cursor->delimiter == ' ' && field.size == 0 && !field.quoted;
        if (absent || (field.last && col < last))
            return weyl_check_width(start, frame, error) == WEYL_OK;
        if (frame->text[col]) {
            frame->text[col][row] = at;
        } else if (weyl_cell_value(field.text, field.size, t->style, out) && !isinf(*out)) {
            out++;
        } else {
            if (error && weyl_check_width(start, frame, error) == WEYL_OK)
                describe_cell(t, &field, start.line, col, error);
            return false;
        }
    }
    while (!field.last) {
        field = weyl_next_field(cursor);
        if (field.size > 0)
            return weyl_check_width(start, frame, error) == WEYL_OK;
    }
    return true;
}

static bool parse_piece(const task *t, piece *p, weyl_error *error) {
    weyl_cursor cursor = p->start;
    weyl_skipped skipped = {0};
    for (int64_t row = p->first_row; row < p->first_row + p->rows; row++) {
        (void)weyl_seek_row(&cursor, p->limit, &skipped);
        t->frame->lines[row] = cursor.line;
        if (!parse_row(t, &cursor, row, error))
            return false;
    }
    return true;
}

weyl_status weyl_parse_body(const weyl_body *body, weyl_number_style style, weyl_frame *frame,
                            const weyl_matrix *numbers, weyl_job *job) {
    return run(&(task){.body = body,
                       .work = parse_piece,
                       .job = job,
                       .style = style,
                       .frame = frame,
                       .numbers = numbers});
}
