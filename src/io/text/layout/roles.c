#include "io/text/layout/roles.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/notes.h"

// A column of numbers is a label only if both its name and its values say so.
static const char IDENTIFIERS[] = "id|sample|subject|patient|participant|specimen|";
static const char COUNTERS[] = "index|idx|row|no|no.|nr|nr.|#|number|obs|observation|case|record|"
                               "frame|step|epoch|day|week|month|unnamed: 0|";
static const char NUMBER_WORDS[] = "id|no|no.|nr|nr.|num|number|code|#|";
static const char YEARS[] = "year|yr|";
static const char DATE_PARTS[] = "month|day|hour|minute|";
static const char MOMENTS[] = "date|datetime|timestamp|";
static const char AXES[] = "time|times|seconds|wavelength|wavenumber|";
static const char TEXT_LABELS[] = "name|label|gene|country|";

enum { FEWEST_COUNTED_ROWS = 10, FEWEST_ORDERED_ROWS = 4, LONGEST_WORD = 12 };

// Compares a name without its unit, as in "Time (s)".
static bool is_named(const char *name, const char *words) {
    size_t size = strcspn(name, "([");
    while (size > 0 && name[size - 1] == ' ')
        size--;
    return weyl_is_among(name, (int64_t)size, words);
}

static bool first_word_is(const char *name, const char *words) {
    return weyl_is_among(name, (int64_t)strcspn(name, " _.-/(["), words);
}

// "plot_id", "Plot ID" and "plotId", but not "lipid".
static bool ends_in_id(const char *name) {
    const size_t size = strlen(name);
    if (size < 3 || !weyl_is_among(name + size - 2, 2, "id|"))
        return false;
    return strchr(" _.-", name[size - 3]) ||
           (name[size - 2] == 'I' && islower((unsigned char)name[size - 3]));
}

// "sampleid", "SUBJECT NO" and "patient_number".
static bool numbers_a_subject(const char *name) {
    for (int64_t size = 1; name[size - 1] && size < LONGEST_WORD; size++)
        if (weyl_is_among(name, size, IDENTIFIERS))
            return is_named(name + size + strspn(name + size, " _.-"), NUMBER_WORDS);
    return false;
}

bool weyl_names_labels(const char *name, int64_t size) {
    const weyl_cell_excerpt copy = weyl_excerpt_of(name, size);
    const char *const lists[] = {IDENTIFIERS, YEARS, MOMENTS, AXES, TEXT_LABELS, "index|"};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        if (is_named(copy.text, lists[i]))
            return true;
    return ends_in_id(copy.text);
}

bool weyl_has_year(const weyl_frame *frame) {
    for (int64_t col = 0; frame->names && col < frame->width; col++)
        if (is_named(frame->names[col], YEARS))
            return true;
    return false;
}

// The first column, or the first few, without a name: pandas and R write their row labels so.
static bool is_index_level(const weyl_frame *frame, int64_t col) {
    enum { MOST_LEVELS = 4 };
    int64_t levels = 0;
    while (levels < frame->width && levels <= MOST_LEVELS && !*frame->names[levels])
        levels++;
    return col < levels && (col == 0 || (levels <= MOST_LEVELS && levels < frame->width));
}

static bool is_label_by_name(const weyl_column_roles *columns, int64_t col) {
    const char *name = columns->frame->names[col];
    const weyl_number_order *values = &columns->tallies[col].numbers;
    const bool whole = !values->fractions;
    const bool ordered = weyl_is_monotone(values) && columns->rows >= FEWEST_ORDERED_ROWS;
    if (is_index_level(columns->frame, col) || is_named(name, MOMENTS))
        return true;
    if (whole && (is_named(name, IDENTIFIERS) || ends_in_id(name) || numbers_a_subject(name) ||
                  is_named(name, YEARS) || (columns->has_year && is_named(name, DATE_PARTS))))
        return true;
    if (!ordered || (col > 0 && values->uneven))
        return false;
    return first_word_is(name, AXES) || is_named(name, YEARS) ||
           (name[0] == 't' && first_word_is(name, "t|")) ||
           (whole && !values->uneven && is_named(name, COUNTERS));
}

// Consecutive whole numbers, such as 1, 2, 3, ... or years, unless the next column is as regular,
// as in a formula.
static bool counts_rows(const weyl_column_roles *columns) {
    const weyl_number_order *values = &columns->tallies[0].numbers;
    return columns->rows >= FEWEST_COUNTED_ROWS && columns->frame->width > 1 &&
           values->first >= 0 && weyl_counts_from(values, values->first) &&
           !weyl_is_even(&columns->tallies[1].numbers);
}

static bool is_unnamed_margin(const weyl_frame *frame, int64_t col) {
    return frame->names ? !*frame->names[col] : col == 0 || col == frame->width - 1;
}

static bool is_needed(const weyl_column_roles *columns, int64_t col) {
    const char *const *names = columns->frame->names;
    for (int64_t i = 0; names && columns->needed && i < columns->needed_count; i++)
        if (weyl_compare_names(columns->needed[i], names[col]) == 0)
            return true;
    return false;
}

weyl_role weyl_role_of(const weyl_column_roles *columns, int64_t col) {
    const weyl_cell_counts *tally = &columns->tallies[col];
    if (columns->selected)
        return columns->selected[col] ? WEYL_ROLE_DATA : WEYL_ROLE_UNCHOSEN;
    if (col == 0 && columns->labels == WEYL_YES)
        return WEYL_ROLE_TEXT;
    if (tally->numbers.count + tally->words == 0)
        return !tally->missing && is_unnamed_margin(columns->frame, col) ? WEYL_ROLE_BLANK
                                                                         : WEYL_ROLE_DATA;
    // Labels may be whole numbers here and there, but fractions among words are measurements.
    if (tally->words > tally->numbers.count && tally->words > 10 * tally->numbers.fractions)
        return WEYL_ROLE_TEXT;
    if (columns->labels == WEYL_NO)
        return WEYL_ROLE_DATA;
    const bool label = (columns->frame->names && is_label_by_name(columns, col)) ||
                       (col == 0 && counts_rows(columns));
    return label && !is_needed(columns, col) ? WEYL_ROLE_LABEL : WEYL_ROLE_DATA;
}

static weyl_status note_role(const weyl_frame *frame, const weyl_role *roles, weyl_role role,
                             const char *reason, weyl_table *table, weyl_error *error) {
    enum { MOST_LISTED = 5 };
    char list[MOST_LISTED * (sizeof(weyl_line_name) + 2) + 40] = "";
    char *end = list;
    int64_t count = 0;
    for (int64_t col = 0; col < frame->width; col++)
        if (roles[col] == role && count++ < MOST_LISTED)
            end = stpcpy(stpcpy(end, count > 1 ? "," : ""),
                         weyl_name_line("", col, frame->names).text);
    if (count == 0)
        return WEYL_OK;
    if (count > MOST_LISTED)
        (void)snprintf(end, 40, " and %" PRId64 " more", count - MOST_LISTED);
    return weyl_note(&table->notes, &table->memory, error, "Column%s%s %s not used as numbers: %s.",
                     count > 1 ? "s" : "", list, count > 1 ? "were" : "was", reason);
}

weyl_status weyl_note_roles(const weyl_frame *frame, const weyl_role *roles, weyl_table *table,
                            weyl_error *error) {
    WEYL_TRY(note_role(frame, roles, WEYL_ROLE_TEXT, "text or labels", table, error));
    WEYL_TRY(note_role(frame, roles, WEYL_ROLE_LABEL,
                       "an index, ID, year or time is a label (--labels no makes it data)", table,
                       error));
    return note_role(frame, roles, WEYL_ROLE_UNCHOSEN, "not among the columns chosen", table,
                     error);
}
