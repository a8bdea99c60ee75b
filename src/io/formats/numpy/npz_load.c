// From the arrays of a model file to a result.
#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/matrix.h"
#include "io/formats/numpy/npz_model.h"

static weyl_status wrong(const char *name, weyl_error *error) {
    return weyl_fail(error, WEYL_ERR_DATA, "%s is missing, or has the wrong type, shape or value",
                     name);
}

static bool is_array(const weyl_npz_entry *entry, const char *kinds, int axes) {
    return entry && entry->array.axes == axes && strchr(kinds, entry->array.kind);
}

static weyl_status load_text(weyl_npz *file, const char *name, const char **text,
                             weyl_error *error) {
    const weyl_npz_entry *entry = weyl_npz_find(file, name);
    const char **texts = NULL;
    if (!is_array(entry, "U", 0))
        return wrong(name, error);
    WEYL_TRY(weyl_npz_texts(file, entry, &texts, error));
    *text = texts[0];
    return WEYL_OK;
}

/// A count that is absent is -1, as the tables of fields have it.
static weyl_status load_count(const weyl_npz *file, const char *name, int64_t *count,
                              weyl_error *error) {
    const weyl_npz_entry *entry = weyl_npz_find(file, name);
    const double value = is_array(entry, "iu", 0) ? weyl_npy_entry(&entry->array, 0) : -1;
    if (entry && !(value >= 0 && value < 0x1p53))
        return wrong(name, error);
    *count = (int64_t)value;
    return WEYL_OK;
}

static weyl_status load_choice(weyl_npz *file, const weyl_field *field, int *code,
                               weyl_error *error) {
    const char *text = NULL;
    WEYL_TRY(load_text(file, field->name, &text, error));
    for (*code = 0; field->names()[*code]; ++*code)
        if (strcmp(field->names()[*code], text) == 0)
            return WEYL_OK;
    return wrong(field->name, error);
}

/// Entries as `type`, in storage order.
static weyl_status load_numbers(weyl_npz *file, const weyl_npz_entry *entry, weyl_type type,
                                void **data, weyl_error *error) {
    weyl_matrix line;
    WEYL_TRY(weyl_alloc_matrix(&file->memory, type, 1, entry->count, &line, error));
    for (int64_t i = 0; i < entry->count; i++)
        weyl_set(&line, 0, i, weyl_npy_entry(&entry->array, i));
    *data = line.data;
    return WEYL_OK;
}

static weyl_status load_integers(weyl_npz *file, const weyl_npz_entry *entry, int64_t **data,
                                 weyl_error *error) {
    const weyl_npy *a = &entry->array;
    const int64_t width = a->axes == 2 ? a->shape[1] : 1;
    WEYL_ALLOC(*data, &file->memory, entry->count, 1, error);
    for (int64_t i = 0; i < entry->count; i++) {
        const double value =
            weyl_npy_entry(a, a->fortran ? i % width * a->shape[0] + i / width : i);
        (*data)[i] = fabs(value) < 0x1p53 ? (int64_t)value : -1;
    }
    return WEYL_OK;
}

static weyl_status load_field(weyl_npz *file, const weyl_field *field, char *record,
                              weyl_error *error) {
    const weyl_npz_entry *entry = weyl_npz_find(file, field->name);
    if (!entry)
        return WEYL_OK;
    const weyl_npy *a = &entry->array;
    const int64_t *length = (const void *)(record + field->length_offset);
    void *member = record + field->offset;
    switch (field->kind) {
    case WEYL_FIELD_REAL:
    case WEYL_FIELD_BOOL:
        if (!is_array(entry, "fiub", 0))
            break;
        if (field->kind == WEYL_FIELD_REAL)
            *(double *)member = weyl_npy_entry(a, 0);
        else
            *(bool *)member = weyl_npy_entry(a, 0) > 0;
        return WEYL_OK;
    case WEYL_FIELD_NAME:
        return load_choice(file, field, member, error);
    case WEYL_FIELD_INTEGERS:
        if (!is_array(entry, "iu", 1) || entry->count != *length)
            break;
        return load_integers(file, entry, member, error);
    case WEYL_FIELD_REALS:
        if (!is_array(entry, "f", 1) || entry->count != *length)
            break;
        return load_numbers(file, entry, WEYL_FLOAT64, member, error);
    case WEYL_FIELD_ENTRIES:
        if (!is_array(entry, "iu", 2) || a->shape[1] != 2)
            break;
        ((weyl_entry_list *)member)->count = a->shape[0];
        return load_integers(file, entry, &((weyl_entry_list *)member)->places, error);
    case WEYL_FIELD_MATRIX: {
        if (!is_array(entry, "f", 2))
            break;
        weyl_matrix *matrix = member;
        *matrix = (a->fortran ? weyl_col_major : weyl_row_major)(
            NULL, a->size == 4 ? WEYL_FLOAT32 : WEYL_FLOAT64, a->shape[0], a->shape[1]);
        return load_numbers(file, entry, matrix->type, &matrix->data, error);
    }
    default: // Counts come first, and applying a model reads no other kind.
        return WEYL_OK;
    }
    return wrong(field->name, error);
}

static weyl_status load_coordinates(weyl_npz *file, weyl_axes *array, int axis, weyl_error *error) {
    const weyl_array_name name = weyl_coordinates_name(axis);
    const weyl_npz_entry *entry = weyl_npz_find(file, name.text);
    const char **texts = NULL;
    if (entry && (!is_array(entry, "U", 1) || entry->count != array->shape[axis]))
        return wrong(name.text, error);
    if (entry)
        WEYL_TRY(weyl_npz_texts(file, entry, &texts, error));
    array->coordinates[axis] = texts;
    return WEYL_OK;
}

static weyl_status load_axes(weyl_npz *file, weyl_axes *array, weyl_error *error) {
    const weyl_npz_entry *shape = weyl_npz_find(file, "shape");
    const weyl_npz_entry *samples = weyl_npz_find(file, "sample_axes");
    const weyl_npz_entry *names = weyl_npz_find(file, "dim_names");
    int64_t *lengths = NULL;
    int64_t *chosen = NULL;
    const char **texts = NULL;
    if (!samples)
        return WEYL_OK;
    if (!is_array(shape, "iu", 1) || !is_array(samples, "iu", 1) ||
        (names && (!is_array(names, "U", 1) || names->count != shape->count)))
        return wrong("shape", error);
    if (shape->count > WEYL_MOST_AXES) // No file that the command reads has as many.
        return WEYL_OK;
    WEYL_TRY(load_integers(file, shape, &lengths, error));
    WEYL_TRY(load_integers(file, samples, &chosen, error));
    if (names)
        WEYL_TRY(weyl_npz_texts(file, names, &texts, error));
    for (; array->axes < shape->count; array->axes++) {
        array->shape[array->axes] = lengths[array->axes];
        array->names[array->axes] = texts ? texts[array->axes] : NULL;
        WEYL_TRY(load_coordinates(file, array, array->axes, error));
    }
    for (int64_t i = 0; i < samples->count; i++) {
        if (chosen[i] < 0 || chosen[i] >= array->axes)
            return wrong("sample_axes", error);
        array->is_sample[chosen[i]] = true;
    }
    return WEYL_OK;
}

static weyl_status load_result(weyl_model *model, weyl_error *error) {
    weyl_npz *file = &model->file;
    const weyl_schema *type = model->type;
    char *record = NULL;
    WEYL_ALLOC_ZEROS(record, &file->memory, (int64_t)type->result_size, 1, error);
    model->result = record;
    weyl_nullify(type, record);
    for (const weyl_field *field = type->fields; field->name; field++)
        if (field->kind == WEYL_FIELD_INTEGER)
            WEYL_TRY(load_count(file, field->name, (void *)(record + field->offset), error));
    for (const weyl_field *field = type->fields; field->name; field++)
        WEYL_TRY(load_field(file, field, record, error));
    for (int i = 0; type->labels[i].name; i++) {
        const weyl_npz_entry *entry = weyl_npz_find(file, type->labels[i].name);
        const int64_t *count = (const void *)(record + type->labels[i].length_offset);
        const char **names = NULL;
        if (entry && (!is_array(entry, "U", 1) || entry->count != *count))
            return wrong(type->labels[i].name, error);
        if (entry)
            WEYL_TRY(weyl_npz_texts(file, entry, &names, error));
        model->names[i] = names;
    }
    WEYL_TRY(load_axes(file, &model->array, error));
    return weyl_check_result(type, record, error);
}

/// Leaves `model->type` NULL for a format or a kind that it cannot apply.
static weyl_status load(const char *path, const weyl_run *run, weyl_model *model, int64_t *version,
                        const char **kind, weyl_error *error) {
    WEYL_TRY(weyl_npz_read(&model->file, path, run, error));
    WEYL_TRY(load_count(&model->file, "format_version", version, error));
    if (*version < 1)
        return weyl_fail(error, WEYL_ERR_DATA, "it has no format_version");
    WEYL_TRY(load_text(&model->file, "kind", kind, error));
    const weyl_schema *type = weyl_schema_of(*kind);
    if (*version > WEYL_MODEL_FORMAT || !type || !type->actions || !type->labels)
        return WEYL_OK;
    model->type = type;
    return load_result(model, error);
}

weyl_status weyl_load_model(const char *path, const weyl_run *run, weyl_model *model,
                            weyl_error *error) {
    memset(model, 0, sizeof *model);
    int64_t version = 0;
    const char *kind = "";
    weyl_error cause = {0};
    errno = 0;
    const weyl_status status =
        weyl_true_cause(load(path, run, model, &version, &kind, &cause), &cause);
    if (status == WEYL_ERR_DATA)
        return weyl_fail(error, status,
                         "%.200s is damaged or is not a weyl model: %s; make one with --save", path,
                         cause.message);
    if (status != WEYL_OK)
        return weyl_fail(error, status, "%.200s: %s", path, cause.message);
    if (model->type)
        return WEYL_OK;
    if (strcmp(kind, weyl_covariance_schema.name) == 0)
        return weyl_fail(error, WEYL_ERR_DATA,
                         "%.200s holds a model of kind 'covariance', which applies to no new rows; "
                         "to whiten rows, save a model with whiten",
                         path);
    if (strcmp(kind, weyl_stack_schema.name) == 0)
        return weyl_fail(error, WEYL_ERR_DATA,
                         "%.200s holds a model of kind 'stack', which applies to no new rows; "
                         "save the model of one matrix",
                         path);
    return weyl_fail(error, WEYL_ERR_DATA,
                     "%.200s holds a model of kind '%.40s' in format version %" PRId64
                     ", which needs a newer weyl",
                     path, kind, version);
}

void weyl_model_free(weyl_model *model) {
    weyl_npz_free(&model->file);
}
