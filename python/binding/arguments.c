// From Python objects to C views, strings and structs.
#include "binding.h"

#include <math.h>

struct py_held {
    struct py_held *next;
    Py_buffer view; ///< Its `obj` is NULL for plain memory.
    max_align_t memory[];
};

void py_release(py_holder *holder) {
    for (struct py_held *held; (held = holder->first);) {
        holder->first = held->next;
        PyBuffer_Release(&held->view);
        PyMem_Free(held);
    }
}

void *py_alloc(py_holder *holder, int64_t count, size_t size) {
    const bool fits = (size_t)count < PY_SSIZE_T_MAX / size;
    struct py_held *held = fits ? PyMem_Calloc(1, sizeof *held + (size_t)count * size) : NULL;
    if (!held)
        return PyErr_NoMemory();
    held->next = holder->first;
    holder->first = held;
    return held->memory;
}

static bool is_aligned(const Py_buffer *view) {
    size_t offsets = (uintptr_t)view->buf;
    for (int axis = 0; axis < view->ndim; axis++)
        offsets |= view->shape[axis] > 1 ? (size_t)view->strides[axis] : 0;
    return view->len == 0 || offsets % (size_t)view->itemsize == 0;
}

// `formats` lists the struct module's codes that will do.
static const Py_buffer *hold(py_holder *holder, PyObject *array, int flags, int dimensions,
                             const char *formats) {
    if (!py_alloc(holder, 0, 1) || PyObject_GetBuffer(array, &holder->first->view, flags) < 0)
        return NULL;
    const Py_buffer *view = &holder->first->view;
    const char *format = view->format + strspn(view->format, PY_LITTLE_ENDIAN ? "@=<" : "@=>");
    // On Windows a long is an int. There and on Apple's Arm, NumPy's long double is a double.
    const int code = *format == 'l' && view->itemsize == 4 ? 'i' : *format == 'g' ? 'd' : *format;
    if (view->ndim == dimensions && strlen(format) == 1 && strchr(formats, code) &&
        view->itemsize == (strchr("fi", code) ? 4 : 8) && is_aligned(view))
        return view;
    PyErr_Format(PyExc_ValueError, "expected an aligned %d-D array of type [%s], not %d-D of '%s'",
                 dimensions, formats, view->ndim, view->format);
    return NULL;
}

static weyl_matrix last_two_axes(const Py_buffer *view) {
    const Py_ssize_t *shape = view->shape + view->ndim - 2;
    const Py_ssize_t *strides = view->strides + view->ndim - 2;
    return (weyl_matrix){.data = view->buf,
                         .type = view->itemsize == 4 ? WEYL_FLOAT32 : WEYL_FLOAT64,
                         .rows = shape[0],
                         .cols = shape[1],
                         .row_stride = strides[0] / view->itemsize,
                         .col_stride = strides[1] / view->itemsize};
}

bool py_matrix(py_holder *holder, PyObject *array, py_access access, weyl_matrix *matrix) {
    const Py_buffer *view = hold(holder, array, (int)access, 2, "df");
    if (view)
        *matrix = last_two_axes(view);
    return view != NULL;
}

bool py_stack(py_holder *holder, PyObject *array, py_access access, weyl_stack *stack) {
    const Py_buffer *view = hold(holder, array, (int)access, 3, "df");
    if (view)
        *stack =
            (weyl_stack){last_two_axes(view), view->shape[0], view->strides[0] / view->itemsize};
    return view != NULL;
}

static const Py_buffer *hold_vector(py_holder *holder, PyObject *array, const char *formats) {
    return hold(holder, array, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT, 1, formats);
}

bool py_sparse(py_holder *holder, PyObject *parts, weyl_sparse *sparse) {
    long long rows = 0;
    long long cols = 0;
    int by_columns = 0;
    PyObject *arrays[3];
    if (!PyArg_ParseTuple(parts, "(LL)pOOO", &rows, &cols, &by_columns, arrays, arrays + 1,
                          arrays + 2))
        return false;
    const Py_buffer *offsets = hold_vector(holder, arrays[0], "lq");
    const Py_buffer *indices = offsets ? hold_vector(holder, arrays[1], "ilq") : NULL;
    const Py_buffer *values = indices ? hold_vector(holder, arrays[2], "df") : NULL;
    if (!values)
        return false;
    *sparse = (weyl_sparse){values->buf,
                            values->itemsize == 4 ? WEYL_FLOAT32 : WEYL_FLOAT64,
                            rows,
                            cols,
                            offsets->buf,
                            indices->buf,
                            indices->itemsize == 4 ? WEYL_INDEX32 : WEYL_INDEX64,
                            by_columns};
    const int64_t lines = by_columns ? cols : rows;
    if (lines >= 0 && offsets->shape[0] - 1 == lines &&
        sparse->offsets[lines] <= Py_MIN(indices->shape[0], values->shape[0]))
        return true;
    PyErr_SetString(PyExc_ValueError,
                    "the sparse matrix is damaged: its indptr does not fit its shape or its data");
    return false;
}

static bool has_length(const char *name, int64_t length, int64_t expected) {
    if (length >= 0 && length != expected)
        PyErr_Format(PyExc_ValueError, "%s has shape (%lld,), not (%lld,)", name, (long long)length,
                     (long long)expected);
    return length >= 0 && length == expected;
}

static bool copy_text(py_holder *holder, PyObject *string, const char **text) {
    PY_OWNED bytes = PyUnicode_AsEncodedString(string, "utf-8", "replace");
    char *copy = bytes ? py_alloc(holder, PyBytes_Size(bytes) + 1, 1) : NULL;
    *text = copy ? memcpy(copy, PyBytes_AsString(bytes), (size_t)PyBytes_Size(bytes)) : NULL;
    return copy != NULL;
}

static bool set_texts(py_holder *holder, PyObject *names, int64_t count, const char ***texts) {
    const char **copies = count < 0 ? NULL : py_alloc(holder, count, sizeof *copies);
    for (int64_t i = 0; copies && i < count; i++) {
        PY_OWNED name = PySequence_GetItem(names, i);
        if (!name || !copy_text(holder, name, &copies[i]))
            return false;
    }
    *texts = copies;
    return copies != NULL;
}

static bool choose(const weyl_field *field, PyObject *name, int *code) {
    const char *const *names = field->names();
    for (int i = 0; names[i] && PyUnicode_Check(name); i++) {
        if (PyUnicode_CompareWithASCIIString(name, names[i]) == 0) {
            *code = i;
            return true;
        }
    }
    PyObject *list = PyUnicode_FromString(names[0]);
    for (int i = 1; list && names[i]; i++)
        PyUnicode_AppendAndDel(&list, PyUnicode_FromFormat(", %s", names[i]));
    if (list)
        PyErr_Format(PyExc_ValueError, "%s is %R; use one of %U", field->name, name, list);
    Py_XDECREF(list);
    return false;
}

static bool set_names(py_holder *holder, const weyl_field *field, PyObject *value, int64_t length,
                      int **member) {
    if (!has_length(field->name, PySequence_Size(value), length))
        return false;
    *member = py_alloc(holder, length, sizeof **member);
    for (int64_t i = 0; *member && i < length; i++) {
        PY_OWNED name = PySequence_GetItem(value, i);
        if (!name || !choose(field, name, *member + i))
            return false;
    }
    return *member != NULL;
}

static bool set_numbers(py_holder *holder, const weyl_field *field, PyObject *value, int64_t length,
                        void **member) {
    const Py_buffer *view =
        hold_vector(holder, value, field->kind == WEYL_FIELD_REALS ? "d" : "lq");
    *member = view ? view->buf : NULL;
    return view && has_length(field->name, view->shape[0], length);
}

static bool set_entries(py_holder *holder, const weyl_field *field, PyObject *value,
                        weyl_entry_list *entries) {
    const Py_buffer *view = hold(holder, value, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT, 2, "lq");
    if (view)
        *entries = (weyl_entry_list){view->shape[0], view->buf};
    return view && has_length(field->name, view->shape[1], 2);
}

static bool set_record(py_holder *holder, const weyl_schema *schema, PyObject *value,
                       void **member) {
    *member = py_alloc(holder, 1, schema->result_size);
    if (*member)
        weyl_nullify(schema, *member);
    return *member && py_fill(holder, schema->fields, value, *member);
}

static bool is_auto(const weyl_field *field, PyObject *value) {
    return field->domain == WEYL_DOMAIN_OR_AUTO && PyUnicode_Check(value) &&
           PyUnicode_CompareWithASCIIString(value, "auto") == 0;
}

static bool set_field(py_holder *holder, const weyl_field *field, PyObject *value, char *target) {
    void *member = target + field->offset;
    const int64_t *length = (const void *)(target + field->length_offset);
    switch (field->kind) {
    case WEYL_FIELD_INTEGER:
        *(int64_t *)member = PyLong_AsLongLong(value);
        break;
    case WEYL_FIELD_REAL:
        *(double *)member = is_auto(field, value) ? WEYL_RIDGE_AUTO : PyFloat_AsDouble(value);
        break;
    case WEYL_FIELD_BOOL:
        if (!PyNumber_Check(value)) // The string "no" would count as true.
            PyErr_Format(PyExc_TypeError, "use True or False, not %R", value);
        else
            *(bool *)member = PyObject_IsTrue(value) > 0;
        break;
    case WEYL_FIELD_NAME:
        return choose(field, value, member);
    case WEYL_FIELD_TEXT:
        return copy_text(holder, value, member);
    case WEYL_FIELD_INTEGERS:
    case WEYL_FIELD_REALS:
        return set_numbers(holder, field, value, *length, member);
    case WEYL_FIELD_NAMES:
        return set_names(holder, field, value, *length, member);
    case WEYL_FIELD_MATRIX:
        return py_matrix(holder, value, PY_READ, member);
    case WEYL_FIELD_NOTES:
        ((weyl_notes *)member)->count = PySequence_Size(value);
        return set_texts(holder, value, ((weyl_notes *)member)->count,
                         (void *)&((weyl_notes *)member)->text);
    case WEYL_FIELD_LABELS: // The caller gives as many as there are rows or columns.
        return set_texts(holder, value, PySequence_Size(value), member);
    case WEYL_FIELD_ENTRIES:
        return set_entries(holder, field, value, member);
    case WEYL_FIELD_RECORD:
        return set_record(holder, field->record, value, member);
    }
    return !PyErr_Occurred();
}

// Python's own conversions do not say which argument was wrong.
static void name_the_field(const weyl_field *field) {
    const bool wrong_type = PyErr_ExceptionMatches(PyExc_TypeError);
    if (!wrong_type && !PyErr_ExceptionMatches(PyExc_OverflowError))
        return;
    PY_OWNED type = NULL;
    PY_OWNED cause = NULL;
    PY_OWNED traceback = NULL;
    PyErr_Fetch(&type, &cause, &traceback);
    PyErr_NormalizeException(&type, &cause, &traceback);
    PyErr_Format(wrong_type ? PyExc_TypeError : PyExc_ValueError, "%s: %S", field->name, cause);
}

PyObject *py_lookup(PyObject *dict, const char *key) {
    PY_OWNED name = PyUnicode_FromString(key);
    PyObject *value = name ? PyDict_GetItemWithError(dict, name) : NULL;
    return value || PyErr_Occurred() ? value : Py_None;
}

bool py_fill(py_holder *holder, const weyl_field *fields, PyObject *values, void *target) {
    if (!PyDict_Check(values)) {
        PyErr_SetString(PyExc_TypeError, "expected a dict of fields");
        return false;
    }
    for (int pass = 0; pass < 2; pass++) { // Integers first: they hold the vectors' lengths.
        for (const weyl_field *field = fields; field->name; field++) {
            if ((field->kind == WEYL_FIELD_INTEGER) != (pass == 0))
                continue;
            PyObject *value = py_lookup(values, field->name);
            if (!value || (value != Py_None && !set_field(holder, field, value, target))) {
                name_the_field(field);
                return false;
            }
        }
    }
    return true;
}

bool py_fill_options(py_holder *holder, const weyl_field *fields, PyObject *values, void *target) {
    for (const weyl_field *field = fields; field->name; field++) {
        PyObject *value = field->kind <= WEYL_FIELD_REAL ? py_lookup(values, field->name) : Py_None;
        if (!value)
            return false;
        if (value == Py_None || is_auto(field, value))
            continue;
        const bool word = field->domain == WEYL_DOMAIN_OR_AUTO && PyUnicode_Check(value);
        const double number = word ? NAN : PyFloat_AsDouble(value);
        char wanted[WEYL_PHRASE_BYTES];
        if (PyErr_Occurred()) {
            name_the_field(field);
            return false;
        }
        // The library judges probabilities, and 0, which often means "none".
        const bool left_to_library = number == 0 || field->domain == WEYL_DOMAIN_PROBABILITY;
        if (!left_to_library && !weyl_option_accepts(field, number, wanted)) {
            PyErr_Format(PyExc_ValueError, "%s is %R; it must be %s", field->name, value, wanted);
            return false;
        }
    }
    return py_fill(holder, fields, values, target);
}
