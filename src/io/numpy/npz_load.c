// From the arrays of a model file to a result.
#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/matrix.h"
#include "io/numpy/npz_model.h"
#include "report/correlate.h"
#include "report/denoise.h"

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

static weyl_status load_field(weyl_npz *file, const weyl_field *field, char *record,
                              weyl_error *error) {
    const weyl_npz_entry *entry = weyl_npz_find(file, field->name);
    void *member = record + field->offset;
    switch (field->kind) {
    case WEYL_FIELD_REAL:
    case WEYL_FIELD_BOOL: {
        if (entry && !is_array(entry, "fiub", 0))
            return wrong(field->name, error);
        const double value = entry ? weyl_npy_entry(&entry->array, 0) : NAN;
        if (field->kind == WEYL_FIELD_REAL)
            *(double *)member = value;
        else
            *(bool *)member = value > 0;
        return WEYL_OK;
    }
    case WEYL_FIELD_NAME:
        return load_choice(file, field, member, error);
    case WEYL_FIELD_REALS: {
        const int64_t *length = (const void *)(record + field->length_offset);
        if (entry && !(is_array(entry, "f", 1) && entry->count == *length))
            return wrong(field->name, error);
        return entry ? load_numbers(file, entry, WEYL_FLOAT64, member, error) : WEYL_OK;
    }
    case WEYL_FIELD_MATRIX: {
        if (!is_array(entry, "f", 2))
            return entry ? wrong(field->name, error) : WEYL_OK;
        const weyl_npy *a = &entry->array;
        weyl_matrix *matrix = member;
        *matrix = (a->fortran ? weyl_col_major : weyl_row_major)(
            NULL, a->size == 4 ? WEYL_FLOAT32 : WEYL_FLOAT64, a->shape[0], a->shape[1]);
        return load_numbers(file, entry, matrix->type, &matrix->data, error);
    }
    default: // Counts come first, and applying a model reads no other kind.
        return WEYL_OK;
    }
}

static weyl_status load_fields(weyl_model *model, weyl_error *error) {
    char *record = (char *)&model->denoise; // Where every member of the union starts.
    for (const weyl_field *field = model->type->fields; field->name; field++)
        if (field->kind == WEYL_FIELD_INTEGER)
            WEYL_TRY(
                load_count(&model->file, field->name, (void *)(record + field->offset), error));
    for (const weyl_field *field = model->type->fields; field->name; field++)
        WEYL_TRY(load_field(&model->file, field, record, error));
    return WEYL_OK;
}

static weyl_status load_names(weyl_model *model, int table, const char *name, int64_t count,
                              weyl_error *error) {
    const weyl_npz_entry *entry = weyl_npz_find(&model->file, name);
    const char **names = NULL;
    if (!entry)
        return WEYL_OK;
    if (!is_array(entry, "U", 1) || entry->count != count)
        return wrong(name, error);
    WEYL_TRY(weyl_npz_texts(&model->file, entry, &names, error));
    model->names[table] = names;
    return WEYL_OK;
}

static weyl_status check_array(const char *name, weyl_matrix a, int64_t rows, int64_t cols,
                               weyl_error *error) {
    if (!a.data || a.rows != rows || a.cols != cols || rows < 0 || cols < 0)
        return wrong(name, error);
    for (int64_t i = 0; i < rows && cols > 0; i++)
        for (int64_t j = 0; j < cols; j++)
            if (!isfinite(weyl_get(&a, i, j)))
                return wrong(name, error);
    return WEYL_OK;
}

#define CHECK_MATRIX(r, member, rows, cols)                                                        \
    WEYL_TRY(check_array(#member, (r)->member, (r)->rows, (r)->cols, error))
#define CHECK_VECTOR(r, member, length)                                                            \
    WEYL_TRY(check_array(#member, weyl_doubles((r)->member, 1, (r)->length), 1, (r)->length, error))

static weyl_status check_denoise(weyl_model *model, weyl_error *error) {
    const weyl_denoise_result *r = &model->denoise;
    CHECK_MATRIX(r, vt, rank, cols);
    CHECK_MATRIX(r, projection, cols, rank);
    if (r->mean)
        CHECK_VECTOR(r, mean, cols);
    return r->cols > 0 ? load_names(model, 0, "col_names", r->cols, error) : wrong("cols", error);
}

static weyl_status check_whiten(weyl_model *model, weyl_error *error) {
    const weyl_whiten_result *r = &model->whiten;
    CHECK_MATRIX(r, matrix, cols, components);
    CHECK_MATRIX(r, inverse, components, cols);
    CHECK_VECTOR(r, mean, cols);
    if (r->components < 1 || r->components > r->cols)
        return wrong("components", error);
    return load_names(model, 0, "col_names", r->cols, error);
}

static weyl_status check_cca(weyl_model *model, weyl_error *error) {
    const weyl_cca_result *r = &model->cca;
    CHECK_MATRIX(r, x_weights, x_cols, components);
    CHECK_MATRIX(r, y_weights, y_cols, components);
    CHECK_VECTOR(r, x_mean, x_cols);
    CHECK_VECTOR(r, y_mean, y_cols);
    if (r->components < 1 || r->components > weyl_min(r->x_cols, r->y_cols))
        return wrong("components", error);
    if (r->confound_cols != 0) {
        CHECK_MATRIX(r, x_confound_weights, confound_cols, components);
        CHECK_MATRIX(r, y_confound_weights, confound_cols, components);
        CHECK_VECTOR(r, confound_mean, confound_cols);
    }
    WEYL_TRY(load_names(model, 0, "x_names", r->x_cols, error));
    WEYL_TRY(load_names(model, 1, "y_names", r->y_cols, error));
    return load_names(model, 2, "confound_names", r->confound_cols, error);
}

static const struct {
    const weyl_record_type *type;
    weyl_status (*check)(weyl_model *model, weyl_error *error);
} KINDS[] = {{&weyl_denoise_record, check_denoise},
             {&weyl_whiten_record, check_whiten},
             {&weyl_cca_record, check_cca}};

/// Leaves `model->type` NULL for a format or a kind that it cannot apply.
static weyl_status load(const char *path, const weyl_run *run, weyl_model *model, int64_t *version,
                        const char **kind, weyl_error *error) {
    WEYL_TRY(weyl_npz_read(&model->file, path, run, error));
    WEYL_TRY(load_count(&model->file, "format_version", version, error));
    if (*version < 1)
        return weyl_fail(error, WEYL_ERR_DATA, "it has no format_version");
    WEYL_TRY(load_text(&model->file, "kind", kind, error));
    for (size_t i = 0; i < sizeof KINDS / sizeof *KINDS && *version <= WEYL_MODEL_FORMAT; i++) {
        if (strcmp(*kind, KINDS[i].type->name) == 0) {
            model->type = KINDS[i].type;
            WEYL_TRY(load_fields(model, error));
            return KINDS[i].check(model, error);
        }
    }
    return WEYL_OK;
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
    if (strcmp(kind, weyl_stack_record.name) == 0)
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
