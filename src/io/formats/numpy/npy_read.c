// NumPy's .npy format, versions 1 to 3.
#include <stdlib.h>
#include <string.h>

#include "base/notes.h"
#include "io/arrays/array.h"

enum { MAGIC_SIZE = 6, LONGEST_HEADER = 1 << 16 };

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
    a->kind = *text == '[' ? 'V' : 0;
    if (*text == '[')
        return weyl_fail(error, WEYL_ERR_DATA,
                         "it holds records with named fields; save a plain array of numbers");
    if (strlen(text) < 4 || !strchr("'\"", text[0]) || !strchr("<>|=", text[1]))
        return damaged(error);
    a->swapped = text[1] == (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '>' : '<');
    a->kind = text[2];
    a->size = strtol(text + 3, NULL, 10);
    if ((a->kind == 'U' || a->kind == 'S') && a->any && a->size >= 0 && a->size < INT32_MAX) {
        a->size *= a->kind == 'U' ? 4 : 1;
        return WEYL_OK;
    }
    if (a->kind == 'c')
        return weyl_refuse_complex(error);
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
        if (a->axes < WEYL_MOST_AXES)
            a->shape[a->axes] = length;
        text = end + strspn(end, "L, "); // Python 2 wrote 3L.
    }
    return a->any && a->axes <= WEYL_MOST_AXES ? WEYL_OK : weyl_check_array(a, error);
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
    static const char RECORDS[] = "{'descr': ["; // Their fields can make a header of any length.
    if (source->size - start >= strlen(RECORDS) &&
        memcmp(bytes + start, RECORDS, strlen(RECORDS)) == 0)
        return parse_type("[", a, error);
    if (length > LONGEST_HEADER || length > source->size - start)
        return damaged(error);
    char header[LONGEST_HEADER + 1];
    memcpy(header, bytes + start, length);
    header[length] = '\0';
    // Both are parsed, so that even an array that cannot be used can be listed.
    const weyl_status of_shape = parse_shape(value_of(header, "shape"), a, error);
    WEYL_TRY(parse_type(value_of(header, "descr"), a, error));
    WEYL_TRY(of_shape);
    const char *order = value_of(header, "fortran_order");
    a->fortran = strncmp(order, "True", 4) == 0;
    a->data = source->data + start + length;
    return a->fortran || strncmp(order, "False", 5) == 0 ? WEYL_OK : damaged(error);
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
    return weyl_adopt_array(reader, &a);
}
