#include "io/array.h"

#include <math.h>
#include <string.h>

#include "base/matrix.h"

enum { ENTRIES_PER_POLL = 1 << 16 };

weyl_status weyl_refuse_complex(weyl_error *error) {
    return weyl_fail(error, WEYL_ERR_DATA,
                     "it holds complex numbers, and weyl needs real ones; save the real part or "
                     "the magnitude");
}

weyl_status weyl_check_array(const weyl_npy *a, weyl_error *error) {
    if (a->kind == 'c')
        return weyl_refuse_complex(error);
    if (weyl_npy_count(a) < 1)
        return weyl_fail(error, WEYL_ERR_DATA, "its array is empty; save one with entries");
    if (a->axes < 1 || a->axes > WEYL_NPY_AXES)
        return weyl_fail(error, WEYL_ERR_DATA,
                         "its array has %d dimensions; reshape it to a matrix (2) or a stack of "
                         "matrices (3)",
                         a->axes);
    return WEYL_OK;
}

weyl_status weyl_alloc_array(weyl_reader *reader, weyl_npy *a) {
    const double bytes = weyl_npy_count(a) * (double)a->size;
    WEYL_TRY(weyl_check_room("its array", bytes, reader->options.room, reader->job.error));
    if (bytes > 0x1p53) // Beyond this the count is not exact.
        return weyl_no_memory(reader->job.error);
    WEYL_ALLOC(a->data, &reader->table->contents, (int64_t)bytes, 1, reader->job.error);
    return WEYL_OK;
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
static inline double decode(const weyl_npy *a, const char *entry, size_t size) {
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

static inline double entry_at(const weyl_npy *a, int64_t index) {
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
    weyl_npy from;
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

static weyl_status convert(weyl_reader *reader, conversion *c) {
    weyl_job *job = &reader->job;
    const int64_t entries = c->outer * c->kept * c->inner;
    WEYL_TRY(weyl_check_room("the converted array",
                             (double)entries * (double)weyl_type_size(c->to.type),
                             reader->options.room, job->error));
    WEYL_TRY(weyl_alloc_matrix(&reader->table->memory, c->to.type, entries, 1, &c->to, job->error));
    weyl_parallel(job, weyl_parts(job, (double)entries), convert_part, c);
    return weyl_poll(job, 1);
}

static weyl_status adopt(weyl_reader *reader, const weyl_npy *a, bool lasting) {
    weyl_table *table = reader->table;
    const int64_t count = a->axes == 3 ? a->shape[0] : 1;
    const int64_t rows = a->shape[a->axes == 3];
    const int64_t cols = a->axes == 1 ? 1 : a->shape[a->axes - 1];
    const weyl_type type = weyl_npy_type(a);
    conversion c = {.from = *a,
                    .outer = a->fortran ? 1 : count * rows,
                    .cols = cols,
                    .inner = a->fortran ? count * rows : 1,
                    .kept = cols,
                    .to = {.data = (void *)a->data, .type = type},
                    .job = &reader->job};
    if (reader->options.columns)
        WEYL_TRY(weyl_choose_columns(reader, cols, &c.kept));
    c.places = table->places;
    if (!lasting || !weyl_npy_is_native(a) || (uintptr_t)a->data % weyl_type_size(type) != 0 ||
        c.places) {
        WEYL_TRY(convert(reader, &c));
        weyl_release(&table->contents);
    }
    reader->in_place = (uintptr_t)c.to.data - (uintptr_t)reader->source.data < reader->source.size;
    table->matrix =
        (weyl_matrix){c.to.data, type, rows, c.kept, a->fortran ? count : c.kept, c.inner};
    if (a->axes == 3)
        table->stack = (weyl_stack){table->matrix, count, a->fortran ? 1 : rows * c.kept};
    return WEYL_OK;
}

weyl_status weyl_adopt_array(weyl_reader *reader, const weyl_npy *a) {
    return adopt(reader, a, true);
}

weyl_status weyl_adopt_copy(weyl_reader *reader, const weyl_npy *a) {
    return adopt(reader, a, false);
}
