#include "io/arrays/array.h"

#include <math.h>
#include <string.h>

#include "base/matrix.h"
#include "base/notes.h"
#include "io/cells/cell.h"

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
    if (a->axes < 1 || a->axes > WEYL_MOST_AXES)
        return weyl_fail(error, WEYL_ERR_DATA,
                         "its array has %d dimensions, and weyl reads 1 to %d; reshape it", a->axes,
                         WEYL_MOST_AXES);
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
    weyl_axis_offsets unfolding; // In place of those, if the array has `cols` variables to gather.
    weyl_matrix to;              // One column.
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
        if (c.unfolding.rows) {
            index = c.unfolding.rows[i / c.cols] + c.unfolding.cols[i % c.cols];
        } else if (c.places) {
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

void weyl_check_rounding(weyl_reader *reader, const weyl_npy *a, const double *codes, int count) {
    const bool wide = reader->options.exact && a->size == 8 && a->kind != 'f';
    for (int64_t i = 0; wide && i < (int64_t)weyl_npy_count(a) && !reader->table->rounded; i++) {
        const double value = entry_at(a, i);
        bool large = fabs(value) >= WEYL_EXACT_INTEGERS;
        for (int code = 0; large && code < count; code++)
            large = value != codes[code];
        reader->table->rounded = large;
    }
}

weyl_status weyl_arrange_axes(weyl_reader *reader, const weyl_npy *a) {
    const weyl_read_options *options = &reader->options;
    weyl_error *error = reader->job.error;
    weyl_axes *array = &reader->table->array;
    array->axes = a->axes;
    for (int axis = 0; axis < a->axes; axis++) {
        array->shape[axis] = a->shape[axis];
        array->is_sample[axis] = axis == 0 || axis < a->axes - 1;
    }
    if (a->axes > 3 && !options->sample_axes)
        return weyl_fail(error, WEYL_ERR_DATA,
                         "its array has %d dimensions; give --sample-axes those that index "
                         "observations, among: %s",
                         a->axes, weyl_list_axes(array).text);
    reader->table->unfolded = a->axes > 2 && options->sample_axes;
    if (!reader->table->unfolded)
        return WEYL_OK;
    if (options->columns)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "--columns cannot choose among the axes that --sample-axes unfolds; leave "
                         "it out");
    return weyl_choose_sample_axes(options->sample_axes, array, error);
}

/// Converts the entries, unless they can be used where they are.
static weyl_status settle(weyl_reader *reader, conversion *c, bool lasting) {
    if (!lasting || !weyl_npy_is_native(&c->from) || c->places || c->unfolding.rows ||
        (uintptr_t)c->from.data % weyl_type_size(c->to.type) != 0) {
        WEYL_TRY(convert(reader, c));
        weyl_release(&reader->table->contents);
    }
    reader->in_place = (uintptr_t)c->to.data - (uintptr_t)reader->source.data < reader->source.size;
    return WEYL_OK;
}

static weyl_status unfold(weyl_reader *reader, conversion *c, bool lasting) {
    WEYL_SCRATCH(scratch);
    const weyl_axes *array = &reader->table->array;
    const int64_t down = weyl_unfolded_stride(array, c->from.fortran, true);
    const int64_t across = weyl_unfolded_stride(array, c->from.fortran, false);
    c->outer = weyl_unfolded_size(array, true);
    c->cols = c->kept = weyl_unfolded_size(array, false);
    c->inner = 1;
    if (down == 0 || across == 0)
        WEYL_TRY(
            weyl_find_offsets(array, c->from.fortran, &scratch, &c->unfolding, reader->job.error));
    WEYL_TRY(settle(reader, c, lasting));
    reader->table->matrix = c->unfolding.rows || down == c->cols
                                ? weyl_row_major(c->to.data, c->to.type, c->outer, c->cols)
                                : weyl_col_major(c->to.data, c->to.type, c->outer, c->cols);
    return WEYL_OK;
}

static weyl_status note_stack(weyl_table *table, weyl_error *error) {
    const char *first = table->array.names[0] ? table->array.names[0] : "1";
    return weyl_note(&table->notes, &table->memory, error,
                     "To unfold it into one matrix, give --sample-axes, such as %s or 1,2.",
                     weyl_excerpt_of(first, (int64_t)strlen(first)).text);
}

static weyl_status adopt(weyl_reader *reader, const weyl_npy *a, bool lasting) {
    weyl_table *table = reader->table;
    const weyl_type type = weyl_npy_type(a);
    conversion c = {.from = *a, .to = {.data = (void *)a->data, .type = type}, .job = &reader->job};
    WEYL_TRY(weyl_arrange_axes(reader, a));
    weyl_check_rounding(reader, a, NULL, 0);
    if (table->unfolded)
        return unfold(reader, &c, lasting);
    const int64_t count = a->axes == 3 ? a->shape[0] : 1;
    const int64_t rows = a->shape[a->axes == 3];
    c.outer = a->fortran ? 1 : count * rows;
    c.cols = c.kept = a->axes == 1 ? 1 : a->shape[a->axes - 1];
    c.inner = a->fortran ? count * rows : 1;
    if (reader->options.columns)
        WEYL_TRY(weyl_choose_columns(reader, c.cols, &c.kept));
    c.places = table->places;
    WEYL_TRY(settle(reader, &c, lasting));
    table->matrix =
        (weyl_matrix){c.to.data, type, rows, c.kept, a->fortran ? count : c.kept, c.inner};
    if (a->axes > 1)
        table->array.shape[a->axes - 1] = c.kept;
    if (a->axes < 3)
        return WEYL_OK;
    table->stack = (weyl_stack){table->matrix, count, a->fortran ? 1 : rows * c.kept};
    return note_stack(table, reader->job.error);
}

weyl_status weyl_adopt_array(weyl_reader *reader, const weyl_npy *a) {
    return adopt(reader, a, true);
}

weyl_status weyl_adopt_copy(weyl_reader *reader, const weyl_npy *a) {
    return adopt(reader, a, false);
}
