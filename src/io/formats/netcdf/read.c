// A variable of a NetCDF file, classic or version 4.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "io/arrays/catalog.h"
#include "io/cells/cell.h"
#include "io/cells/number.h"
#include "io/formats/netcdf/file.h"

enum { LONGEST_PATH = 1024, SLAB_ENTRIES = 1 << 21 };

typedef struct {
    weyl_reader *reader;
    weyl_catalog catalog;
} reading;

static weyl_status checked(const weyl_reader *reader, int code) {
    return weyl_netcdf_status(code, reader->job.error);
}

typedef struct {
    int group;
    bool *is_companion; ///< For each of its variables.
} marking;

static int mark_companion(void *context, const weyl_netcdf_variable *companion) {
    const marking *m = context;
    if (companion->group == m->group)
        m->is_companion[companion->id] = true;
    return NC_NOERR;
}

static weyl_status list_variables(reading *r, int group, const char *prefix) {
    WEYL_SCRATCH(scratch);
    weyl_reader *reader = r->reader;
    weyl_netcdf_variable v;
    marking m = {group, NULL};
    int count = 0;
    WEYL_TRY(checked(reader, NC(inq_nvars)(group, &count)));
    WEYL_ALLOC_ZEROS(m.is_companion, &scratch, count + 1, 1, reader->job.error);
    for (int id = 0; id < count; id++) {
        WEYL_TRY(checked(reader, weyl_netcdf_describe(group, id, &v)));
        (void)weyl_netcdf_visit_companions(&v, mark_companion, &m);
    }
    for (int id = 0; id < count; id++) {
        char path[LONGEST_PATH + sizeof v.name];
        int dimension = 0;
        WEYL_TRY(checked(reader, weyl_netcdf_describe(group, id, &v)));
        const bool coordinate = v.array.axes == 1 && !NC(inq_dimid)(group, v.name, &dimension);
        (void)snprintf(path, sizeof path, "%s%s", prefix, v.name);
        if (v.array.kind && !m.is_companion[id] && !coordinate)
            WEYL_TRY(weyl_list_dataset(reader, &r->catalog, path, &v.array));
    }
    return WEYL_OK;
}

static weyl_status list_group(reading *r, int group, const char *prefix) {
    WEYL_SCRATCH(scratch);
    int count = 0;
    int *children = NULL;
    WEYL_TRY(list_variables(r, group, prefix));
    WEYL_TRY(checked(r->reader, NC(inq_grps)(group, &count, NULL)));
    WEYL_ALLOC(children, &scratch, count + 1, 1, r->reader->job.error);
    WEYL_TRY(checked(r->reader, NC(inq_grps)(group, NULL, children)));
    for (int i = 0; i < count; i++) {
        char name[NC_MAX_NAME + 1];
        char path[LONGEST_PATH];
        WEYL_TRY(checked(r->reader, NC(inq_grpname)(children[i], name)));
        if (snprintf(path, sizeof path, "%s%s/", prefix, name) < LONGEST_PATH)
            WEYL_TRY(list_group(r, children[i], path));
    }
    return WEYL_OK;
}

static weyl_status choose(weyl_reader *reader, int root, weyl_netcdf_variable *v) {
    const char *asked = reader->options.name;
    if (asked && weyl_netcdf_find(root, asked, v) && v->array.kind) {
        reader->table->dataset = asked + (asked[0] == '/');
        return WEYL_OK;
    }
    reading r = {.reader = reader};
    WEYL_TRY(list_group(&r, root, ""));
    WEYL_TRY(weyl_choose_dataset(reader, &r.catalog, NULL));
    const bool found = weyl_netcdf_find(root, reader->table->dataset, v) && v->array.kind;
    return checked(reader, found ? NC_NOERR : NC_EBADNAME);
}

static weyl_status name_axes(weyl_reader *reader, const weyl_netcdf_variable *v) {
    for (int axis = 0; axis < v->array.axes; axis++) {
        char *name = NULL;
        WEYL_ALLOC(name, &reader->table->memory, NC_MAX_NAME + 1, 1, reader->job.error);
        WEYL_TRY(checked(reader, NC(inq_dimname)(v->group, v->dimensions[axis], name)));
        reader->table->array.names[axis] = name;
    }
    return WEYL_OK;
}

/// Points `texts` at the strings of `c`, or at the rows of its characters.
static weyl_status read_texts(weyl_reader *reader, const weyl_netcdf_variable *c,
                              const char **texts) {
    weyl_scratch *keep = &reader->table->memory;
    const int64_t count = c->array.shape[0];
    if (c->type == NC_CHAR) {
        const int64_t width = c->array.shape[1];
        char *all = NULL;
        WEYL_ALLOC(all, keep, count, width + 1, reader->job.error);
        WEYL_TRY(checked(reader, NC(get_var_text)(c->group, c->id, all)));
        for (int64_t i = count - 1; i >= 0; i--) {
            texts[i] = memmove(all + i * (width + 1), all + i * width, (size_t)width);
            all[i * (width + 1) + width] = '\0';
        }
        return WEYL_OK;
    }
    WEYL_TRY(checked(reader, NC(get_var_string)(c->group, c->id, (char **)texts)));
    bool copied = true;
    for (int64_t i = 0; i < count; i++) {
        char *string = (char *)texts[i];
        const size_t size = string ? strlen(string) : 0;
        char *copy = weyl_alloc_zeros(keep, (int64_t)size + 1, 1, 1);
        texts[i] = copy && string ? memcpy(copy, string, size + 1) : copy;
        copied = copied && copy;
        (void)NC(free_string)(1, &string);
    }
    return copied ? WEYL_OK : weyl_no_memory(reader->job.error);
}

/// A coordinate that is text names the rows or columns of a matrix.
static weyl_status read_labels(weyl_reader *reader, const weyl_netcdf_variable *v, int axis,
                               const char *const **labels) {
    weyl_netcdf_variable c;
    const char **texts = NULL;
    if (!weyl_netcdf_find(v->group, reader->table->array.names[axis], &c) ||
        !(c.type == NC_STRING ? c.array.axes == 1 : c.type == NC_CHAR && c.array.axes == 2) ||
        c.dimensions[0] != v->dimensions[axis])
        return WEYL_OK;
    WEYL_TRY(weyl_check_memory("its labels", weyl_npy_count(&c.array) * (double)c.array.size,
                               reader->options.room, reader->job.error));
    WEYL_ALLOC_ZEROS(texts, &reader->table->memory, c.array.shape[0], 1, reader->job.error);
    WEYL_TRY(read_texts(reader, &c, texts));
    for (int64_t i = 0; i < c.array.shape[0]; i++)
        if (!weyl_is_text(texts[i], (int64_t)strlen(texts[i])))
            return weyl_note_unread_names(reader, c.name);
    *labels = texts;
    return WEYL_OK;
}

/// Times and packed numbers are left out: their values mean nothing without their attributes.
static bool is_plain_coordinate(const weyl_netcdf_variable *c) {
    char units[NC_MAX_NAME + 1] = "";
    size_t size = 0;
    if (!NC(inq_attlen)(c->group, c->id, "units", &size) && size < sizeof units)
        (void)NC(get_att_text)(c->group, c->id, "units", units);
    const weyl_packing packing = weyl_find_packing(weyl_netcdf_numbers, c, &c->array, NAN);
    return c->array.kind && c->array.axes == 1 && !strstr(units, " since ") &&
           !weyl_is_scaled(&packing);
}

static weyl_status read_coordinates(weyl_reader *reader, const weyl_netcdf_variable *v, int axis) {
    WEYL_SCRATCH(scratch);
    weyl_table *table = reader->table;
    weyl_netcdf_variable c;
    const int64_t count = v->array.shape[axis];
    double *values = NULL;
    const char **texts = NULL;
    char *text = NULL;
    if (!weyl_netcdf_find(v->group, table->array.names[axis], &c) || !is_plain_coordinate(&c) ||
        c.dimensions[0] != v->dimensions[axis])
        return v->array.axes > 2 ? read_labels(reader, v, axis, &table->array.coordinates[axis])
                                 : WEYL_OK;
    WEYL_ALLOC(values, &scratch, count, 1, reader->job.error);
    WEYL_ALLOC(texts, &table->memory, count, 1, reader->job.error);
    WEYL_ALLOC_ZEROS(text, &table->memory, count, WEYL_LONGEST_NUMBER + 1, reader->job.error);
    WEYL_TRY(checked(reader, NC(get_var_double)(c.group, c.id, values)));
    for (int64_t i = 0; i < count; i++) {
        texts[i] = text;
        text = weyl_double_to_chars(text, values[i]) + 1;
    }
    table->array.coordinates[axis] = texts;
    return WEYL_OK;
}

// A slab of whole chunks at a time, so that the job can report progress and be cancelled.
static weyl_status read_numbers(weyl_reader *reader, const weyl_netcdf_variable *v, weyl_npy *a) {
    size_t start[WEYL_MOST_AXES] = {0};
    size_t count[WEYL_MOST_AXES] = {0};
    size_t chunk[WEYL_MOST_AXES] = {0};
    int storage = NC_CONTIGUOUS;
    WEYL_TRY(weyl_alloc_array(reader, a));
    (void)NC(inq_var_chunking)(v->group, v->id, &storage, chunk);
    double chunk_bytes = (double)a->size;
    for (int axis = 0; axis < a->axes; axis++) {
        count[axis] = (size_t)a->shape[axis];
        chunk_bytes *= (double)chunk[axis];
    }
    WEYL_TRY(weyl_check_memory("one of its chunks", chunk_bytes, reader->options.room,
                               reader->job.error));
    const size_t rows = count[0];
    const size_t width = (size_t)weyl_npy_count(a) / (size_t)a->shape[0];
    const size_t height = storage == NC_CHUNKED && chunk[0] > 0 ? chunk[0] : 1;
    const size_t step = (SLAB_ENTRIES / width / height + 1) * height;
    for (; start[0] < rows; start[0] += step) {
        WEYL_TRY(weyl_poll(&reader->job, (double)start[0] / (double)rows));
        count[0] = rows - start[0] < step ? rows - start[0] : step;
        char *to = (char *)a->data + start[0] * width * (size_t)a->size;
        WEYL_TRY(checked(reader, NC(get_vara)(v->group, v->id, start, count, to)));
    }
    return WEYL_OK;
}

/// What the library leaves where nothing was written. Bytes need all their values for data.
static double default_fill(const weyl_netcdf_variable *v) {
    static const double FILLS[NC_STRING] = {[NC_SHORT] = NC_FILL_SHORT,
                                            [NC_USHORT] = NC_FILL_USHORT,
                                            [NC_INT] = NC_FILL_INT,
                                            [NC_UINT] = NC_FILL_UINT,
                                            [NC_INT64] = (double)NC_FILL_INT64,
                                            [NC_UINT64] = (double)NC_FILL_UINT64,
                                            [NC_FLOAT] = NC_FILL_FLOAT,
                                            [NC_DOUBLE] = NC_FILL_DOUBLE};
    return v->array.size == 1 || (v->array.kind == 'u' && FILLS[v->type] < 0) ? NAN
                                                                              : FILLS[v->type];
}

weyl_status weyl_read_netcdf(weyl_reader *reader) {
    WEYL_NETCDF(file);
    weyl_table *table = reader->table;
    weyl_netcdf_variable v;
    WEYL_TRY(weyl_netcdf_open(&reader->source, &file, reader->job.error));
    WEYL_TRY(choose(reader, file.root, &v));
    weyl_npy a = v.array;
    WEYL_TRY(weyl_check_array(&a, reader->job.error));
    WEYL_TRY(name_axes(reader, &v));
    WEYL_TRY(weyl_arrange_axes(reader, &a));
    WEYL_TRY(read_numbers(reader, &v, &a));
    const weyl_packing packing = weyl_find_packing(weyl_netcdf_numbers, &v, &a, default_fill(&v));
    WEYL_TRY(weyl_unpack(reader, &packing, &a));
    if (a.axes == 2) {
        WEYL_TRY(read_labels(reader, &v, 0, &table->row_names));
        WEYL_TRY(read_labels(reader, &v, 1, &table->col_names));
    }
    const bool may_turn = a.axes == 2 && (reader->options.transpose || reader->options.sample_axes);
    for (int axis = 0; axis < a.axes && !reader->options.columns; axis++)
        if (!table->array.is_sample[axis] || may_turn)
            WEYL_TRY(read_coordinates(reader, &v, axis));
    WEYL_TRY(weyl_adopt_array(reader, &a));
    table->netcdf = reader->source;
    reader->source = (weyl_source){0};
    return WEYL_OK;
}
