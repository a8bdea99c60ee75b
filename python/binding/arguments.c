// From Python objects to C views, strings and structs.
#include "binding.h"

struct py_held_buffer {
    Py_buffer view;
    struct py_held_buffer *next;
};

void py_let_go(py_holder *holder) {
    for (; holder->buffers; holder->buffers = holder->buffers->next)
        PyBuffer_Release(&holder->buffers->view);
    weyl_release(&holder->scratch);
}

static void *take(py_holder *holder, int64_t count, size_t size) {
    void *memory = weyl_alloc_zeros(&holder->scratch, count, 1, size);
    return memory ? memory : PyErr_NoMemory();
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
    struct py_held_buffer *held = take(holder, 1, sizeof *held);
    if (!held || PyObject_GetBuffer(array, &held->view, flags) < 0)
        return NULL;
    held->next = holder->buffers;
    holder->buffers = held;
    const Py_buffer *view = &held->view;
    const char *format = view->format + strspn(view->format, PY_LITTLE_ENDIAN ? "@=<" : "@=>");
    if (view->ndim == dimensions && strlen(format) == 1 && strchr(formats, *format) &&
        view->itemsize == (*format == 'f' ? 4 : 8) && is_aligned(view))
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

static bool has_length(const char *name, int64_t length, int64_t expected) {
    if (length >= 0 && length != expected)
        PyErr_Format(PyExc_ValueError, "%s has %lld entries, not %lld", name, (long long)length,
                     (long long)expected);
    return length >= 0 && length == expected;
}

static bool copy_text(py_holder *holder, PyObject *string, const char **text) {
    PY_OWNED bytes = PyUnicode_AsEncodedString(string, "utf-8", "replace");
    char *copy = bytes ? take(holder, PyBytes_Size(bytes) + 1, 1) : NULL;
    *text = copy ? memcpy(copy, PyBytes_AsString(bytes), (size_t)PyBytes_Size(bytes)) : NULL;
    return copy != NULL;
}

bool py_names(py_holder *holder, PyObject *names, int64_t count, const char *const **texts) {
    *texts = NULL;
    if (names == Py_None)
        return true;
    if (!has_length("the list of names", PySequence_Size(names), count))
        return false;
    const char **copies = take(holder, count, sizeof *copies);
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
    *member = take(holder, length, sizeof **member);
    for (int64_t i = 0; *member && i < length; i++) {
        PY_OWNED name = PySequence_GetItem(value, i);
        if (!name || !choose(field, name, *member + i))
            return false;
    }
    return *member != NULL;
}

static bool set_numbers(py_holder *holder, const weyl_field *field, PyObject *value, int64_t length,
                        void **member) {
    const Py_buffer *view = hold(holder, value, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT, 1,
                                 field->kind == WEYL_FIELD_REALS ? "d" : "lq");
    *member = view ? view->buf : NULL;
    return view && has_length(field->name, view->shape[0], length);
}

static bool set_notes(py_holder *holder, PyObject *value, weyl_notes *notes) {
    const char *const *texts = NULL;
    const Py_ssize_t count = PySequence_Size(value);
    if (count < 0 || !py_names(holder, value, count, &texts))
        return false;
    *notes = (weyl_notes){count, (char **)texts};
    return true;
}

// NOLINTBEGIN(misc-no-recursion): as deep as the tables nest.
static bool set_record(py_holder *holder, const weyl_field *fields, PyObject *value,
                       void **member) {
    size_t last_offset = 0;
    for (const weyl_field *field = fields; field->name; field++) {
        last_offset = Py_MAX(last_offset, field->offset);
        last_offset = Py_MAX(last_offset, field->length_offset);
    }
    *member = take(holder, 1, last_offset + sizeof(weyl_matrix)); // The largest kind of member.
    return *member && py_fill(holder, fields, value, *member);
}

static bool set_field(py_holder *holder, const weyl_field *field, PyObject *value, char *target) {
    void *member = target + field->offset;
    const int64_t *length = (const void *)(target + field->length_offset);
    switch (field->kind) {
    case WEYL_FIELD_INTEGER:
        *(int64_t *)member = PyLong_AsLongLong(value);
        break;
    case WEYL_FIELD_REAL:
        *(double *)member = PyFloat_AsDouble(value);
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
        return set_notes(holder, value, member);
    case WEYL_FIELD_RECORD:
        return set_record(holder, field->record->fields, value, member);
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
// NOLINTEND(misc-no-recursion)
