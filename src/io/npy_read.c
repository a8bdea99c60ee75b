// NumPy's .npy format, versions 1 to 3.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/matrix.h"
#include "base/notes.h"
#include "io/npy.h"
#include "io/reader.h"

enum {
    MAGIC_SIZE = 6,
    LONGEST_HEADER = 1 << 16,
    MOST_AXES = WEYL_NPY_AXES,
    ENTRIES_PER_POLL = 1 << 16
};

typedef weyl_npy array;

static weyl_status damaged(weyl_error *error) {
    return weyl_fail(error, WEYL_ERR_DATA,
                     "its .npy header is damaged or cut off; save the array again with numpy.save");
}

static const char *skip_spaces(const char *text) {
    return text + strspn(text, " ");
}

// The text after `'key':` in the header, which is a Python dictionary, or "".
static const char *value_of(const char *header, const char *key) {
    const char *at = strstr(header, key);
    if (!at)
        return "";
    at += strlen(key);
    at += strspn(at, "'\" ");
    return *at == ':' ? skip_spaces(at + 1) : "";
}

static weyl_status parse_type(const char *text, array *a, weyl_error *error) {
    if (*text == '[')
        return weyl_fail(error, WEYL_ERR_DATA,
                         "it holds records with named fields; save a plain array of numbers");
    if (strlen(text) < 4 || !strchr("'\"", text[0]) || !strchr("<>|=", text[1]))
        return damaged(error);
    a->swapped = text[1] == (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '>' : '<');
    a->kind = text[2];
    a->size = strtol(text + 3, NULL, 10);
    if (a->kind == 'U' && a->any && a->size >= 0 && a->size < INT32_MAX) {
        a->size *= 4;
        return WEYL_OK;
    }
    if (a->kind == 'c')
        return weyl_fail(error, WEYL_ERR_DATA,
                         "it holds complex numbers, and weyl needs real ones; save the real part "
                         "or the magnitude");
    const bool common = a->size == 2 || a->size == 4 || a->size == 8;
    if (a->kind == 'f' ? common || a->size == sizeof(long double)
                       : strchr("biu", a->kind) && (common || a->size == 1))
        return WEYL_OK;
    return weyl_fail(error, WEYL_ERR_DATA,
                     "it holds text, dates or objects, not numbers; save array.astype(float)");
}

static weyl_status parse_shape(const char *text, array *a, weyl_error *error) {
    if (*text != '(')
        return damaged(error);
    for (text = skip_spaces(text + 1); *text != ')'; a->axes++) {
        if (*text < '0' || *text > '9')
            return damaged(error);
        char *end = NULL;
        const int64_t length = strtoll(text, &end, 10);
        if (length == 0 && !a->any)
            return weyl_fail(error, WEYL_ERR_DATA, "its array is empty; save one with entries");
        if (a->axes < MOST_AXES)
            a->shape[a->axes] = length;
        text = end + strspn(end, "L, "); // Python 2 wrote 3L.
    }
    if ((a->axes < 1 && !a->any) || a->axes > MOST_AXES)
        return weyl_fail(error, WEYL_ERR_DATA,
                         "its array has %d dimensions; reshape it to a matrix (2) or a stack of "
                         "matrices (3)",
                         a->axes);
    return WEYL_OK;
}

weyl_status weyl_npy_parse(const weyl_source *source, array *a, weyl_error *error) {
    const unsigned char *bytes = (const unsigned char *)source->data;
    if (source->size < MAGIC_SIZE + 6)
        return damaged(error);
    const int version = bytes[MAGIC_SIZE];
    if (version < 1 || version > 3)
        return weyl_fail(error, WEYL_ERR_DATA,
                         "it is of .npy version %d, and weyl reads 1 to 3; save it with numpy.save",
                         version);
    const size_t start = MAGIC_SIZE + (version == 1 ? 4 : 6);
    size_t length = 0;
    for (size_t i = start - 1; i >= MAGIC_SIZE + 2; i--)
        length = length << 8 | bytes[i];
    if (length > LONGEST_HEADER || length > source->size - start)
        return damaged(error);
    WEYL_SCRATCH(scratch);
    char *header = NULL;
    WEYL_TAKE_ZEROS(header, &scratch, (int64_t)length + 1, 1, error);
    memcpy(header, bytes + start, length);
    WEYL_TRY(parse_type(value_of(header, "descr"), a, error));
    WEYL_TRY(parse_shape(value_of(header, "shape"), a, error));
    const char *order = value_of(header, "fortran_order");
    a->fortran = strncmp(order, "True", 4) == 0;
    a->data = source->data + start + length;
    return a->fortran || strncmp(order, "False", 5) == 0 ? WEYL_OK : damaged(error);
}

static double from_half(uint16_t bits) {
    const int exponent = bits >> 10 & 31;
    const int fraction = bits & 1023;
    const double size = exponent == 31  ? (fraction ? NAN : INFINITY)
                        : exponent == 0 ? fraction * 0x1p-24
                                        : (fraction + 1024) * 0x1p-25 * (1 << exponent);
    return bits >> 15 ? -size : size;
}

// With a constant `size` the copy and the choice of type compile to a load.
static inline double decode(const array *a, const char *entry, size_t size) {
    union {
        char bytes[sizeof(long double)];
        uint8_t u8;
        uint16_t u16;
        uint32_t u32;
        uint64_t u64;
        float single;
        double twice;
        long double extended;
    } as = {{0}};
    memcpy(as.bytes, entry, size);
    for (size_t i = 0; a->swapped && i < size; i++)
        as.bytes[i] = entry[size - 1 - i];
    const bool real = a->kind == 'f';
    const bool negatives = a->kind == 'i';
    switch (size) {
    case 1:
        return negatives ? (double)(int8_t)as.u8 : (double)as.u8;
    case 2:
        return real ? from_half(as.u16) : negatives ? (double)(int16_t)as.u16 : (double)as.u16;
    case 4:
        return real ? as.single : negatives ? (double)(int32_t)as.u32 : (double)as.u32;
    case 8:
        return real ? as.twice : negatives ? (double)(int64_t)as.u64 : (double)as.u64;
    default:
        return (double)as.extended;
    }
}

static inline double entry_at(const array *a, int64_t index) {
    const char *entry = a->data + index * a->size;
    return a->size == 1   ? decode(a, entry, 1)
           : a->size == 2 ? decode(a, entry, 2)
           : a->size == 4 ? decode(a, entry, 4)
           : a->size == 8 ? decode(a, entry, 8)
                          : decode(a, entry, sizeof(long double));
}

double weyl_npy_entry(const weyl_npy *a, int64_t index) {
    return entry_at(a, index);
}

// Seen in storage order an array is outer x cols x inner entries, of which some columns are kept.
typedef struct {
    array from;
    int64_t outer, cols, inner;
    const int64_t *places; // Of the kept columns, or NULL for all.
    int64_t kept;
    weyl_matrix to; // One column.
    weyl_job *job;
} conversion;

static void convert_part(void *context, int part, int parts) {
    const conversion c = *(const conversion *)context;
    const int64_t first = weyl_split(c.to.rows, ENTRIES_PER_POLL, part, parts);
    const int64_t last = weyl_split(c.to.rows, ENTRIES_PER_POLL, part + 1, parts);
    for (int64_t i = first; i < last; i++) {
        if (i % ENTRIES_PER_POLL == 0 &&
            !weyl_proceed(c.job, (double)(i - first) / (double)(last - first)))
            return;
        int64_t index = i;
        if (c.places) {
            const int64_t line = i / c.inner;
            index = (line / c.kept * c.cols + c.places[line % c.kept]) * c.inner + i % c.inner;
        }
        weyl_set(&c.to, i, 0, entry_at(&c.from, index));
    }
}

static weyl_status choose_columns(weyl_reader *reader, conversion *c) {
    weyl_error *error = reader->job.error;
    WEYL_SCRATCH(scratch);
    bool *selected = NULL;
    int64_t *places = NULL;
    WEYL_TAKE_ZEROS(selected, &scratch, c->cols, 1, error);
    WEYL_TAKE(places, &reader->table->memory, c->cols, 1, error);
    WEYL_TRY(weyl_select_columns(reader->options.columns, NULL, c->cols, selected, error));
    c->kept = 0;
    for (int64_t col = 0; col < c->cols; col++)
        if (selected[col])
            places[c->kept++] = col;
    c->places = reader->table->places = places;
    return WEYL_OK;
}

static weyl_status convert(weyl_reader *reader, conversion *c) {
    weyl_job *job = &reader->job;
    const int64_t entries = c->outer * c->kept * c->inner;
    WEYL_TRY(weyl_check_memory("the converted array",
                               (double)entries * (double)weyl_type_size(c->to.type),
                               reader->options.memory, job->error));
    WEYL_TRY(weyl_take_matrix(&reader->table->memory, c->to.type, entries, 1, &c->to, job->error));
    weyl_parallel(job, weyl_parts(job, (double)entries), convert_part, c);
    return weyl_poll(job, 1);
}

static weyl_status check_size(weyl_reader *reader, const array *a) {
    const int64_t held = reader->source.data + reader->source.size - a->data;
    int64_t needed = a->size;
    double claimed = (double)a->size;
    bool overflows = false;
    for (int axis = 0; axis < a->axes; axis++) {
        overflows |= __builtin_mul_overflow(needed, a->shape[axis], &needed);
        claimed *= (double)a->shape[axis];
    }
    if (overflows || needed > held)
        return weyl_fail(reader->job.error, WEYL_ERR_DATA,
                         "it is cut off: its header promises %.15g bytes of numbers and %" PRId64
                         " follow; copy or save it again",
                         claimed, held);
    if (needed == held)
        return WEYL_OK;
    return weyl_note(&reader->table->notes, &reader->table->memory, reader->job.error,
                     "The %" PRId64 " bytes after the file's first array were not read.",
                     held - needed);
}

weyl_status weyl_read_npy(weyl_reader *reader) {
    array a = {0};
    WEYL_TRY(weyl_npy_parse(&reader->source, &a, reader->job.error));
    WEYL_TRY(check_size(reader, &a));
    const int64_t count = a.axes == 3 ? a.shape[0] : 1;
    const int64_t rows = a.shape[a.axes == 3];
    const int64_t cols = a.axes == 1 ? 1 : a.shape[a.axes - 1];
    const weyl_type type = a.kind == 'f' && a.size == 4 ? WEYL_FLOAT32 : WEYL_FLOAT64;
    conversion c = {.from = a,
                    .outer = a.fortran ? 1 : count * rows,
                    .cols = cols,
                    .inner = a.fortran ? count * rows : 1,
                    .kept = cols,
                    .to = {.data = (void *)a.data, .type = type},
                    .job = &reader->job};
    if (reader->options.columns)
        WEYL_TRY(choose_columns(reader, &c));
    reader->in_place = a.kind == 'f' && (size_t)a.size == weyl_type_size(type) && !a.swapped &&
                       (uintptr_t)a.data % weyl_type_size(type) == 0 && !c.places;
    if (!reader->in_place)
        WEYL_TRY(convert(reader, &c));
    weyl_table *table = reader->table;
    table->matrix =
        (weyl_matrix){c.to.data, type, rows, c.kept, a.fortran ? count : c.kept, c.inner};
    if (a.axes == 3)
        table->stack = (weyl_stack){table->matrix, count, a.fortran ? 1 : rows * c.kept};
    return WEYL_OK;
}
