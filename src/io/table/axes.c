#include "io/table/axes.h"

#include <stdio.h>
#include <string.h>

#include "io/cells/cell.h"

weyl_axes_text weyl_list_axes(const weyl_axes *array) {
    enum { LONGEST_ITEM = sizeof(weyl_cell_excerpt) + 32 };
    weyl_axes_text out = {""};
    char *at = out.text;
    for (int axis = 0; axis < array->axes; axis++) {
        const char *name = array->names[axis];
        at = stpcpy(at, axis > 0 ? ", " : "");
        if (at + LONGEST_ITEM > out.text + sizeof out.text) {
            (void)stpcpy(at, "...");
            break;
        }
        if (name)
            at = stpcpy(at, weyl_excerpt_of(name, (int64_t)strlen(name)).text);
        else
            at += snprintf(at, LONGEST_ITEM, "%d", axis + 1);
        at += snprintf(at, sizeof " ()" + 20, " (%" PRId64 ")", array->shape[axis]);
    }
    return out;
}

/// -1 if there is none. Names are tried before numbers, as in --columns.
static int find_axis(const weyl_axes *array, const char *text, size_t size) {
    for (int axis = 0; axis < array->axes; axis++) {
        const char *name = array->names[axis];
        if (name && size > 0 && strlen(name) == size && memcmp(name, text, size) == 0)
            return axis;
    }
    int number = 0;
    size_t i = 0;
    for (; i < size && text[i] >= '0' && text[i] <= '9' && number <= array->axes; i++)
        number = 10 * number + (text[i] - '0');
    return i == size && number <= array->axes ? number - 1 : -1;
}

weyl_status weyl_choose_sample_axes(const char *list, weyl_axes *array, weyl_error *error) {
    bool chosen[WEYL_MOST_AXES] = {false};
    int count = 0;
    for (const char *next = list; next; count++) {
        const char *text = next + strspn(next, " ");
        size_t size = strcspn(text, ",");
        next = text[size] ? text + size + 1 : NULL;
        while (size > 0 && text[size - 1] == ' ')
            size--;
        const int axis = find_axis(array, text, size);
        if (axis < 0)
            return weyl_fail(error, WEYL_ERR_ARGUMENT,
                             "--sample-axes: there is no axis \"%s\"; use %snumbers from 1, among: "
                             "%s",
                             weyl_excerpt_of(text, (int64_t)size).text,
                             array->names[0] ? "names or " : "", weyl_list_axes(array).text);
        if (chosen[axis])
            return weyl_fail(error, WEYL_ERR_ARGUMENT,
                             "--sample-axes gives axis %d twice; give each axis once", axis + 1);
        chosen[axis] = true;
    }
    if (count == array->axes)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "--sample-axes takes every axis, which leaves no variables; leave out "
                         "one of: %s",
                         weyl_list_axes(array).text);
    memcpy(array->is_sample, chosen, sizeof chosen);
    return WEYL_OK;
}

int64_t weyl_unfolded_size(const weyl_axes *array, bool samples) {
    int64_t size = 1;
    for (int axis = 0; axis < array->axes; axis++)
        size *= array->is_sample[axis] == samples ? array->shape[axis] : 1;
    return size;
}

static int64_t stride_of(const weyl_axes *array, bool fortran, int axis) {
    int64_t stride = 1;
    for (int other = fortran ? 0 : axis + 1; other < (fortran ? axis : array->axes); other++)
        stride *= array->shape[other];
    return stride;
}

int64_t weyl_unfolded_stride(const weyl_axes *array, bool fortran, bool samples) {
    int64_t step = 0;
    int64_t lines = 1;
    for (int axis = array->axes - 1; axis >= 0; axis--) {
        if (array->is_sample[axis] != samples || array->shape[axis] == 1)
            continue;
        step = step ? step : stride_of(array, fortran, axis);
        if (stride_of(array, fortran, axis) != step * lines)
            return 0;
        lines *= array->shape[axis];
    }
    return step ? step : 1;
}

static void fill_offsets(const weyl_axes *array, bool fortran, bool samples, int64_t *offsets) {
    int64_t count = 1;
    offsets[0] = 0;
    for (int axis = array->axes - 1; axis >= 0; axis--) {
        if (array->is_sample[axis] != samples)
            continue;
        const int64_t stride = stride_of(array, fortran, axis);
        for (int64_t i = count; i < count * array->shape[axis]; i++)
            offsets[i] = offsets[i - count] + stride;
        count *= array->shape[axis];
    }
}

weyl_status weyl_find_offsets(const weyl_axes *array, bool fortran, weyl_scratch *scratch,
                              weyl_axis_offsets *offsets, weyl_error *error) {
    WEYL_ALLOC(offsets->rows, scratch, weyl_unfolded_size(array, true) + 1, 1, error);
    WEYL_ALLOC(offsets->cols, scratch, weyl_unfolded_size(array, false) + 1, 1, error);
    fill_offsets(array, fortran, true, offsets->rows);
    fill_offsets(array, fortran, false, offsets->cols);
    return WEYL_OK;
}

/// The axes of the variables, but for those of length 1, which do not bear on the order.
weyl_axes weyl_variable_axes(const weyl_axes *array) {
    weyl_axes variables = {0};
    for (int axis = 0; axis < array->axes; axis++) {
        if (array->is_sample[axis] || array->shape[axis] == 1)
            continue;
        variables.shape[variables.axes] = array->shape[axis];
        variables.coordinates[variables.axes] = array->coordinates[axis];
        variables.names[variables.axes++] = array->names[axis];
    }
    return variables;
}

weyl_status weyl_check_same_variables(const weyl_axes *fitted, const weyl_axes *array,
                                      weyl_error *error) {
    const weyl_axes a = weyl_variable_axes(fitted);
    const weyl_axes b = weyl_variable_axes(array);
    if (a.axes < 2 || b.axes < 2) // One of them was unfolded beforehand.
        return WEYL_OK;
    bool same = a.axes == b.axes;
    for (int i = 0; same && i < a.axes; i++) {
        same = a.shape[i] == b.shape[i];
        for (int j = 0; j < b.axes; j++)
            same &= i == j || !a.names[i] || !b.names[j] || strcmp(a.names[i], b.names[j]) != 0 ||
                    (b.names[i] && strcmp(a.names[i], b.names[i]) == 0);
    }
    if (same)
        return WEYL_OK;
    return weyl_fail(error, WEYL_ERR_DATA,
                     "the model's variables run over %s, but the file's over %s; save it with the "
                     "model's axes, in their order",
                     weyl_list_axes(&a).text, weyl_list_axes(&b).text);
}
