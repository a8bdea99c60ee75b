// Splitting text into rows and fields.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *at, *end;
    int64_t line;     ///< Of `at`.
    char delimiter;   ///< A space stands for any run of spaces and tabs.
    bool no_comments; ///< A line that starts with # is a row.
} weyl_cursor;

typedef struct {
    const char *text; ///< Without the blanks and quotes around it.
    int64_t size;
    bool quoted;   ///< A doubled quote in `text` stands for one.
    bool unclosed; ///< It opens a quote that is not closed.
    bool last;     ///< Of its row.
} weyl_text_field;

/// What weyl_seek_row passed over.
typedef struct {
    int64_t comments, bare_rows; ///< A bare row has delimiters and nothing else.
    const char *comment;         ///< The text of the last comment, or NULL.
} weyl_skipped;

static inline bool weyl_is_blank(char c, char delimiter) {
    return c == ' ' || (c == '\t' && delimiter != '\t');
}

/// Takes a field and the delimiter or line end after it.
weyl_text_field weyl_next_field(weyl_cursor *cursor);

/// Passes over comments and empty rows. False unless a row then starts before `limit`.
bool weyl_seek_row(weyl_cursor *cursor, const char *limit, weyl_skipped *skipped);

/// Moves from the start of a row to its end, as weyl_next_field would, only faster.
void weyl_skip_row(weyl_cursor *cursor);

/// Moves past the next line end, even one within quotes.
void weyl_skip_line(weyl_cursor *cursor);

/** Writes the field and a terminator to `out`, and returns the place after them. It drops the
 * apostrophe that keeps a formula text. */
char *weyl_copy_field(const weyl_text_field *field, char *out);
