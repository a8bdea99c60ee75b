#include "io/arrays/packing.h"

#include <math.h>
#include <string.h>

#include "base/matrix.h"
#include "base/notes.h"

enum { BLOCK = 1024, PIECE = 256 * BLOCK }; // A block of doubles stays in the first-level cache.

/// As the array would hold it: 1e20 is another number in 32 bits, and -1 is 255 if unsigned.
static double as_stored(double value, const weyl_npy *stored) {
    if (stored->kind == 'u' && value < 0)
        return value + ldexp(1, 8 * (int)stored->size);
    return stored->kind == 'f' && stored->size == 4 ? (float)value : value;
}

static void find_range(weyl_attribute_reader *read, const void *object, const weyl_npy *stored,
                       weyl_packing *p) {
    weyl_attribute range = read(object, "valid_range");
    if (range.count != 2) {
        const weyl_attribute low = read(object, "valid_min");
        const weyl_attribute high = read(object, "valid_max");
        range.values[0] = low.count == 1 ? low.values[0] : -INFINITY;
        range.values[1] = high.count == 1 ? high.values[0] : INFINITY;
        range.real = low.real || high.real;
    }
    // Floats beside packed integers are in the unpacked units, against the convention but common.
    if (range.real && stored->kind != 'f' && weyl_is_scaled(p)) {
        const double a = (range.values[0] - p->offset) / p->scale;
        const double b = (range.values[1] - p->offset) / p->scale;
        p->low = floor(fmin(a, b));
        p->high = ceil(fmax(a, b));
    } else if (as_stored(range.values[0], stored) < as_stored(range.values[1], stored)) {
        p->low = as_stored(range.values[0], stored);
        p->high = as_stored(range.values[1], stored);
    }
}

weyl_packing weyl_find_packing(weyl_attribute_reader *read, const void *object,
                               const weyl_npy *stored, double unwritten) {
    const weyl_attribute scale = read(object, "scale_factor");
    const weyl_attribute offset = read(object, "add_offset");
    const weyl_attribute fill = read(object, "_FillValue");
    const weyl_attribute missing = read(object, "missing_value");
    weyl_packing p = {.scale = scale.count == 1 ? scale.values[0] : 1,
                      .offset = offset.count == 1 ? offset.values[0] : 0,
                      .low = -INFINITY,
                      .high = INFINITY,
                      .single = scale.single && (offset.count == 0 || offset.single)};
    for (int i = -1; i < missing.count; i++) {
        const double code = i >= 0 ? missing.values[i] : fill.count ? fill.values[0] : unwritten;
        if (!isnan(code))
            p.codes[p.code_count++] = as_stored(code, stored);
    }
    find_range(read, object, stored, &p);
    return p;
}

static bool has_range(const weyl_packing *p) {
    return p->low > -INFINITY || p->high < INFINITY;
}

typedef struct {
    const weyl_packing *packing;
    const weyl_npy *from;
    weyl_matrix to; ///< One column.
} unpacking;

// The common types have loops of their own, which the compiler vectorises.
static void load(const weyl_npy *a, int64_t first, int count, double *out) {
    const void *from = a->data + first * a->size;
    const bool aligned = (uintptr_t)from % (uintptr_t)a->size == 0;
    if (a->kind == 'f' && a->size == 8)
        memcpy(out, from, (size_t)count * sizeof *out);
    else if (aligned && a->kind == 'f' && a->size == 4)
        for (int i = 0; i < count; i++)
            out[i] = ((const float *)from)[i];
    else if (aligned && a->kind == 'i' && a->size == 2)
        for (int i = 0; i < count; i++)
            out[i] = ((const int16_t *)from)[i];
    else
        for (int i = 0; i < count; i++)
            out[i] = weyl_npy_entry(a, first + i);
}

static void decode(weyl_packing p, int count, double *x) {
    for (int code = 0; code < p.code_count; code++)
        for (int i = 0; i < count; i++)
            x[i] = x[i] == p.codes[code] ? NAN : x[i];
    for (int i = 0; has_range(&p) && i < count; i++)
        x[i] = x[i] < p.low || x[i] > p.high ? NAN : x[i];
    for (int i = 0; weyl_is_scaled(&p) && i < count; i++)
        x[i] = x[i] * p.scale + p.offset;
}

static bool unpack_piece(void *context, int64_t piece) {
    const unpacking *u = context;
    const int64_t end = weyl_min((piece + 1) * PIECE, u->to.rows);
    for (int64_t first = piece * PIECE; first < end; first += BLOCK) {
        double x[BLOCK];
        const int count = (int)weyl_min(BLOCK, end - first);
        void *to = weyl_address(&u->to, first, 0);
        load(u->from, first, count, x);
        decode(*u->packing, count, x);
        if (u->to.type == WEYL_FLOAT64)
            memcpy(to, x, (size_t)count * sizeof *x);
        else
            for (int i = 0; i < count; i++)
                ((float *)to)[i] = (float)x[i];
    }
    return true;
}

weyl_status weyl_unpack(weyl_reader *reader, const weyl_packing *packing, weyl_npy *a) {
    weyl_table *table = reader->table;
    weyl_error *error = reader->job.error;
    if (!isfinite(packing->scale) || !isfinite(packing->offset) || packing->scale == 0)
        return weyl_fail(error, WEYL_ERR_DATA,
                         "its scale_factor is %g and its add_offset %g, which unpack nothing; "
                         "correct or remove them",
                         packing->scale, packing->offset);
    if (!weyl_is_scaled(packing) && packing->code_count == 0 && !has_range(packing))
        return WEYL_OK;
    if (!weyl_is_scaled(packing))
        weyl_check_rounding(reader, a, packing->codes, packing->code_count);
    const bool single = a->kind == 'f' ? a->size == 4 : packing->single && a->size <= 2;
    const weyl_npy stored = *a;
    const bool mapped = (uintptr_t)a->data - (uintptr_t)reader->source.data < reader->source.size;
    WEYL_SCRATCH(old);
    a->kind = 'f';
    a->size = single ? 4 : 8;
    if (mapped || a->size != stored.size) {
        old.blocks = weyl_keep(&table->contents);
        WEYL_TRY(weyl_alloc_array(reader, a));
    }
    const int64_t count = (int64_t)weyl_npy_count(a);
    unpacking u = {packing, &stored, {(void *)a->data, weyl_npy_type(a), count, 1, 1, 1}};
    (void)weyl_parallel_each(&reader->job, (count + PIECE - 1) / PIECE, true, unpack_piece, &u);
    WEYL_TRY(weyl_poll(&reader->job, 1));
    if (!weyl_is_scaled(packing))
        return WEYL_OK;
    return weyl_note(&table->notes, &table->memory, error,
                     "The numbers were unpacked with scale_factor %g and add_offset %g.",
                     packing->scale, packing->offset);
}
