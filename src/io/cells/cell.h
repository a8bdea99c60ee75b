// What the text of one cell means.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    WEYL_CELL_EMPTY,
    WEYL_CELL_MISSING, ///< NA and its like.
    WEYL_CELL_WORD,
    WEYL_CELL_NUMBER,
    WEYL_CELL_MARKED, ///< A number with a symbol: 5%, $5, <5, (5).
} weyl_cell_kind;

/// The decimal mark that a number points to.
typedef enum {
    WEYL_MARK_NONE,
    WEYL_MARK_POINT,
    WEYL_MARK_COMMA,
    WEYL_MARK_POINT_OR_GROUP, ///< 1.234
    WEYL_MARK_COMMA_OR_GROUP, ///< 1,234
    WEYL_MARK_COUNT,
} weyl_decimal_mark;

typedef struct {
    weyl_cell_kind kind;
    weyl_decimal_mark mark;
    double value; ///< Of a number. A doubtful mark counts as decimal.
} weyl_cell;

weyl_cell weyl_classify(const char *text, int64_t size);

static inline bool weyl_is_numeric(weyl_cell cell) {
    return cell.kind >= WEYL_CELL_NUMBER;
}

typedef struct {
    char mark;      ///< The decimal mark.
    bool thousands; ///< Whether a doubtful number with the other mark is whole, or refused.
    bool assumed;   ///< Nothing but custom says that the mark is a point.
} weyl_number_style;

/// Reads a number, or a missing value as NaN.
bool weyl_cell_value(const char *text, int64_t size, weyl_number_style style, double *value);

/// Whether the text is, in any letter case, one of `words`, each of which ends with '|'.
bool weyl_is_among(const char *text, int64_t size, const char *words);

/// Whether a spreadsheet would compute the cell. A number, or signs alone as in "+/-", it would
/// not.
bool weyl_looks_like_formula(const char *cell);

/// Like strcmp, but blind to the apostrophe that keeps a formula text in a written table.
int weyl_compare_names(const char *a, const char *b);

/// Whether the text is UTF-8 without NUL.
bool weyl_is_text(const char *text, int64_t size);

typedef struct {
    char text[48];
} weyl_cell_excerpt;

/// The start of the text, made safe for a message.
weyl_cell_excerpt weyl_excerpt_of(const char *text, int64_t size);
