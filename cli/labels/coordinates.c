#include "labels/coordinates.h"

#include "base/matrix.h"
#include "base/notes.h"
#include "io/cells/number.h"
#include "labels/names.h"

/// Numbers are spelled one way, in the precision of a float if either file may have stored floats.
static weyl_status respell(cli_names *list, bool single, weyl_scratch *keep, weyl_error *error) {
    const char **names = NULL;
    char *text = NULL;
    WEYL_ALLOC(names, keep, list->count, 1, error);
    WEYL_ALLOC_ZEROS(text, keep, list->count, WEYL_LONGEST_NUMBER + 1, error);
    for (int64_t i = 0; i < list->count; i++, text += WEYL_LONGEST_NUMBER + 1) {
        double value = 0;
        names[i] = weyl_parse_real(list->names[i], &value) ? text : list->names[i];
        value += 0.0; // -0 is 0.
        (void)(single ? weyl_float_to_chars(text, (float)value)
                      : weyl_double_to_chars(text, value));
    }
    list->names = names;
    return WEYL_OK;
}

static bool is_number(const char *text) {
    double value = 0;
    return weyl_parse_real(text, &value);
}

static bool are_floats(cli_names list) {
    double value = 0;
    for (int64_t i = 0; i < list.count; i++)
        if (!weyl_parse_real(list.names[i], &value) || (double)(float)value != value)
            return false;
    return true;
}

/// `places` stays NULL if the axis is in the model's order.
static weyl_status match_axis(const weyl_table *table, int axis, const char *const *fitted,
                              weyl_scratch *keep, const int64_t **places, weyl_error *error) {
    cli_names own = {table->array.coordinates[axis], table->array.shape[axis]};
    cli_names wanted = {fitted, own.count};
    // Python keeps times as dates, and a table's columns have names: neither compares with numbers.
    if (!own.names || !fitted || is_number(own.names[0]) != is_number(fitted[0]))
        return WEYL_OK;
    const bool single = are_floats(own) || are_floats(wanted);
    WEYL_TRY(respell(&own, single, keep, error));
    WEYL_TRY(respell(&wanted, single, keep, error));
    if (cli_are_equal(own, wanted))
        return WEYL_OK;
    cli_pairing found;
    WEYL_TRY(cli_locate(keep, own, wanted, &found, error));
    *places = found.places;
    if (!found.stray)
        return WEYL_OK;
    return weyl_fail(error, WEYL_ERR_DATA,
                     "%.200s: the model has %.80s at %.40s, which %s this file; put the field on "
                     "the model's grid",
                     table->name, table->array.names[axis], found.stray,
                     found.is_absent ? "is not in" : "repeats in it or in");
}

weyl_status cli_match_coordinates(weyl_table *table, const weyl_axes *fitted,
                                  const char *const *names, weyl_matrix *numbers,
                                  const int64_t **places, weyl_error *error) {
    WEYL_SCRATCH(scratch);
    const weyl_axes *array = &table->array;
    const weyl_axes model = weyl_variable_axes(fitted);
    const int count = weyl_variable_axes(array).axes;
    int64_t *order = NULL;
    if (table->places || table->col_names || (count != model.axes && (count > 1 || !names)))
        return WEYL_OK;
    int64_t stride = numbers->cols;
    for (int axis = 0, n = 0; axis < array->axes; axis++) {
        if (array->is_sample[axis] || array->shape[axis] == 1)
            continue;
        const int64_t *moved = NULL;
        const char *const *wanted = count == 1 && names                    ? names
                                    : model.shape[n] == array->shape[axis] ? model.coordinates[n]
                                                                           : NULL;
        n++;
        stride /= array->shape[axis];
        WEYL_TRY(match_axis(table, axis, wanted, &scratch, &moved, error));
        if (!moved)
            continue;
        if (!order)
            WEYL_ALLOC_ZEROS(order, &table->memory, numbers->cols, 1, error);
        for (int64_t j = 0; j < numbers->cols; j++) {
            const int64_t at = j / stride % array->shape[axis];
            order[j] += (moved[at] - at) * stride;
        }
        WEYL_TRY(weyl_note(&table->notes, &table->memory, error,
                           "The values of %.80s are in another order than the model's, and were "
                           "matched.",
                           array->names[axis]));
    }
    if (!order)
        return WEYL_OK;
    for (int64_t j = 0; j < numbers->cols; j++)
        order[j] += j;
    *places = order;
    WEYL_TRY(cli_gather(&table->memory, weyl_transposed(*numbers), order, numbers->cols, numbers,
                        error));
    *numbers = weyl_transposed(*numbers);
    return WEYL_OK;
}
