#include "io/formats/hdf5/names.h"

#include <stdio.h>

#include "io/arrays/catalog.h"
#include "io/arrays/features.h"

weyl_hdf5_layout weyl_hdf5_layout_of(hid_t file) {
    if (weyl_hdf5_has(file, "obs") && weyl_hdf5_has(file, "var"))
        return WEYL_ANNDATA;
    return weyl_hdf5_has(file, "row_attrs") && weyl_hdf5_has(file, "col_attrs") ? WEYL_LOOM
                                                                                : WEYL_PLAIN_HDF5;
}

/// A vector of `count` integers, or NULL.
static const int64_t *integers_of(weyl_reader *reader, hid_t array, int64_t count) {
    const weyl_npy a = weyl_hdf5_describe(array);
    H5_OWNED type = H5(Dget_type)(array);
    if (H5(Tget_class)(type) != H5T_INTEGER || a.axes != 1 || a.shape[0] != count ||
        weyl_check_memory("", 64 * (double)count, reader->options.room, NULL) != WEYL_OK)
        return NULL;
    int64_t *values = weyl_alloc(&reader->table->memory, count, 1, sizeof *values);
    const bool read =
        weyl_succeeds(reader, values ? WEYL_OK : weyl_no_memory(reader->job.error)) &&
        weyl_succeeds(reader, weyl_hdf5_read(reader, array, H5(T_NATIVE_INT64_g), values));
    return read ? values : NULL;
}

static const char **alloc_names(weyl_reader *reader, int64_t count, size_t text_size) {
    void *names = weyl_alloc(&reader->table->memory, count, 1, sizeof(char *) + text_size);
    (void)weyl_succeeds(reader, names ? WEYL_OK : weyl_no_memory(reader->job.error));
    return names;
}

/// An array of strings or integers, or AnnData's group that has one as its `values`.
static const char *const *texts_of(weyl_reader *reader, hid_t element, int64_t count) {
    enum { LONGEST_INTEGER = 24 };
    H5_OWNED inner = weyl_hdf5_open(element, "values");
    const hid_t array = inner >= 0 ? inner : element;
    const int64_t *numbers = integers_of(reader, array, count);
    if (!numbers)
        return weyl_hdf5_names(reader, array, count);
    const char **names = alloc_names(reader, count, LONGEST_INTEGER);
    for (int64_t i = 0; names && i < count; i++) {
        char *text = (char *)(names + count) + i * LONGEST_INTEGER;
        (void)snprintf(text, LONGEST_INTEGER, "%" PRId64, numbers[i]);
        names[i] = text;
    }
    return names;
}

static const char *const *decode(weyl_reader *reader, hid_t codes, hid_t categories,
                                 int64_t count) {
    H5_OWNED inner = weyl_hdf5_open(categories, "values");
    const int64_t kinds = weyl_hdf5_describe(inner >= 0 ? inner : categories).shape[0];
    const char *const *texts = texts_of(reader, categories, kinds);
    const int64_t *numbers = texts ? integers_of(reader, codes, count) : NULL;
    const char **names = numbers ? alloc_names(reader, count, 0) : NULL;
    for (int64_t i = 0; names && i < count; i++) {
        if (numbers[i] < -1 || numbers[i] >= kinds)
            return NULL;
        names[i] = numbers[i] < 0 ? "" : texts[numbers[i]];
    }
    return names;
}

/// The index of a data frame of AnnData. Before version 0.8 categories had a group of their own.
static const char *const *index_of(weyl_reader *reader, hid_t frame, int64_t count) {
    const char *name = weyl_hdf5_text(reader, frame, "_index");
    H5_OWNED index = weyl_hdf5_open(frame, name);
    H5_OWNED codes = weyl_hdf5_open(index, "codes");
    H5_OWNED older = weyl_hdf5_open(frame, "__categories");
    H5_OWNED categories =
        codes >= 0 ? weyl_hdf5_open(index, "categories") : weyl_hdf5_open(older, name);
    return categories >= 0 ? decode(reader, codes >= 0 ? codes : index, categories, count)
                           : texts_of(reader, index, count);
}

/// Reads the first of `paths`, which end in NULL, that is there.
static weyl_status read_names(weyl_reader *reader, hid_t parent, const char *const *paths,
                              int64_t count, const char *const **names) {
    while (*paths && !weyl_hdf5_has(parent, *paths))
        paths++;
    if (!*paths)
        return WEYL_OK;
    H5_OWNED object = weyl_hdf5_open(parent, *paths);
    *names = H5(Iget_type)(object) == H5I_GROUP ? index_of(reader, object, count)
                                                : texts_of(reader, object, count);
    return *names ? WEYL_OK : weyl_note_unread_names(reader, *paths);
}

#define PATHS(...) ((const char *const[]){__VA_ARGS__, NULL})

static weyl_status name_tenx(weyl_reader *reader, hid_t group, const int64_t *shape) {
    weyl_table *table = reader->table;
    const char *const *types = NULL;
    WEYL_TRY(read_names(reader, group, PATHS("barcodes"), shape[0], &table->row_names));
    WEYL_TRY(read_names(reader, group, PATHS("features/name", "gene_names"), shape[1],
                        &table->col_names));
    WEYL_TRY(read_names(reader, group, PATHS("features/feature_type"), shape[1], &types));
    return weyl_settle_features(reader, types, shape[1]);
}

weyl_status weyl_hdf5_name_lines(weyl_reader *reader, hid_t file, hid_t object,
                                 const int64_t *shape) {
    weyl_table *table = reader->table;
    const char *name = table->dataset;
    const weyl_hdf5_layout layout = weyl_hdf5_layout_of(file);
    const bool layer = weyl_lies_within(name, "layers");
    if (layout == WEYL_LOOM && (layer || strcmp(name, "matrix") == 0)) {
        WEYL_TRY(read_names(reader, file, PATHS("col_attrs/CellID", "col_attrs/obs_names"),
                            shape[0], &table->row_names));
        WEYL_TRY(read_names(reader, file, PATHS("row_attrs/Gene", "row_attrs/var_names"), shape[1],
                            &table->col_names));
        return weyl_settle_features(reader, NULL, shape[1]);
    }
    if (layout != WEYL_ANNDATA)
        return weyl_hdf5_has(object, "barcodes") ? name_tenx(reader, object, shape) : WEYL_OK;
    const char *genes = layer || strcmp(name, "X") == 0 ? "var"
                        : strcmp(name, "raw/X") == 0    ? "raw/var"
                        : strcmp(name, "raw.X") == 0    ? "raw.var"
                                                        : NULL;
    if (genes || weyl_lies_within(name, "obsm"))
        WEYL_TRY(read_names(reader, file, PATHS("obs"), shape[0], &table->row_names));
    return read_names(reader, file, PATHS(genes), shape[1], &table->col_names);
}
