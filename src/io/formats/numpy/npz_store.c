// From a result to the arrays of a model file.
#include <string.h>

#include "base/matrix.h"
#include "io/formats/numpy/npz_model.h"

/// A scalar, a vector, or with 2 axes `count` pairs.
static weyl_status add_numbers(weyl_npz *file, const char *name, char kind, const void *numbers,
                               int axes, int64_t count, weyl_error *error) {
    const weyl_npy like = {
        .kind = kind, .size = kind == 'b' ? 1 : 8, .axes = axes, .shape = {count, 2}};
    void *data = NULL;
    WEYL_TRY(weyl_npz_add(file, name, like, &data, error));
    if (count > 0)
        memcpy(data, numbers, (size_t)(count * (axes == 2 ? 2 : 1) * like.size));
    return WEYL_OK;
}

static weyl_status add_matrix(weyl_npz *file, const char *name, const weyl_matrix *a,
                              weyl_error *error) {
    const weyl_npy like = {.kind = 'f',
                           .size = (int64_t)weyl_type_size(a->type),
                           .axes = 2,
                           .shape = {a->rows, a->cols}};
    weyl_matrix copy = weyl_row_major(NULL, a->type, a->rows, a->cols);
    WEYL_TRY(weyl_npz_add(file, name, like, &copy.data, error));
    for (int64_t i = 0; i < a->rows; i++)
        for (int64_t j = 0; j < a->cols; j++)
            weyl_set(&copy, i, j, weyl_get(a, i, j));
    return WEYL_OK;
}

static weyl_status add_codes(weyl_npz *file, const char *name, const weyl_field *field,
                             const weyl_value *value, weyl_error *error) {
    const char **texts = NULL;
    WEYL_ALLOC(texts, &file->memory, value->length, 1, error);
    for (int64_t i = 0; i < value->length; i++)
        texts[i] = field->names()[value->codes[i]];
    return weyl_npz_add_texts(file, name, texts, 1, value->length, error);
}

static weyl_status add_fields(weyl_npz *file, const char *prefix, const weyl_field *field,
                              const void *record, weyl_error *error);

static weyl_status add_value(weyl_npz *file, const char *name, const weyl_field *field,
                             const weyl_value *value, weyl_error *error) {
    switch (field->kind) {
    case WEYL_FIELD_INTEGER:
        return add_numbers(file, name, 'i', &value->integer, 0, 1, error);
    case WEYL_FIELD_REAL:
        return add_numbers(file, name, 'f', &value->real, 0, 1, error);
    case WEYL_FIELD_BOOL:
        return add_numbers(file, name, 'b', &value->boolean, 0, 1, error);
    case WEYL_FIELD_NAME:
    case WEYL_FIELD_TEXT:
        return weyl_npz_add_texts(file, name, &value->text, 0, 1, error);
    case WEYL_FIELD_INTEGERS:
        return add_numbers(file, name, 'i', value->integers, 1, value->length, error);
    case WEYL_FIELD_REALS:
        return add_numbers(file, name, 'f', value->reals, 1, value->length, error);
    case WEYL_FIELD_NAMES:
        return add_codes(file, name, field, value, error);
    case WEYL_FIELD_MATRIX:
        return add_matrix(file, name, value->matrix, error);
    case WEYL_FIELD_ENTRIES:
        return add_numbers(file, name, 'i', value->integers, 2, value->length, error);
    case WEYL_FIELD_LABELS:
    case WEYL_FIELD_NOTES:
        return weyl_npz_add_texts(file, name, (const char *const *)value->notes, 1, value->length,
                                  error);
    case WEYL_FIELD_RECORD:
        return add_fields(file, name, field->record->fields, value->record, error);
    }
    return WEYL_OK;
}

static weyl_status add_fields(weyl_npz *file, const char *prefix, const weyl_field *field,
                              const void *record, weyl_error *error) {
    for (; field->name; field++) {
        char name[128];
        (void)snprintf(name, sizeof name, "%.60s%s%.60s", prefix, *prefix ? "." : "", field->name);
        const weyl_value value = weyl_read_field(field, record);
        if (!value.null)
            WEYL_TRY(add_value(file, name, field, &value, error));
    }
    return WEYL_OK;
}

weyl_status weyl_store_model(weyl_npz *file, const weyl_schema *type, const void *record,
                             const weyl_model_names names, weyl_error *error) {
    const int64_t version = WEYL_MODEL_FORMAT;
    WEYL_TRY(add_numbers(file, "format_version", 'i', &version, 0, 1, error));
    WEYL_TRY(weyl_npz_add_texts(file, "kind", &type->name, 0, 1, error));
    for (int i = 0; type->labels[i].name; i++) {
        const int64_t *count = (const void *)((const char *)record + type->labels[i].length_offset);
        if (names[i])
            WEYL_TRY(weyl_npz_add_texts(file, type->labels[i].name, names[i], 1, *count, error));
    }
    return add_fields(file, "", type->fields, record, error);
}

weyl_status weyl_store_axes(weyl_npz *file, const weyl_axes *array, weyl_error *error) {
    int64_t samples[WEYL_MOST_AXES];
    int64_t count = 0;
    bool named = true;
    for (int axis = 0; axis < array->axes; axis++) {
        named &= array->names[axis] != NULL;
        if (array->is_sample[axis])
            samples[count++] = axis;
        else if (array->coordinates[axis])
            WEYL_TRY(weyl_npz_add_texts(file, weyl_coordinates_name(axis).text,
                                        array->coordinates[axis], 1, array->shape[axis], error));
    }
    WEYL_TRY(add_numbers(file, "shape", 'i', array->shape, 1, array->axes, error));
    WEYL_TRY(add_numbers(file, "sample_axes", 'i', samples, 1, count, error));
    return named ? weyl_npz_add_texts(file, "dim_names", array->names, 1, array->axes, error)
                 : WEYL_OK;
}

weyl_status weyl_store_stack(weyl_npz *file, const weyl_stack_result *r, weyl_error *error) {
    WEYL_TRY(weyl_store_model(file, &weyl_stack_schema, r, (weyl_model_names){0}, error));
    const int64_t k = r->largest_rank;
    const int64_t size = (int64_t)weyl_type_size(r->type);
    const struct {
        const char *name;
        int64_t size, second, third; ///< The axes after the first; -1 if there is no third.
    } factors[] = {{"observed", 8, k, -1},      {"s", 8, k, -1},         {"left_cosines", 8, k, -1},
                   {"right_cosines", 8, k, -1}, {"u", size, r->rows, k}, {"vt", size, k, r->cols},
                   {"mean", 8, r->cols, -1}};
    void *data[sizeof factors / sizeof *factors];
    for (size_t i = 0; i < sizeof factors / sizeof *factors; i++) {
        const weyl_npy like = {.kind = 'f',
                               .size = factors[i].size,
                               .axes = factors[i].third < 0 ? 2 : 3,
                               .shape = {r->count, factors[i].second, factors[i].third}};
        WEYL_TRY(weyl_npz_add(file, factors[i].name, like, &data[i], error));
    }
    weyl_stack_factors(
        r, &(weyl_stack_arrays){data[0], data[1], data[2], data[3], data[4], data[5], data[6]});
    return WEYL_OK;
}
