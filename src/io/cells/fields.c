#include "io/cells/fields.h"

#include <string.h>

#include "io/cells/cell.h"

static bool is_line_end(char c) {
    return c == '\n' || c == '\r';
}

static bool ends_line(const weyl_cursor *cursor, const char *at) {
    return at == cursor->end || is_line_end(*at);
}

static bool ends_field(const weyl_cursor *cursor, const char *at) {
    return ends_line(cursor, at) || *at == cursor->delimiter ||
           (*at == '\t' && cursor->delimiter == ' ');
}

static const char *skip_blanks(const weyl_cursor *cursor, const char *at) {
    while (at < cursor->end && weyl_is_blank(*at, cursor->delimiter))
        at++;
    return at;
}

// The first line end or `other`, or `end`.
static const char *find_line_end(const char *at, const char *end, char other) {
    typedef char block __attribute__((vector_size(16)));
    typedef uint64_t halves __attribute__((vector_size(16)));
    for (block bytes; end - at >= (int64_t)sizeof bytes; at += sizeof bytes) {
        memcpy(&bytes, at, sizeof bytes);
        const halves found = (halves)((bytes == '\n') | (bytes == '\r') | (bytes == other));
        if (found[0] | found[1])
            break;
    }
    while (at < end && !is_line_end(*at) && *at != other)
        at++;
    return at;
}

static void pass_line_end(weyl_cursor *cursor, const char *at) {
    if (at < cursor->end)
        at += *at == '\r' && at + 1 < cursor->end && at[1] == '\n' ? 2 : 1;
    cursor->at = at;
    cursor->line++;
}

// Between spaces, a quote by itself is a word, as in a list of word vectors.
static bool is_quoted_text(const weyl_cursor *cursor, const char *open) {
    return cursor->delimiter != ' ' || !ends_field(cursor, open + 1);
}

// The quote that closes the one at `open` and ends the field, or NULL. Counts the lines between.
static const char *closing_quote(weyl_cursor *cursor, const char *open) {
    int64_t lines = 0;
    for (const char *at = open + 1; (at = find_line_end(at, cursor->end, '"')) < cursor->end;
         at++) {
        if (*at != '"' && !is_quoted_text(cursor, open))
            break;
        if (*at != '"') {
            lines += *at == '\r' || at[-1] != '\r';
        } else if (at + 1 < cursor->end && at[1] == '"') {
            at++;
        } else if (ends_field(cursor, at + 1) || ends_field(cursor, skip_blanks(cursor, at + 1))) {
            cursor->line += lines;
            return at;
        } else {
            break;
        }
    }
    return NULL;
}

weyl_text_field weyl_next_field(weyl_cursor *cursor) {
    const char *at = skip_blanks(cursor, cursor->at);
    weyl_text_field field = {.text = at};
    const bool opens = at < cursor->end && *at == '"';
    const char *close = opens ? closing_quote(cursor, at) : NULL;
    if (close) {
        field = (weyl_text_field){.text = at + 1, .size = close - at - 1, .quoted = true};
        at = close + 1;
    } else {
        while (!ends_field(cursor, at))
            at++;
        field.size = at - field.text;
        while (field.size > 0 && weyl_is_blank(field.text[field.size - 1], cursor->delimiter))
            field.size--;
        field.unclosed = opens && is_quoted_text(cursor, field.text) &&
                         !memchr(field.text + 1, '"', (size_t)field.size - 1);
    }
    at = skip_blanks(cursor, at);
    field.last = ends_line(cursor, at);
    if (field.last)
        pass_line_end(cursor, at);
    else
        cursor->at = at + (cursor->delimiter != ' ');
    return field;
}

void weyl_skip_line(weyl_cursor *cursor) {
    pass_line_end(cursor, find_line_end(cursor->at, cursor->end, '\n'));
}

static bool starts_field(const weyl_cursor *cursor, const char *at) {
    while (cursor->delimiter != ' ' && at > cursor->at && weyl_is_blank(at[-1], cursor->delimiter))
        at--;
    return at == cursor->at || ends_field(cursor, at - 1);
}

void weyl_skip_row(weyl_cursor *cursor) {
    const char *at = cursor->at;
    while (!ends_line(cursor, at = find_line_end(at, cursor->end, '"'))) {
        const char *close = starts_field(cursor, at) ? closing_quote(cursor, at) : NULL;
        at = (close ? close : at) + 1;
    }
    pass_line_end(cursor, at);
}

// The text of the comment at `at`, or NULL: "#N/A,1,2" and "#7,1,2" are rows.
static const char *comment_text(const weyl_cursor *cursor, const char *at) {
    if (*at != '#' || cursor->no_comments)
        return NULL;
    while (at < cursor->end && *at == '#')
        at++;
    const bool comment = cursor->delimiter == ' ' || skip_blanks(cursor, at) != at ||
                         ends_line(cursor, find_line_end(at, cursor->end, cursor->delimiter));
    return comment ? at : NULL;
}

static const char *skip_empty_fields(const weyl_cursor *cursor, const char *at) {
    for (;; at++) {
        at = skip_blanks(cursor, at);
        if (cursor->end - at >= 2 && at[0] == '"' && at[1] == '"' && ends_field(cursor, at + 2))
            at += 2;
        if (ends_line(cursor, at) || !ends_field(cursor, at))
            return at;
    }
}

bool weyl_seek_row(weyl_cursor *cursor, const char *limit, weyl_skipped *skipped) {
    for (; cursor->at < limit; weyl_skip_line(cursor)) {
        const char *first = skip_blanks(cursor, cursor->at);
        if (ends_line(cursor, first))
            continue;
        const char *comment = comment_text(cursor, first);
        if (comment) {
            skipped->comments++;
            skipped->comment = comment;
        } else if (ends_line(cursor, skip_empty_fields(cursor, first))) {
            skipped->bare_rows++;
        } else {
            return true;
        }
    }
    return false;
}

char *weyl_copy_field(const weyl_text_field *field, char *out) {
    char *const copy = out;
    for (int64_t i = 0; i < field->size; i++) {
        *out++ = field->text[i];
        i += field->quoted && field->text[i] == '"';
    }
    *out = '\0';
    if (*copy == '\'' && weyl_looks_like_formula(copy + 1))
        memmove(copy, copy + 1, (size_t)(out - copy));
    return out + 1;
}
