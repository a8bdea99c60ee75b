#include "io/formats/text/layout/roles.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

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
static const char DESCRIPTIONS[] = "name|description|";
static const char CHROMOSOMES[] = "chr|chrom|chromosome|seqname|seqnames|contig|";
// Also as the last word of a name, as in chromStart or gene_length.
static const char POSITIONS[] = "start|end|stop|pos|position|bp|length|width|strand|";

enum { FEWEST_COUNTED_ROWS = 10, FEWEST_ORDERED_ROWS = 4, LONGEST_WORD = 12 };
enum { FIRST_YEAR = 1700, LAST_YEAR = 2200 }; // Chosen to hold instrument records and projections.

/// The year if the number reads as YYYYMM, perhaps with DD, hh, mm and ss after it; otherwise 0.
static int64_t year_of(double value) {
    static const int64_t MOST[] = {12, 31, 24, 59, 60};
    if (value < FIRST_YEAR * 100 || value >= LAST_YEAR * 1e10 || value != floor(value))
        return 0;
    int64_t year = (int64_t)value;
    int parts = 0;
    for (int64_t rest = year; rest >= 10000; rest /= 100)
        parts++;
    for (int part = parts - 1; part >= 0; part--, year /= 100)
        if (year % 100 > MOST[part] || (part < 2 && year % 100 == 0))
            return 0;
    return year >= FIRST_YEAR && year < LAST_YEAR ? year : 0;
}

void weyl_count_cell(weyl_cell_counts *tally, const weyl_text_field *field) {
    const weyl_cell cell = weyl_classify(field->text, field->size);
    if (weyl_is_numeric(cell)) {
        const int64_t year =
            year_of(cell.mark > WEYL_MARK_COMMA ? round(1000 * cell.value) : cell.value); // 199,001
        weyl_extend_order(&tally->numbers, cell.value);
        tally->marks[cell.mark] = true;
        tally->sure_fractions |= cell.mark <= WEYL_MARK_COMMA && cell.value != floor(cell.value);
        tally->first_year = tally->dates > 0 ? tally->first_year : year;
        tally->dates += year > 0;
        tally->several_years |= year > 0 && year != tally->first_year;
    }
    tally->words += cell.kind == WEYL_CELL_WORD;
    tally->missing += cell.kind == WEYL_CELL_MISSING;
    tally->chromosomes += field->size > 3 && strncasecmp(field->text, "chr", 3) == 0 &&
                          strchr("0123456789XYMIVU", field->text[3]);
}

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

// "gene_length" and "chromStart" end in a word, but "trend" does not.
static bool last_word_is(const char *name, const char *words) {
    const char *word = name;
    for (const char *at = name; *at && at[1] && !strchr("([", *at); at++)
        if (!strchr("([", at[1]) && (strchr(" _.-#", *at) || (islower((unsigned char)*at) &&
                                                              isupper((unsigned char)at[1]))))
            word = at + 1;
    return is_named(name, words) || is_named(word, words);
}

bool weyl_has_locus(const weyl_frame *frame) {
    bool start = false;
    bool end = false;
    for (int64_t col = 0; frame->names && col < frame->width; col++) {
        if (last_word_is(frame->names[col], CHROMOSOMES))
            return true;
        start |= is_named(frame->names[col], "start|");
        end |= is_named(frame->names[col], "end|");
    }
    return start && end;
}

/// Known by its name, or without names by whole numbers after chr1, chr2, ..., as in a BED file.
static bool is_locus(const weyl_column_roles *columns, int64_t col) {
    const weyl_cell_counts *tallies = columns->tallies;
    const char *name = columns->frame->names ? columns->frame->names[col] : NULL;
    bool follows = false;
    for (int64_t at = col - 1; at >= 0 && at >= col - 2; at--)
        follows |= 2 * tallies[at].chromosomes > tallies[at].words;
    if (name && columns->has_locus && is_named(name, "cm|")) // Centimorgans.
        return true;
    if (name ? tallies[col].sure_fractions
             : tallies[col].numbers.fractions > 0) // 52,717 may be whole.
        return false;
    if (!name)
        return follows && fmax(tallies[col].numbers.first, tallies[col].numbers.last) >= 1000;
    return (columns->has_locus || follows) &&
           (last_word_is(name, POSITIONS) || last_word_is(name, CHROMOSOMES));
}

/// Dates such as 199001, and in the first column also years such as 1990.083 and Unix times.
static bool is_date(const weyl_column_roles *columns, int64_t col) {
    const weyl_cell_counts *tally = &columns->tallies[col];
    const weyl_number_order *v = &tally->numbers;
    if (v->count < FEWEST_ORDERED_ROWS || tally->words > 0)
        return false;
    // Measurements that all read as dates stay within one year, and have no order.
    if (tally->dates == v->count)
        return v->rises != v->falls || tally->several_years || (col == 0 && v->first >= 1e7);
    if (col > 0 || v->count < FEWEST_COUNTED_ROWS || !weyl_is_monotone(v) ||
        weyl_is_even(&tally[columns->frame->width > 1].numbers))
        return false;
    const double seconds = v->first > 1e11 ? v->first / 1000 : v->first;
    return (seconds >= 0x1p29 && seconds < 0x1p32) || // From 1987 to 2106.
           (v->first >= FIRST_YEAR && v->last < LAST_YEAR && weyl_is_even(v) && v->step > 0 &&
            v->step < 1);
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

static bool is_text(const weyl_column_roles *columns, int64_t col) {
    const weyl_cell_counts *tally = &columns->tallies[col];
    if ((tally->numbers.count == 0 || columns->label_columns > 1) && columns->frame->names &&
        is_named(columns->frame->names[col], DESCRIPTIONS))
        return true;
    // Labels may be whole numbers here and there, but fractions among words are measurements.
    return tally->words > tally->numbers.count && tally->words > 10 * tally->numbers.fractions;
}

/// The labels that a line of sizes leaves uncounted are the columns of text, and then the first.
static bool is_uncounted(const weyl_column_roles *columns, int64_t col) {
    int64_t end = columns->label_columns;
    for (int64_t other = columns->frame->width - 1; other > col && col < end; other--)
        end -= is_text(columns, other);
    return col < end;
}

weyl_role weyl_role_of(const weyl_column_roles *columns, int64_t col) {
    const weyl_cell_counts *tally = &columns->tallies[col];
    if (columns->selected)
        return columns->selected[col] ? WEYL_ROLE_DATA : WEYL_ROLE_UNCHOSEN;
    if ((col == 0 && columns->labels == WEYL_YES) || is_text(columns, col) ||
        is_uncounted(columns, col))
        return WEYL_ROLE_TEXT;
    if (tally->numbers.count + tally->words == 0)
        return !tally->missing && is_unnamed_margin(columns->frame, col) ? WEYL_ROLE_BLANK
                                                                         : WEYL_ROLE_DATA;
    const weyl_role plain = col == columns->color ? WEYL_ROLE_COLOR : WEYL_ROLE_DATA;
    if (columns->labels == WEYL_NO)
        return plain;
    const bool label = (columns->frame->names && is_label_by_name(columns, col)) ||
                       (col == 0 && counts_rows(columns)) || is_date(columns, col) ||
                       is_locus(columns, col);
    return label && !is_needed(columns, col) ? WEYL_ROLE_LABEL : plain;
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
                       "an index, ID, time or locus is a label (--labels no makes it data)", table,
                       error));
    WEYL_TRY(note_role(frame, roles, WEYL_ROLE_COLOR,
                       "it gives the colours (--columns can make it data too)", table, error));
    return note_role(frame, roles, WEYL_ROLE_UNCHOSEN, "not among the columns chosen", table,
                     error);
}
