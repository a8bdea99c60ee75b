// Reading Matrix Market files. The entries are counted, then parsed, in pieces on all threads.
#include <math.h>
#include <string.h>

#include "io/arrays/compressed.h"
#include "io/cells/cell.h"
#include "io/cells/decimal.h"

enum { MOST_DIGITS = 18, COUNTED_TOGETHER = 240 }; // What int64_t holds, and a byte can count.

typedef struct {
    const char *at, *end;
} span;

typedef struct {
    span text;
    int64_t first, count; ///< Of its entries.
    const char *fault;    ///< The start of the first line that is wrong, or NULL.
} piece;

typedef struct {
    weyl_reader *reader;
    bool coordinate, pattern;
    int mirror; ///< What an entry is multiplied by across the diagonal, or 0.
    weyl_entries *entries;
    piece *pieces;
    int64_t piece_count;
} reading;

static inline bool ends_line(char c) {
    return (c == '\n') | (c == '\r');
}

static inline bool is_space(char c) {
    return (unsigned char)c <= ' ';
}

static inline const char *skip_blanks(const char *at, const char *end) {
    while (at < end && (*at == ' ' || *at == '\t'))
        at++;
    return at;
}

static const char *end_of_line(const char *at, const char *end) {
    while (at < end && !ends_line(*at))
        at++;
    return at;
}

/// Passes over empty lines and comments.
static inline const char *seek_entry(const char *at, const char *end) {
    while (at < end && (is_space(*at) || *at == '%'))
        at = *at == '%' ? end_of_line(at, end) : at + 1;
    return at;
}

static span next_word(span *line) {
    span word = {skip_blanks(line->at, line->end), NULL};
    for (word.end = word.at; word.end < line->end && !is_space(*word.end);)
        word.end++;
    line->at = word.end;
    return word;
}

static bool is_among(span word, const char *words) {
    return word.at < word.end && weyl_is_among(word.at, word.end - word.at, words);
}

/// These two read a field and the blanks after it. They return NULL if it is wrong.
static inline const char *scan_whole(const char *at, const char *end, int64_t *number) {
    uint64_t digits = 0;
    const char *stop = weyl_append_many_digits(at, end, &digits);
    *number = (int64_t)digits;
    const bool whole = stop > at && stop - at <= MOST_DIGITS && (stop == end || is_space(*stop));
    return whole ? skip_blanks(stop, end) : NULL;
}

static inline const char *scan_real(const char *at, const char *end, double *value) {
    const char *stop = weyl_scan_decimal(at, end, '.', value);
    if (!stop || (stop < end && !is_space(*stop))) {
        stop = next_word(&(span){at, end}).end;
        if (stop == at || memchr(at, ',', (size_t)(stop - at)) ||
            !weyl_cell_value(at, stop - at, (weyl_number_style){.mark = '.'}, value))
            return NULL;
    }
    return skip_blanks(stop, end);
}

static int64_t line_number(const reading *r, const char *at) {
    int64_t line = 1;
    for (const char *c = r->reader->source.data; c < at; c++)
        line += *c == '\n' || (*c == '\r' && c[1] != '\n');
    return line;
}

static weyl_status refuse_line(const reading *r, const char *at, const char *needed) {
    const weyl_source *source = &r->reader->source;
    return weyl_fail(r->reader->job.error, WEYL_ERR_DATA,
                     "line %" PRId64 " is \"%s\"; it must hold %s", line_number(r, at),
                     weyl_excerpt_of(at, end_of_line(at, source->data + source->size) - at).text,
                     needed);
}

static span banner_of(const weyl_source *source) {
    span text = {source->data, source->data + source->size};
    if (source->size >= 3 && memcmp(text.at, "\xEF\xBB\xBF", 3) == 0)
        text.at += 3;
    while (text.at < text.end && is_space(*text.at))
        text.at++;
    return text;
}

bool weyl_is_market(const weyl_source *source) {
    span text = banner_of(source);
    return text.at < text.end && *text.at == '%' &&
           is_among(next_word(&text), "%%matrixmarket|%matrixmarket|");
}

static weyl_status read_banner(reading *r, span *text) {
    const char *start = next_word(text).at;
    const span object = next_word(text);
    const span layout = next_word(text);
    const span field = next_word(text);
    const span symmetry = next_word(text);
    if (is_among(field, "complex|"))
        return weyl_refuse_complex(r->reader->job.error);
    r->coordinate = is_among(layout, "coordinate|");
    r->pattern = r->coordinate && is_among(field, "pattern|");
    r->mirror = is_among(symmetry, "symmetric|hermitian|") - is_among(symmetry, "skew-symmetric|");
    if (!is_among(object, "matrix|") || !(r->coordinate || is_among(layout, "array|")) ||
        !(r->pattern || is_among(field, "real|double|integer|unsigned-integer|")) ||
        !(r->mirror || is_among(symmetry, "general|")))
        return refuse_line(r, start,
                           "%%MatrixMarket matrix, then coordinate or array, then real, integer or "
                           "pattern, then general, symmetric or skew-symmetric");
    text->at = end_of_line(text->at, text->end);
    return WEYL_OK;
}

/// `promised` is the number of entries that should follow.
static weyl_status read_sizes(const reading *r, span *text, double *promised) {
    int64_t *shape = r->entries->shape;
    int64_t count = 0;
    const char *start = seek_entry(text->at, text->end);
    if (start == text->end)
        return weyl_fail(r->reader->job.error, WEYL_ERR_DATA,
                         "it is cut off before the matrix's size; copy or save it again");
    const char *at = scan_whole(start, text->end, &shape[0]);
    at = at ? scan_whole(at, text->end, &shape[1]) : NULL;
    at = at && r->coordinate ? scan_whole(at, text->end, &count) : at;
    if (!at || (at < text->end && !ends_line(*at)) || shape[0] < 1 || shape[1] < 1)
        return refuse_line(r, start,
                           r->coordinate ? "the numbers of rows, columns and entries"
                                         : "the numbers of rows and columns");
    if (r->mirror && shape[0] != shape[1])
        return refuse_line(r, start, "as many rows as columns, for the matrix is symmetric");
    const double rows = (double)shape[0];
    *promised = r->coordinate ? (double)count
                : r->mirror   ? rows * (rows + r->mirror) / 2
                              : rows * (double)shape[1];
    text->at = at;
    return WEYL_OK;
}

/// A piece begins with a line end, so its entries are the line ends that something follows.
static bool count_entries(void *pieces, int64_t index) {
    piece *p = (piece *)pieces + index;
    const char *end = p->text.end;
    int64_t count = 0;
    unsigned char odd = 0; // Whether a line is indented or a comment.
    for (const char *at = p->text.at + 1; at < end; at += weyl_min(COUNTED_TOGETHER, end - at)) {
        const int64_t size = weyl_min(COUNTED_TOGETHER, end - at);
        unsigned char starts = 0;
        for (int64_t i = 0; i < size; i++) {
            const unsigned char starts_line = ends_line(at[i - 1]) > ends_line(at[i]);
            starts += starts_line;
            odd |= starts_line & ((unsigned char)at[i] <= '%');
        }
        count += starts;
    }
    p->count = odd ? 0 : count;
    for (const char *at = p->text.at; odd && (at = seek_entry(at, end)) < end; p->count++)
        at = end_of_line(at, end);
    return true;
}

static bool parse_entries(void *context, int64_t number) {
    const reading *r = context;
    piece *p = r->pieces + number;
    const weyl_entries e = *r->entries;
    const char *end = p->text.end;
    const char *at = p->text.at;
    const int sides = r->coordinate ? 2 : 0;
    const bool pattern = r->pattern;
    for (int64_t entry = p->first; entry < p->first + p->count; entry++) {
        const char *start = at = seek_entry(at, end);
        for (int side = 0; at && side < sides; side++) {
            int64_t index = 0;
            at = scan_whole(at, end, &index);
            if (at && index >= 1 && index <= e.shape[side])
                weyl_set_index(e.places[side], e.index_type, entry, index - 1);
            else
                at = NULL;
        }
        double value = 1;
        at = at && !pattern ? scan_real(at, end, &value) : at;
        if (!at || (at < end && !ends_line(*at))) {
            p->fault = start;
            return false;
        }
        ((double *)e.values)[entry] = value;
    }
    return true;
}

static weyl_status count_body(reading *r, span text, double promised, weyl_scratch *scratch) {
    weyl_error *error = r->reader->job.error;
    WEYL_ALLOC(r->pieces, scratch, (text.end - text.at) / WEYL_PIECE_BYTES + 1, 1, error);
    for (const char *at = text.at, *stop = NULL; at < text.end; at = stop) {
        stop = end_of_line(at + weyl_min(WEYL_PIECE_BYTES, text.end - at), text.end);
        r->pieces[r->piece_count++] = (piece){.text = {at, stop}};
    }
    (void)weyl_parallel_each(&r->reader->job, r->piece_count, false, count_entries, r->pieces);
    WEYL_TRY(weyl_poll(&r->reader->job, NAN));
    for (piece *p = r->pieces; p < r->pieces + r->piece_count; p++) {
        p->first = r->entries->count;
        r->entries->count += p->count;
    }
    if ((double)r->entries->count == promised)
        return WEYL_OK;
    return weyl_fail(error, WEYL_ERR_DATA,
                     "%sits header promises %.15g entries, one on each line, and %" PRId64
                     " follow; copy or save it again",
                     (double)r->entries->count < promised ? "it is cut off: " : "", promised,
                     r->entries->count);
}

static weyl_status parse_body(reading *r) {
    const int64_t wrong =
        weyl_parallel_each(&r->reader->job, r->piece_count, true, parse_entries, r);
    WEYL_TRY(weyl_poll(&r->reader->job, NAN));
    if (wrong == r->piece_count)
        return WEYL_OK;
    return refuse_line(r, r->pieces[wrong].fault,
                       !r->coordinate ? "one number"
                       : r->pattern
                           ? "a row and a column, from 1 up to the stated size"
                           : "a row and a column, from 1 up to the stated size, and one number");
}

static weyl_status read_coordinates(reading *r) {
    weyl_entries *e = r->entries;
    const int64_t listed = e->count;
    e->count *= r->mirror ? 2 : 1;
    WEYL_TRY(weyl_alloc_entries(r->reader, e));
    WEYL_TRY(parse_body(r));
    e->count = listed;
    double *values = e->values;
    for (int64_t at = 0; r->mirror && at < listed; at++) {
        const int64_t row = weyl_index_at(e->places[0], e->index_type, at);
        const int64_t col = weyl_index_at(e->places[1], e->index_type, at);
        if (row == col)
            continue;
        weyl_set_index(e->places[0], e->index_type, e->count, col);
        weyl_set_index(e->places[1], e->index_type, e->count, row);
        values[e->count++] = r->mirror * values[at];
    }
    weyl_source_close(&r->reader->source); // Its pages would count twice.
    return weyl_compress_entries(r->reader, e);
}

/// Spreads the columns of a lower triangle, which fill the start of `a`, over all of it.
static void unfold(double *a, int64_t n, int64_t listed, int mirror) {
    for (int64_t col = n - 1; col >= 0; col--)
        for (int64_t row = n - 1; row >= col; row--)
            a[col * n + row] = row > col || mirror > 0 ? a[--listed] : 0;
    for (int64_t col = 0; col < n; col++)
        for (int64_t row = 0; row < col; row++)
            a[col * n + row] = mirror * a[row * n + col];
}

static weyl_status read_array(reading *r) {
    weyl_entries *e = r->entries;
    weyl_npy a = {.kind = 'f', .size = 8, .fortran = true, .axes = 2};
    memcpy(a.shape, e->shape, sizeof e->shape);
    WEYL_TRY(weyl_alloc_array(r->reader, &a));
    e->values = (void *)a.data;
    WEYL_TRY(parse_body(r));
    if (r->mirror)
        unfold(e->values, e->shape[0], e->count, r->mirror);
    return weyl_adopt_array(r->reader, &a);
}

weyl_status weyl_read_market(weyl_reader *reader) {
    WEYL_SCRATCH(scratch);
    WEYL_ENTRIES(entries);
    reading r = {.reader = reader, .entries = &entries};
    span text = banner_of(&reader->source);
    double promised = 0;
    WEYL_TRY(read_banner(&r, &text));
    WEYL_TRY(read_sizes(&r, &text, &promised));
    WEYL_TRY(count_body(&r, text, promised, &scratch));
    return r.coordinate ? read_coordinates(&r) : read_array(&r);
}
