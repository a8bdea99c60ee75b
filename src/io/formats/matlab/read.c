// MATLAB's files up to version 7, through matio. Version 7.3 is HDF5.
#include <math.h>
#include <matio.h>
#include <stdio.h>
#include <string.h>

#include "io/arrays/catalog.h"
#include "io/arrays/compressed.h"
#include "io/formats/matlab/check.h"
#include "os/command/library.h"

enum { HEADER_SIZE = 128, TAG_SIZE = 8, OLD_HEADER_SIZE = 20, LONGEST_NAME = 256 };

static void *library;
#define MAT(name) WEYL_SYMBOL(library, Mat_##name)

static _Thread_local bool complained; // matio reports some damage only to its log.

static void note_complaint(int level, const char *message) {
    (void)level;
    (void)message;
    complained = true;
}

static void close_file(mat_t **file) {
    if (*file)
        (void)MAT(Close)(*file);
}

static void free_variable(matvar_t **variable) {
    if (*variable)
        MAT(VarFree)(*variable);
}

static uint32_t word_at(const weyl_source *source, size_t at, bool big_endian) {
    uint32_t word = 0;
    for (size_t i = 0; i < 4; i++)
        word = word << 8 | (unsigned char)source->data[at + (big_endian ? i : 3 - i)];
    return word;
}

static bool is_version_5(const weyl_source *source) {
    return source->size >= HEADER_SIZE && (memcmp(source->data + 124, "\0\1IM", 4) == 0 ||
                                           memcmp(source->data + 124, "\1\0MI", 4) == 0);
}

/// Version 4 has no signature. It starts with a type code, a shape, a flag and a name's length.
static bool is_version_4(const weyl_source *source, bool big_endian) {
    if (source->size <= OLD_HEADER_SIZE)
        return false;
    const uint32_t code = word_at(source, 0, big_endian) - 1000U * big_endian;
    const uint32_t name_size = word_at(source, 16, big_endian);
    return code <= 52 && code % 10 <= 2 && word_at(source, 12, big_endian) <= 1 && name_size > 1 &&
           name_size <= LONGEST_NAME && name_size <= source->size - OLD_HEADER_SIZE;
}

bool weyl_is_matlab(const weyl_source *source) {
    return is_version_5(source) || is_version_4(source, false) || is_version_4(source, true);
}

/// Where the variable that starts at `at` ends. Those of version 4 are left to matio.
static size_t end_of(const weyl_source *source, size_t at) {
    return is_version_5(source) && at + TAG_SIZE <= source->size
               ? at + TAG_SIZE + word_at(source, at + 4, source->data[126] == 'M')
               : at;
}

/// Whether the variables end where the file does. matio would pass over one that is cut off.
static bool is_whole(const weyl_source *source) {
    size_t at = HEADER_SIZE;
    while (end_of(source, at) > at)
        at = end_of(source, at);
    return at == source->size;
}

static bool is_intact(weyl_reader *reader, size_t at) {
    const weyl_source *source = &reader->source;
    const size_t size = end_of(source, at) - at;
    return size == 0 ||
           weyl_matlab_is_sound(source->data + at, size, source->data[126] == 'M', &reader->job);
}

static weyl_status damaged(const weyl_reader *reader) {
    return weyl_fail(reader->job.error, WEYL_ERR_DATA,
                     "it is a MATLAB file that is damaged or cut off; copy or save it again");
}

static weyl_npy numbers_of(enum matio_types type, const void *data) {
    const bool real = type == MAT_T_SINGLE || type == MAT_T_DOUBLE;
    const bool negatives =
        type == MAT_T_INT8 || type == MAT_T_INT16 || type == MAT_T_INT32 || type == MAT_T_INT64;
    return (weyl_npy){.kind = (char)(real        ? 'f'
                                     : negatives ? 'i'
                                                 : 'u'),
                      .size = (int64_t)MAT(SizeOf)(type),
                      .fortran = true,
                      .data = data};
}

static weyl_npy array_of(const matvar_t *v) {
    weyl_npy a = numbers_of(v->data_type, v->data);
    a.kind = (char)(v->isComplex ? 'c' : a.kind);
    a.axes = v->rank;
    for (int axis = 0; axis < v->rank && axis < WEYL_MOST_AXES; axis++)
        a.shape[axis] = (int64_t)v->dims[axis];
    return a;
}

typedef struct {
    weyl_reader *reader;
    mat_t *file;
    weyl_catalog catalog;
    size_t at; ///< Where the current variable starts.
    bool done;
} reading;

static weyl_status read_sparse(weyl_reader *reader, const matvar_t *v) {
    const mat_sparse_t *from = v->data;
    const weyl_npy values = numbers_of(v->data_type, from->data);
    const weyl_npy indices = numbers_of(MAT_T_INT32, from->ir);
    const weyl_npy offsets = numbers_of(MAT_T_UINT32, from->jc);
    const int64_t count = from->ir && from->data ? weyl_min(from->nir, from->ndata) : 0;
    weyl_sparse *s = &reader->table->sparse;
    if (v->rank != 2 || !from->jc || from->njc != v->dims[1] + 1 || values.size == 0)
        return weyl_refuse_parts(reader);
    *s = (weyl_sparse){.type = weyl_npy_type(&values),
                       .rows = (int64_t)v->dims[0],
                       .cols = (int64_t)v->dims[1],
                       .by_columns = true};
    WEYL_TRY(weyl_alloc_compressed(reader, count));
    weyl_copy_indices(&offsets, s->cols + 1, s->offsets, WEYL_INDEX64);
    if (count > 0) {
        weyl_copy_indices(&indices, count, s->indices, s->index_type);
        weyl_copy_values(&values, count, s->values, s->type);
    }
    return weyl_check_stored(reader, count);
}

static weyl_status read_matrix(const reading *r, matvar_t *v) {
    weyl_reader *reader = r->reader;
    const bool sparse = v->class_type == MAT_C_SPARSE;
    weyl_npy a = array_of(v);
    WEYL_TRY(weyl_check_array(&a, reader->job.error));
    // Until a sparse matrix is read, `nbytes` is the number of entries that it has room for.
    const double bytes = sparse ? 12 * (double)v->nbytes + 4 * (double)a.shape[1]
                                : weyl_npy_count(&a) * (double)MAT(SizeOfClass)((int)v->class_type);
    WEYL_TRY(weyl_check_memory("its array", bytes, reader->options.room, reader->job.error));
    const bool intact = is_intact(reader, r->at); // First, as matio does not check sizes.
    WEYL_TRY(weyl_poll(&reader->job, NAN));
    complained = false;
    if (!intact || (!v->data && MAT(VarReadDataAll)(r->file, v) != 0) || !v->data || complained)
        return damaged(reader);
    if (sparse)
        return read_sparse(reader, v);
    a = array_of(v);
    if (a.size == 0 || weyl_npy_count(&a) * (double)a.size > (double)v->nbytes)
        return damaged(reader);
    return weyl_adopt_copy(reader, &a);
}

/// Lists `v` and the fields within it or, once the table has a `dataset`, reads that one.
// NOLINTNEXTLINE(misc-no-recursion): each level lengthens the name, which has a limit.
static weyl_status visit(reading *r, matvar_t *v, const char *prefix) {
    const char *wanted = r->reader->table->dataset;
    char name[LONGEST_NAME];
    if (!v || !v->name || !*v->name || !v->dims || r->done ||
        snprintf(name, sizeof name, "%s%s%s", prefix, *prefix ? "." : "", v->name) >= LONGEST_NAME)
        return WEYL_OK;
    const weyl_npy a = array_of(v);
    if (v->class_type == MAT_C_STRUCT && weyl_npy_count(&a) == 1 && v->data)
        for (unsigned i = 0; i < MAT(VarGetNumberOfFields)(v); i++)
            WEYL_TRY(visit(r, MAT(VarGetStructFieldByIndex)(v, i, 0), name));
    if (v->class_type < MAT_C_SPARSE || v->class_type > MAT_C_UINT64)
        return WEYL_OK;
    if (!wanted)
        return weyl_list_dataset(r->reader, &r->catalog, name, &a);
    r->done = strcmp(name, wanted) == 0;
    return r->done ? read_matrix(r, v) : WEYL_OK;
}

static weyl_status visit_all(reading *r) {
    (void)MAT(Rewind)(r->file);
    for (r->at = HEADER_SIZE; !r->done; r->at = end_of(&r->reader->source, r->at)) {
        __attribute__((cleanup(free_variable))) matvar_t *v = MAT(VarReadNextInfo)(r->file);
        if (!v) // The end, an object that matio does not know, or damage.
            return is_intact(r->reader, r->at) ? WEYL_OK : damaged(r->reader);
        WEYL_TRY(visit(r, v, ""));
    }
    return WEYL_OK;
}

weyl_status weyl_read_matlab(weyl_reader *reader) {
    WEYL_TRY(
        weyl_load_library(&library, WEYL_MATIO_LIBRARY, "the matio library", reader->job.error));
    WEYL_TRY(weyl_require_path(reader));
    // The callback takes `char *` before matio 1.5.27, and `void *` converts to either type.
    (void)__extension__ MAT(LogInitFunc)("weyl", (void *)note_complaint);
    if (is_version_5(&reader->source) && !is_whole(&reader->source))
        return damaged(reader);
    __attribute__((cleanup(close_file))) mat_t *file = MAT(Open)(reader->path, MAT_ACC_RDONLY);
    if (!file)
        return damaged(reader);
    reading r = {.reader = reader, .file = file};
    WEYL_TRY(visit_all(&r));
    WEYL_TRY(weyl_choose_dataset(reader, &r.catalog, NULL));
    WEYL_TRY(visit_all(&r));
    return r.done ? WEYL_OK : damaged(reader);
}
