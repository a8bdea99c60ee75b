#include "io/cells/cell.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/utf8.h"
#include "io/cells/decimal.h"
#include "io/cells/number.h"

enum { LONGEST_RESPELLED = 400, LONGEST_MISSING = 7 };

// Lists of alternatives, each ended by '|'.
static const char MISSING[] = "na|nan|n/a|n.a.|#n/a|#na|<na>|null|none|missing|\\n|.|?|";
static const char SPACES[] = " |\t|\u00A0|\u202F|";
static const char THOUSANDS[] = " |'|\u00A0|\u202F|\u2009|\u2019|";
static const char MINUS_SIGNS[] = "-|\u2212|\u2013|";
static const char SYMBOLS[] = " |\u00A0|%|$|\u20AC|\u00A3|\u00A5|<|>|(|)|[|]|-|*|'|";

typedef struct {
    const char *at, *end;
} span;

// Removes one of `choices` from the front, or from the back.
static bool strip(span *text, const char *choices, bool back) {
    for (const char *bar = NULL; (bar = strchr(choices, '|')); choices = bar + 1) {
        const int64_t size = bar - choices;
        if (text->end - text->at >= size &&
            memcmp(back ? text->end - size : text->at, choices, (size_t)size) == 0) {
            *text = back ? (span){text->at, text->end - size} : (span){text->at + size, text->end};
            return true;
        }
    }
    return false;
}

static bool is_letter(char c) {
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static bool is_plain(char c) {
    return weyl_is_digit(c) || is_letter(c);
}

static span trimmed(span text, const char *choices) {
    while (text.at < text.end && !is_plain(*text.at) && strip(&text, choices, false))
        ;
    while (text.at < text.end && !is_plain(text.end[-1]) && strip(&text, choices, true))
        ;
    return text;
}

bool weyl_is_among(const char *text, int64_t size, const char *words) {
    for (const char *at = words; *at; at++) {
        if (*at != '|')
            continue;
        if (at - words == size && strncasecmp(text, words, (size_t)size) == 0)
            return true;
        words = at + 1;
    }
    return false;
}

static bool is_missing(span text) {
    const int64_t size = text.end - text.at;
    return size == 0 || (size <= LONGEST_MISSING && weyl_is_among(text.at, size, MISSING));
}

static char other_mark(char mark) {
    return mark == '.' ? ',' : '.';
}

static int copy_digits(span *text, char **out) {
    int count = 0;
    for (; text->at < text->end && weyl_is_digit(*text->at); count++)
        *(*out)++ = *text->at++;
    return count;
}

// Respells a number as C does: no groups of thousands, a point, and Fortran's 1D+3 as 1e+3.
static bool read_respelled(span text, char mark, bool grouped, double *value) {
    char plain[LONGEST_RESPELLED];
    char *out = plain;
    if (text.end - text.at > LONGEST_RESPELLED)
        return false;
    if (strip(&text, MINUS_SIGNS, false))
        *out++ = '-';
    else if (strip(&text, "+|", false))
        *out++ = '+';
    const int leading = copy_digits(&text, &out);
    if (leading >= 1 && leading <= 3 && out[-leading] != '0')
        while ((grouped && strip(&text, mark == '.' ? ",|" : ".|", false)) ||
               strip(&text, THOUSANDS, false))
            if (copy_digits(&text, &out) != 3)
                return false;
    for (; text.at < text.end; text.at++) {
        const char c = *text.at;
        if (c == '.' && mark != '.')
            return false;
        const bool fortran = (c == 'D' || c == 'd') && text.end - text.at > 1 &&
                             (text.at[1] == '+' || text.at[1] == '-');
        *out++ = (char)(c == mark ? '.' : fortran ? 'e' : c);
    }
    return weyl_from_chars(plain, out, value) == out;
}

static bool read_number(span text, char mark, bool grouped, double *value) {
    return weyl_scan_decimal(text.at, text.end, mark, value) == text.end ||
           (mark == '.' && weyl_from_chars(text.at, text.end, value) == text.end) ||
           read_respelled(text, mark, grouped, value);
}

// Whether the text reads as 1.234 does: as a fraction, or as a whole number with its thousands
// marked.
static bool is_doubtful(span text, char mark) {
    double value = 0;
    return text.end - text.at >= 5 && text.end[-4] == mark &&
           read_number(text, mark, false, &value) &&
           read_number(text, other_mark(mark), true, &value);
}

bool weyl_cell_value(const char *text, int64_t size, weyl_number_style style, double *value) {
    const span cell = trimmed((span){text, text + size}, SPACES);
    if (size > 0 && read_number(cell, style.mark, true, value))
        return style.thousands || !is_doubtful(cell, other_mark(style.mark));
    *value = NAN;
    return is_missing(cell);
}

static weyl_cell classify_number(span text) {
    const size_t size = (size_t)(text.end - text.at);
    const bool points = memchr(text.at, '.', size);
    const bool commas = memchr(text.at, ',', size);
    weyl_cell cell = {.kind = WEYL_CELL_NUMBER};

    if (!commas && read_number(text, '.', false, &cell.value)) {
        const bool doubtful = is_doubtful(text, '.');
        cell.mark = doubtful ? WEYL_MARK_POINT_OR_GROUP : points ? WEYL_MARK_POINT : WEYL_MARK_NONE;
    } else if ((points || commas) && read_number(text, ',', true, &cell.value)) {
        cell.mark = is_doubtful(text, ',') ? WEYL_MARK_COMMA_OR_GROUP : WEYL_MARK_COMMA;
    } else if (commas && read_number(text, '.', true, &cell.value)) {
        cell.mark = WEYL_MARK_POINT;
    } else {
        cell.kind = WEYL_CELL_WORD;
    }
    if (isnan(cell.value))
        cell.kind = WEYL_CELL_MISSING;
    return cell;
}

weyl_cell weyl_classify(const char *text, int64_t size) {
    const span whole = trimmed((span){text, text + size}, SPACES);
    if (whole.at == whole.end)
        return (weyl_cell){.kind = WEYL_CELL_EMPTY};
    // Most labels end here: they cannot be "inf", "missing", "NA" or the like.
    if (is_letter(*whole.at) && (weyl_is_digit(whole.end[-1]) || !strchr("imn", *whole.at | 0x20)))
        return (weyl_cell){.kind = WEYL_CELL_WORD};
    if (!weyl_is_digit(whole.end[-1]) && is_missing(whole))
        return (weyl_cell){.kind = WEYL_CELL_MISSING};
    weyl_cell cell = classify_number(whole);
    const span bare = cell.kind == WEYL_CELL_WORD ? trimmed(whole, SYMBOLS) : whole;
    if (bare.end - bare.at < whole.end - whole.at) {
        cell = classify_number(bare);
        cell.kind = cell.kind == WEYL_CELL_NUMBER ? WEYL_CELL_MARKED : WEYL_CELL_WORD;
    }
    return cell;
}

bool weyl_looks_like_formula(const char *cell) {
    cell += strspn(cell, " \t\r\n");
    if (!*cell || !strchr("=+-@", *cell) || !cell[strspn(cell, "=+-@/ ")])
        return false;
    return !weyl_is_numeric(weyl_classify(cell, (int64_t)strlen(cell)));
}

static const char *unguarded(const char *name) {
    return name + (name[0] == '\'' && name[1] && strchr("=+-@ \t\r\n", name[1]));
}

int weyl_compare_names(const char *a, const char *b) {
    return strcmp(unguarded(a), unguarded(b));
}

bool weyl_is_text(const char *text, int64_t size) {
    for (int64_t i = 0, length = 0; i < size; i += length) {
        length = weyl_character_size(text + i, size - i);
        if (length == 0)
            return false;
    }
    return true;
}

weyl_cell_excerpt weyl_excerpt_of(const char *text, int64_t size) {
    weyl_cell_excerpt excerpt = {""};
    int64_t i = 0;
    while (i < size && i < (int64_t)sizeof excerpt.text - 8) {
        const int length = weyl_character_size(text + i, size - i);
        if (length == 0 || (unsigned char)text[i] < ' ') {
            excerpt.text[i++] = '?';
        } else {
            memcpy(excerpt.text + i, text + i, (size_t)length);
            i += length;
        }
    }
    if (i < size)
        memcpy(excerpt.text + i, "...", sizeof "...");
    return excerpt;
}
