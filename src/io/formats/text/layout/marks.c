// Whether a text table has decimal points or decimal commas.
#include "base/notes.h"
#include "io/formats/text/layout/roles.h"

static weyl_status refuse(const weyl_frame *frame, weyl_cursor body, int64_t col,
                          weyl_decimal_mark mark, weyl_error *error) {
    weyl_skipped skipped = {0};
    weyl_text_field found = {0};
    int64_t line = 0;
    while (!found.text && weyl_seek_row(&body, body.end, &skipped)) {
        line = body.line;
        weyl_text_field field = {0};
        for (int64_t i = 0; !field.last; i++) {
            field = weyl_next_field(&body);
            if (i == col && weyl_classify(field.text, field.size).mark == mark)
                found = field;
        }
    }
    return weyl_fail(error, WEYL_ERR_DATA,
                     "line %" PRId64 ", %s: the mark in \"%s\" could be decimal or separate "
                     "thousands; name the decimal mark with --decimal point or --decimal comma",
                     line, weyl_name_line("column", col, frame->names).text,
                     weyl_excerpt_of(found.text, found.size).text);
}

weyl_status weyl_choose_style(const weyl_column_roles *columns, const weyl_role *roles,
                              weyl_cursor body, weyl_number_style *style, weyl_error *error) {
    const weyl_frame *frame = columns->frame;
    int64_t votes[WEYL_MARK_COUNT] = {0};
    for (int64_t col = 0; col < frame->width; col++)
        for (int mark = 0; mark < WEYL_MARK_COUNT && roles[col] == WEYL_ROLE_DATA; mark++)
            votes[mark] += columns->tallies[col].marks[mark];
    const bool comma = votes[WEYL_MARK_COMMA] > votes[WEYL_MARK_POINT];
    const int64_t sure = votes[comma ? WEYL_MARK_COMMA : WEYL_MARK_POINT];
    const weyl_decimal_mark thousands = comma ? WEYL_MARK_POINT_OR_GROUP : WEYL_MARK_COMMA_OR_GROUP;
    *style = (weyl_number_style){comma ? ',' : '.', votes[thousands] > 0,
                                 sure == 0 && votes[WEYL_MARK_POINT_OR_GROUP] > 0 &&
                                     frame->delimiter != ','};
    for (int64_t col = 0; col < frame->width; col++) {
        const weyl_cell_counts *tally = &columns->tallies[col];
        if (roles[col] != WEYL_ROLE_DATA)
            continue;
        // Among fractions, 1,234 is as likely a slip for 1.234.
        if (tally->marks[thousands] && (tally->sure_fractions || sure == 0))
            return refuse(frame, body, col, thousands, error);
        // With nothing to go by, 1.234 is a fraction unless it stands by a semicolon or by 987.
        if (style->assumed && tally->marks[WEYL_MARK_POINT_OR_GROUP] &&
            (frame->delimiter == ';' || tally->marks[WEYL_MARK_NONE]))
            return refuse(frame, body, col, WEYL_MARK_POINT_OR_GROUP, error);
    }
    return WEYL_OK;
}
