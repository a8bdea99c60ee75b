// Matrices in HDF5 files: plain arrays, and the layouts of AnnData, 10x Genomics and MATLAB 7.3.
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/notes.h"
#include "io/arrays/catalog.h"
#include "io/arrays/compressed.h"
#include "io/cells/cell.h"
#include "io/formats/hdf5/names.h"

enum { SIGNATURE_SIZE = 8, FIRST_USER_BLOCK = 512 };

typedef struct {
    weyl_reader *reader;
    hid_t file;
    weyl_catalog catalog;
    const char *last_sparse; ///< The arrays within this group are not listed.
    const char *link;        ///< The external link whose group is being listed, or NULL.
    weyl_status status;
} reading;

/// A matrix as the file stores it.
typedef struct {
    weyl_npy array;                ///< `kind` is 0 if the object is no matrix.
    const char *indices, *offsets; ///< The names of a sparse matrix's arrays, or NULL.
    bool by_columns;
} stored;

bool weyl_is_hdf5(const weyl_source *source) {
    for (size_t at = 0; at + SIGNATURE_SIZE <= source->size; at = at ? 2 * at : FIRST_USER_BLOCK)
        if (memcmp(source->data + at, "\x89HDF\r\n\x1A\n", SIGNATURE_SIZE) == 0)
            return true;
    return false;
}

static weyl_npy describe_at(hid_t group, const char *path) {
    H5_OWNED object = weyl_hdf5_open(group, path);
    return weyl_hdf5_describe(object);
}

/// Of a vector of numbers, or -1.
static int64_t length_at(hid_t group, const char *path) {
    const weyl_npy a = describe_at(group, path);
    return a.kind && a.axes == 1 ? a.shape[0] : -1;
}

static weyl_status read_at(weyl_reader *reader, hid_t group, const char *path, hid_t type,
                           const void *out) {
    H5_OWNED array = weyl_hdf5_open(group, path);
    return weyl_hdf5_read(reader, array, type, out);
}

static stored describe_group(weyl_reader *reader, hid_t group) {
    stored m = {.array = describe_at(group, "data"), .indices = "indices", .offsets = "indptr"};
    int64_t *shape = m.array.shape;
    m.array.axes = 2;
    if (weyl_hdf5_integers(group, "MATLAB_sparse", 1, shape)) {
        shape[1] = length_at(group, "jc") - 1;
        m.array.kind = m.array.kind == 'c' ? 'c' : 'f'; // A matrix of zeros has no data.
        return (stored){m.array, "ir", "jc", true};
    }
    const char *order = weyl_hdf5_text(reader, group, "encoding-type");
    order = *order ? order : weyl_hdf5_text(reader, group, "h5sparse_format");
    m.by_columns = strncmp(order, "csc", 3) == 0;
    if (m.by_columns || strncmp(order, "csr", 3) == 0)
        return weyl_hdf5_integers(group, "shape", 2, shape) ||
                       weyl_hdf5_integers(group, "h5sparse_shape", 2, shape)
                   ? m
                   : (stored){0};
    int64_t genes_and_cells[2] = {0};
    if (!weyl_hdf5_has(group, "barcodes") || length_at(group, "shape") != 2 ||
        !weyl_succeeds(reader,
                       read_at(reader, group, "shape", H5(T_NATIVE_INT64_g), genes_and_cells)))
        return (stored){0};
    shape[0] = genes_and_cells[1];
    shape[1] = genes_and_cells[0];
    return m;
}

/// Takes the stored array as its transpose.
static void reverse_axes(weyl_npy *a) {
    a->fortran = true;
    for (int axis = 0; axis < a->axes / 2; axis++) {
        const int64_t length = a->shape[axis];
        a->shape[axis] = a->shape[a->axes - 1 - axis];
        a->shape[a->axes - 1 - axis] = length;
    }
}

static stored describe(weyl_reader *reader, hid_t object) {
    if (H5(Iget_type)(object) == H5I_GROUP)
        return describe_group(reader, object);
    weyl_npy a = weyl_hdf5_describe(object);
    const char *class = a.kind ? weyl_hdf5_text(reader, object, "MATLAB_class") : "";
    if (*class && (strcmp(class, "char") == 0 || H5(Aexists)(object, "MATLAB_empty") > 0 ||
                   H5(Aexists)(object, "MATLAB_object_decode") > 0))
        return (stored){0};
    if (*class) // MATLAB lists the axes backwards.
        reverse_axes(&a);
    return (stored){.array = a};
}

static weyl_status list_matrix(reading *r, const char *path, stored m) {
    if (m.offsets) {
        char *kept = NULL;
        WEYL_ALLOC(kept, &r->reader->table->memory, (int64_t)strlen(path) + 1, 1,
                   r->reader->job.error);
        r->last_sparse = memcpy(kept, path, strlen(path) + 1);
    }
    return m.array.kind ? weyl_list_dataset(r->reader, &r->catalog, path, &m.array) : WEYL_OK;
}

static herr_t list_object(hid_t parent, const char *name, const H5L_info_t *link, void *context);

static weyl_status list_group(reading *r, hid_t group) {
    if (H5(Lvisit)(group, H5_INDEX_NAME, H5_ITER_INC, list_object, r) < 0)
        return weyl_hdf5_damaged(r->reader);
    return r->status;
}

static weyl_status list_link(reading *r, hid_t parent, const char *name, bool external) {
    char joined[PATH_MAX];
    const char *path = r->link ? joined : name;
    if (r->link && snprintf(joined, sizeof joined, "%s/%s", r->link, name) >= PATH_MAX)
        return WEYL_OK;
    if (*path == '#' || (r->last_sparse && weyl_lies_within(path, r->last_sparse)))
        return WEYL_OK; // MATLAB's own groups begin so.
    H5_OWNED object = weyl_hdf5_open(parent, name);
    if (object < 0 && external) // It may be the matrix, so no other can stand in.
        return weyl_fail(r->reader->job.error, WEYL_ERR_DATA,
                         "%s is a link to another file, which cannot be opened; put that file "
                         "beside this one, or choose another array with --name",
                         weyl_excerpt_of(path, (int64_t)strlen(path)).text);
    if (object < 0)
        return weyl_hdf5_damaged(r->reader);
    const stored m = describe(r->reader, object);
    WEYL_TRY(list_matrix(r, path, m));
    if (!external || m.offsets || r->link || H5(Iget_type)(object) != H5I_GROUP)
        return WEYL_OK; // One level of linked groups, as links can form a circle.
    r->link = path;
    const weyl_status status = list_group(r, object);
    r->link = NULL;
    return status;
}

// A soft link is another name for an array that is listed anyway.
static herr_t list_object(hid_t parent, const char *name, const H5L_info_t *link, void *context) {
    reading *r = context;
    if (link->type == H5L_TYPE_HARD || link->type == H5L_TYPE_EXTERNAL)
        r->status = list_link(r, parent, name, link->type == H5L_TYPE_EXTERNAL);
    return r->status != WEYL_OK;
}

static weyl_status choose(reading *r, const char *usual) {
    const char *asked = r->reader->options.name;
    H5_OWNED object = asked ? weyl_hdf5_open(r->file, asked) : -1;
    if (object >= 0 && describe(r->reader, object).array.kind) {
        r->reader->table->dataset = asked + (asked[0] == '/' && asked[1]);
        return WEYL_OK;
    }
    WEYL_TRY(list_group(r, r->file));
    return weyl_choose_dataset(r->reader, &r->catalog, usual);
}

static hid_t real_type(const weyl_npy *a) {
    return a->size == 4 ? H5(T_NATIVE_FLOAT_g) : H5(T_NATIVE_DOUBLE_g);
}

static weyl_status read_sparse(weyl_reader *reader, hid_t group, const stored *m) {
    weyl_sparse *s = &reader->table->sparse;
    const int64_t count = weyl_max(length_at(group, "data"), 0);
    *s = (weyl_sparse){.type = weyl_npy_type(&m->array),
                       .rows = m->array.shape[0],
                       .cols = m->array.shape[1],
                       .by_columns = m->by_columns};
    if (length_at(group, m->offsets) - 1 != weyl_line_count(s) ||
        weyl_max(length_at(group, m->indices), 0) != count)
        return weyl_refuse_parts(reader);
    WEYL_TRY(weyl_alloc_compressed(reader, count));
    WEYL_TRY(read_at(reader, group, m->offsets, H5(T_NATIVE_INT64_g), s->offsets));
    WEYL_TRY(weyl_check_stored(reader, count));
    if (count == 0)
        return WEYL_OK;
    const hid_t index = s->index_type == WEYL_INDEX32 ? H5(T_NATIVE_INT32_g) : H5(T_NATIVE_INT64_g);
    WEYL_TRY(read_at(reader, group, m->indices, index, s->indices));
    return read_at(reader, group, "data", real_type(&m->array), s->values);
}

static weyl_status read_dense(weyl_reader *reader, hid_t object, weyl_npy *a) {
    a->data = weyl_hdf5_in_place(reader, object, real_type(a), weyl_npy_count(a) * (double)a->size);
    if (!a->data) {
        WEYL_TRY(weyl_alloc_array(reader, a));
        WEYL_TRY(weyl_hdf5_read(reader, object, real_type(a), a->data));
    }
    const weyl_packing packing = weyl_hdf5_packing(object);
    return weyl_unpack(reader, &packing, a);
}

static herr_t find_dimension(hid_t root, const char *name, const H5L_info_t *link, void *context) {
    (void)context;
    return link->type == H5L_TYPE_HARD &&
           H5(Aexists_by_name)(root, name, "_Netcdf4Dimid", H5P_DEFAULT) > 0;
}

// The library has marked its files since version 4.4.1, and before that only their dimensions.
weyl_status weyl_is_netcdf4(weyl_reader *reader, bool *is) {
    H5_OWNED file = -1;
    WEYL_TRY(weyl_hdf5_open_file(reader, &file));
    *is = H5(Aexists)(file, "_NCProperties") > 0 || H5(Aexists)(file, "_nc3_strict") > 0 ||
          H5(Literate)(file, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, find_dimension, NULL) > 0;
    return WEYL_OK;
}

weyl_status weyl_read_hdf5(weyl_reader *reader) {
    H5_OWNED file = -1;
    WEYL_TRY(weyl_hdf5_open_file(reader, &file));
    reading r = {.reader = reader, .file = file};
    const weyl_hdf5_layout layout = weyl_hdf5_layout_of(file);
    WEYL_TRY(choose(&r, layout == WEYL_ANNDATA ? "X" : layout == WEYL_LOOM ? "matrix" : NULL));
    const char *name = reader->table->dataset;
    H5_OWNED object = weyl_hdf5_open(file, name);
    stored m = describe(reader, object);
    if (layout == WEYL_LOOM && !m.offsets &&
        (strcmp(name, "matrix") == 0 || weyl_lies_within(name, "layers"))) {
        reverse_axes(&m.array);
        WEYL_TRY(weyl_note(&reader->table->notes, &reader->table->memory, reader->job.error,
                           "Rows are cells and columns genes: the transpose of what loom stores."));
    }
    WEYL_TRY(weyl_check_array(&m.array, reader->job.error));
    WEYL_TRY(m.offsets ? read_sparse(reader, object, &m) : read_dense(reader, object, &m.array));
    if (m.array.axes == 2)
        WEYL_TRY(weyl_hdf5_name_lines(reader, file, object, m.array.shape));
    return m.offsets ? WEYL_OK : weyl_adopt_array(reader, &m.array);
}
