// A matrix from an .npz: one of its arrays, or what scipy.sparse.save_npz wrote.
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <zip.h>

#include "io/access/foreign.h"
#include "io/arrays/catalog.h"
#include "io/arrays/compressed.h"
#include "io/cells/cell.h"
#include "io/formats/numpy/npz.h"

enum { LONGEST_NAME = 1024, SUFFIX_SIZE = sizeof ".npy" - 1 };

typedef struct {
    weyl_reader *reader;
    zip_t *archive;
    weyl_npz held; ///< The array that was unpacked last.
} reading;

static int64_t find(const reading *r, const char *name) {
    char member[LONGEST_NAME + SUFFIX_SIZE];
    (void)snprintf(member, sizeof member, "%s.npy", name);
    return zip_name_locate(r->archive, member, 0);
}

/// `kind` is 0 if there is no such array.
static weyl_npy peek(const reading *r, const char *name) {
    weyl_npy a = {0};
    if (find(r, name) >= 0 && weyl_npz_peek(r->archive, (uint64_t)find(r, name), &a) != WEYL_OK &&
        a.kind != 'c')
        a.kind = 0;
    return a;
}

static weyl_status damaged(const weyl_reader *reader, const char *name) {
    return weyl_fail(reader->job.error, WEYL_ERR_DATA,
                     "its array %s is damaged; copy or save it again",
                     weyl_excerpt_of(name, (int64_t)strlen(name)).text);
}

static weyl_status unpack(reading *r, const char *name, weyl_npy *a) {
    weyl_reader *reader = r->reader;
    const int64_t index = find(r, name);
    double budget = INFINITY; // The size is checked here.
    zip_stat_t about = {0};
    weyl_npz_free(&r->held);
    if (index < 0 || zip_stat_index(r->archive, (uint64_t)index, 0, &about) != 0)
        return weyl_refuse_parts(reader);
    WEYL_TRY(
        weyl_check_room("its array", (double)about.size, reader->options.room, reader->job.error));
    const weyl_status status =
        weyl_npz_unpack(&r->held, r->archive, (uint64_t)index, &budget, &reader->job);
    if (status != WEYL_OK)
        return status == WEYL_ERR_DATA ? damaged(reader, name) : status;
    *a = r->held.first->array;
    return WEYL_OK;
}

static bool is_numeric(const weyl_npy *a) {
    return a->kind && strchr("biufc", a->kind);
}

/// Unpacks a part of a sparse matrix, which must hold exactly `count` numbers.
static weyl_status unpack_part(reading *r, const char *name, int64_t count, weyl_npy *a) {
    *a = peek(r, name);
    if (!is_numeric(a) || weyl_npy_count(a) != (double)count)
        return weyl_refuse_parts(r->reader);
    return unpack(r, name, a);
}

static weyl_status read_indices(reading *r, const char *name, int64_t count, const void *to,
                                weyl_index_type type) {
    weyl_npy a;
    WEYL_TRY(unpack_part(r, name, count, &a));
    weyl_copy_indices(&a, count, to, type);
    return WEYL_OK;
}

static weyl_status read_values(reading *r, int64_t count, const void *to) {
    weyl_npy a;
    WEYL_TRY(unpack_part(r, "data", count, &a));
    weyl_copy_values(&a, count, to, weyl_npy_type(&a));
    return WEYL_OK;
}

/// SciPy's `coords`, which has the rows and then the columns.
static weyl_status read_both_indices(reading *r, const weyl_entries *e) {
    weyl_npy a;
    WEYL_TRY(unpack_part(r, "coords", 2 * e->count, &a));
    if (a.axes != 2 || a.shape[0] != 2 || a.fortran)
        return weyl_refuse_parts(r->reader);
    for (int side = 0; side < 2; side++, a.data += e->count * a.size)
        weyl_copy_indices(&a, e->count, e->places[side], e->index_type);
    return WEYL_OK;
}

static weyl_status read_coordinates(reading *r, weyl_entries *e) {
    WEYL_TRY(weyl_alloc_entries(r->reader, e));
    WEYL_TRY(read_values(r, e->count, e->values));
    if (find(r, "coords") >= 0) {
        WEYL_TRY(read_both_indices(r, e));
    } else {
        WEYL_TRY(read_indices(r, "row", e->count, e->places[0], e->index_type));
        WEYL_TRY(read_indices(r, "col", e->count, e->places[1], e->index_type));
    }
    weyl_npz_free(&r->held);
    return weyl_compress_entries(r->reader, e);
}

static weyl_status read_compressed(reading *r, const weyl_entries *e, bool by_columns) {
    weyl_sparse *s = &r->reader->table->sparse;
    *s = (weyl_sparse){
        .type = e->type, .rows = e->shape[0], .cols = e->shape[1], .by_columns = by_columns};
    WEYL_TRY(weyl_alloc_compressed(r->reader, e->count));
    WEYL_TRY(read_values(r, e->count, s->values));
    WEYL_TRY(read_indices(r, "indices", e->count, s->indices, s->index_type));
    WEYL_TRY(read_indices(r, "indptr", weyl_line_count(s) + 1, s->offsets, WEYL_INDEX64));
    return weyl_check_stored(r->reader, e->count);
}

static weyl_status read_sparse(reading *r) {
    WEYL_ENTRIES(e);
    weyl_error *error = r->reader->job.error;
    const weyl_npy values = peek(r, "data");
    weyl_npy text;
    char format[4] = "";
    if (r->reader->options.name && !r->reader->options.shared)
        return weyl_refuse_name(error);
    if (values.kind == 'c')
        return weyl_refuse_complex(error);
    WEYL_TRY(unpack(r, "format", &text));
    for (int64_t i = 0, size = 0; i < text.size * r->held.first->count && size < 3; i++)
        if (text.data[i]) // The rest of a wide character is zeros.
            format[size++] = text.data[i];
    if (!weyl_is_among(format, 3, "csr|csc|coo|"))
        return weyl_fail(error, WEYL_ERR_DATA,
                         "it holds a sparse matrix in the %s format; save its tocsr() instead",
                         weyl_excerpt_of(format, (int64_t)strlen(format)).text);
    WEYL_TRY(read_indices(r, "shape", 2, e.shape, WEYL_INDEX64));
    e.type = weyl_npy_type(&values);
    e.count = values.shape[0];
    return format[1] == 'o' ? read_coordinates(r, &e) : read_compressed(r, &e, format[2] == 'c');
}

static weyl_status read_dense(reading *r) {
    weyl_reader *reader = r->reader;
    weyl_catalog catalog = {0};
    bool any = false;
    const char *foreign = NULL;
    for (int64_t i = 0; i < zip_get_num_entries(r->archive, 0); i++) {
        const char *member = zip_get_name(r->archive, (uint64_t)i, 0);
        foreign = foreign || !member ? foreign : weyl_foreign_by_member(member);
        const int size = member ? (int)strlen(member) - SUFFIX_SIZE : 0;
        if (size < 1 || size >= LONGEST_NAME || strcmp(member + size, ".npy") != 0)
            continue;
        char name[LONGEST_NAME];
        weyl_npy a;
        any = true;
        (void)snprintf(name, sizeof name, "%.*s", size, member);
        if (weyl_npz_peek(r->archive, (uint64_t)i, &a) != WEYL_OK && a.axes <= WEYL_MOST_AXES &&
            !(a.kind && strchr("cOMmV", a.kind)) && !reader->options.name)
            return damaged(reader, name); // It may be the matrix, so no other can stand in.
        if (is_numeric(&a))
            WEYL_TRY(weyl_list_dataset(reader, &catalog, name, &a));
    }
    if (!any)
        return weyl_refuse_as(
            foreign ? foreign
                    : "a zip archive without NumPy arrays; unpack it, and name the file in it",
            reader->job.error);
    WEYL_TRY(weyl_choose_dataset(reader, &catalog, NULL));
    weyl_npy a;
    if (weyl_npz_peek(r->archive, (uint64_t)find(r, reader->table->dataset), &a) == WEYL_OK ||
        a.kind == 'c' || a.axes > WEYL_MOST_AXES)
        WEYL_TRY(weyl_check_array(&a, reader->job.error));
    WEYL_TRY(unpack(r, reader->table->dataset, &a));
    if (!is_numeric(&a)) // Another member has the same name.
        return weyl_refuse_parts(reader);
    reader->table->contents.blocks = weyl_keep(&r->held.memory);
    return weyl_adopt_array(reader, &a);
}

weyl_status weyl_read_npz(weyl_reader *reader) {
    // By its path where it has one: the pages of a mapping would count as memory in use.
    __attribute__((cleanup(weyl_npz_close))) zip_t *archive =
        weyl_npz_open(reader->path, &reader->source);
    if (!archive)
        return weyl_fail(reader->job.error, WEYL_ERR_DATA,
                         "it is a zip archive, such as an .npz or a workbook, that is damaged or "
                         "cut off; copy it again, or save the matrix as CSV or .npy");
    reading r = {.reader = reader, .archive = archive};
    // A user's own arrays may have these names too, but then a matrix as data has no indices.
    const weyl_npy format = peek(&r, "format");
    const bool indexed = find(&r, "indptr") >= 0 || find(&r, "row") >= 0 ||
                         find(&r, "coords") >= 0 || find(&r, "offsets") >= 0;
    const bool sparse = find(&r, "format") >= 0 && !is_numeric(&format) && find(&r, "shape") >= 0 &&
                        find(&r, "data") >= 0 && (indexed || peek(&r, "data").axes < 2);
    const weyl_status status = sparse ? read_sparse(&r) : read_dense(&r);
    weyl_npz_free(&r.held);
    return status;
}
