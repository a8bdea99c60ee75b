// What JSON holds, as tables under the same names.
#include <math.h>
#include <string.h>

#include "report/chart/markup.h"
#include "report/pages/page.h"

enum { MOST_ROWS = 25, MOST_COLS = 10, MOST_DRAWN = 20, LONGEST_NAME = 40 };

typedef struct {
    FILE *out;
    const weyl_page_kind *kind;
    const weyl_report_input *inputs;
    const char *const *withheld;
} tables;

static bool is_list(const weyl_field *field) {
    return field->kind == WEYL_FIELD_INTEGERS || field->kind == WEYL_FIELD_REALS ||
           field->kind == WEYL_FIELD_NAMES;
}

static bool is_among(const weyl_field *field, const char *const *names) {
    for (; names && *names; names++)
        if (strcmp(*names, field->name) == 0)
            return true;
    return false;
}

static void begin_row(const tables *t, const weyl_field *field, int64_t row) {
    const char *const *names = NULL;
    for (int i = 0; i < WEYL_REPORT_INPUTS; i++)
        names = is_among(field, t->kind->by_column[i]) ? t->inputs[i].col_names : names;
    fputs("<tr><th>", t->out);
    if (names)
        weyl_escape(t->out, names[row], LONGEST_NAME);
    else
        fprintf(t->out, "%" PRId64, row + 1);
    fputs("</th>", t->out);
}

static bool is_shown(const tables *t, const weyl_field *field, const void *record) {
    const weyl_value value = weyl_read_field(field, record);
    const bool empty = field->kind == WEYL_FIELD_MATRIX && value.matrix->rows == 0;
    return !field->bulky && !value.null && !empty && !is_among(field, t->withheld);
}

static void put_real(FILE *out, double value) {
    if (isnan(value))
        fputs("–", out);
    else
        fprintf(out, "%.6g", value);
}

/// Entry `i` of a list, or a single value.
static void put_value(FILE *out, const weyl_field *field, weyl_value value, int64_t i) {
    if (field->kind == WEYL_FIELD_REAL || field->kind == WEYL_FIELD_REALS)
        put_real(out, is_list(field) ? value.reals[i] : value.real);
    else if (field->kind == WEYL_FIELD_INTEGER || field->kind == WEYL_FIELD_INTEGERS)
        fprintf(out, "%" PRId64, is_list(field) ? value.integers[i] : value.integer);
    else if (field->kind == WEYL_FIELD_BOOL)
        fputs(value.boolean ? "yes" : "no", out);
    else
        weyl_escape(out, is_list(field) ? field->names()[value.codes[i]] : value.text,
                    WEYL_LONGEST_TEXT);
}

static void begin_table(FILE *out) {
    fputs("<div class=\"scroll\"><table>\n", out);
}

static void end_table(FILE *out, int64_t rows, int64_t cols) {
    fputs("</table>", out);
    if (rows > MOST_ROWS)
        fprintf(out, "<small>The first %d of %" PRId64 " rows. </small>", MOST_ROWS, rows);
    if (cols > MOST_COLS)
        fprintf(out, "<small>The first %d of %" PRId64 " columns.</small>", MOST_COLS, cols);
    fputs("</div>\n", out);
}

static void put_singles(const tables *t, const weyl_field *field, const void *record) {
    fputs("<dl class=\"singles\">\n", t->out);
    for (; field->name; field++) {
        if (field->kind <= WEYL_FIELD_TEXT && is_shown(t, field, record)) {
            fprintf(t->out, "<div><dt>%s</dt><dd>", field->name);
            put_value(t->out, field, weyl_read_field(field, record), 0);
            fputs("</dd></div>\n", t->out);
        }
    }
    fputs("</dl>\n", t->out);
}

/// The next list from `start` on that shares its length with `like`, or NULL.
static const weyl_field *next_list(const tables *t, const weyl_field *start, const weyl_field *like,
                                   const void *record) {
    for (const weyl_field *field = start; field->name; field++)
        if (is_list(field) && field->length_offset == like->length_offset &&
            is_shown(t, field, record))
            return field;
    return NULL;
}

static void put_lists(const tables *t, const weyl_field *first, const void *record) {
    const int64_t length = weyl_read_field(first, record).length;
    if (length == 0)
        return;
    begin_table(t->out);
    fputs("<tr><td></td>", t->out);
    for (const weyl_field *f = first; f; f = next_list(t, f + 1, first, record))
        fprintf(t->out, "<th>%s</th>", f->name);
    for (int64_t i = 0; i < weyl_min(length, MOST_ROWS); i++) {
        fputs("</tr>\n", t->out);
        begin_row(t, first, i);
        for (const weyl_field *f = first; f; f = next_list(t, f + 1, first, record)) {
            fputs("<td>", t->out);
            put_value(t->out, f, weyl_read_field(f, record), i);
            fputs("</td>", t->out);
        }
    }
    fputs("</tr>\n", t->out);
    end_table(t->out, length, 0);
}

static void put_matrix(const tables *t, const weyl_field *field, const weyl_matrix *a) {
    FILE *out = t->out;
    begin_table(out);
    for (int64_t i = 0; i < weyl_min(a->rows, MOST_ROWS); i++) {
        begin_row(t, field, i);
        for (int64_t j = 0; j < weyl_min(a->cols, MOST_COLS); j++) {
            fputs("<td>", out);
            put_real(out, weyl_get(a, i, j));
            fputs("</td>", out);
        }
        fputs("</tr>\n", out);
    }
    end_table(out, a->rows, a->cols);
}

static void put_record(const tables *t, const weyl_field *fields, const void *record) {
    put_singles(t, fields, record);
    for (const weyl_field *field = fields; field->name; field++)
        if (next_list(t, fields, field, record) == field)
            put_lists(t, field, record);
    for (const weyl_field *field = fields; field->name; field++) {
        const bool nested = field->kind == WEYL_FIELD_RECORD;
        if (!(nested || field->kind == WEYL_FIELD_MATRIX) || !is_shown(t, field, record))
            continue;
        fprintf(t->out, "<h3>%s</h3>\n", field->name);
        if (nested)
            put_record(t, field->record->fields, weyl_read_field(field, record).record);
        else
            put_matrix(t, field, weyl_read_field(field, record).matrix);
    }
}

void weyl_write_fields(const weyl_page *page, const weyl_page_kind *kind, const void *record) {
    put_record(
        &(tables){page->out, kind, page->inputs, kind->withheld ? kind->withheld(record) : NULL},
        kind->type->fields, record);
}

void weyl_draw_fields(weyl_page *page, const weyl_schema *type, const void *record) {
    const char *names[MOST_DRAWN];
    double values[MOST_DRAWN];
    weyl_chart chart = {.title = type->name, .x = {.zero = true}, .y = {.names = names}};
    weyl_section(page, "Figure");
    for (const weyl_field *field = type->fields; field->name; field++) {
        const weyl_value value = weyl_read_field(field, record);
        if (field->kind == WEYL_FIELD_REALS && !field->bulky && !value.null && value.length > 0) {
            const weyl_chart list = {
                .title = field->name,
                .x = {.count = value.length},
                .series = {{WEYL_DOTS, .y = weyl_points(value.reals, value.length)}}};
            weyl_figure(page, &list, "%s", "");
            return;
        }
        if (field->kind == WEYL_FIELD_REAL && !value.null && chart.y.count < MOST_DRAWN) {
            names[chart.y.count] = field->name;
            values[chart.y.count++] = value.real;
        }
    }
    chart.y.names = chart.y.count > 0 ? names : NULL;
    chart.series[0] = (weyl_series){WEYL_DOTS, .x = weyl_points(values, chart.y.count)};
    weyl_figure(page, &chart, "%s", "");
}
