// Result structs inside capsules, read and rebuilt through their tables of fields.
#include "binding.h"

#include <math.h>

static const char CAPSULE[] = "weyl.record";

typedef struct {
    const weyl_record_type *type;
    void *data;
    void (*release)(void *data);
    PyObject *parent; ///< Owns the data of a nested record.
    py_holder holder; ///< Owns the data of a restored one.
    max_align_t storage[];
} record;

static void destroy(PyObject *capsule) {
    record *self = PyCapsule_GetPointer(capsule, CAPSULE);
    if (self->release)
        self->release(self->data);
    py_let_go(&self->holder);
    Py_XDECREF(self->parent);
    PyMem_Free(self);
}

static PyObject *new_capsule(const weyl_record_type *type, size_t size, record **self) {
    *self = PyMem_Calloc(1, sizeof(record) + size);
    if (!*self) {
        PyErr_NoMemory();
        return NULL;
    }
    (*self)->type = type;
    (*self)->data = (*self)->storage;
    PyObject *capsule = PyCapsule_New(*self, CAPSULE, destroy);
    if (!capsule)
        PyMem_Free(*self);
    return capsule;
}

PyObject *py_new_record(const py_kind *kind, void **result) {
    record *self = NULL;
    PyObject *capsule = new_capsule(kind->type, kind->size, &self);
    if (capsule) {
        self->release = kind->release;
        *result = self->data;
    }
    return capsule;
}

const void *py_record_data(PyObject *capsule, const py_kind *kind) {
    const record *self = PyCapsule_GetPointer(capsule, CAPSULE);
    if (self && self->type != kind->type)
        return PyErr_Format(PyExc_TypeError, "expected a result of %s", kind->type->name);
    return self ? self->data : NULL;
}

const void *py_parse_use(PyObject *arguments, const py_kind *kind, PyObject **out, py_call *call) {
    PyObject *capsule = NULL;
    return PyArg_ParseTuple(arguments, "OOO&", &capsule, out, py_call_from, call)
               ? py_record_data(capsule, kind)
               : NULL;
}

const void *py_any_record(PyObject *capsule, const weyl_record_type **type) {
    const record *self = PyCapsule_GetPointer(capsule, CAPSULE);
    *type = self ? self->type : NULL;
    return self ? self->data : NULL;
}

// A message may have been cut in the middle of a character.
static PyObject *new_string(const char *text) {
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
}

static PyObject *new_strings(const char *const *texts, const int *codes, int64_t count) {
    PY_OWNED list = PyList_New(count);
    for (int64_t i = 0; list && i < count; i++) {
        PyObject *string = new_string(texts[codes ? codes[i] : i]);
        if (!string || PyList_SetItem(list, i, string) < 0)
            return NULL;
    }
    return Py_XNewRef(list);
}

static PyObject *new_nested(PyObject *parent, const weyl_record_type *type, const void *data) {
    record *self = NULL;
    PyObject *capsule = new_capsule(type, 0, &self);
    if (capsule) {
        self->data = (void *)data;
        self->parent = Py_NewRef(parent);
    }
    return capsule;
}

static PyObject *new_value(PyObject *capsule, const weyl_field *field, weyl_value value) {
    const int64_t one = 1;
    const weyl_matrix *a = value.matrix;
    switch (field->kind) {
    case WEYL_FIELD_INTEGER:
        return PyLong_FromLongLong(value.integer);
    case WEYL_FIELD_REAL:
        return PyFloat_FromDouble(value.real);
    case WEYL_FIELD_BOOL:
        return PyBool_FromLong(value.boolean);
    case WEYL_FIELD_NAME:
    case WEYL_FIELD_TEXT:
        return new_string(value.text);
    case WEYL_FIELD_INTEGERS:
        return py_array(capsule, value.integers, sizeof(long) == 8 ? "l" : "q", 1, &value.length,
                        &one);
    case WEYL_FIELD_REALS:
        return py_array(capsule, value.reals, "d", 1, &value.length, &one);
    case WEYL_FIELD_NAMES:
        return new_strings(field->names(), value.codes, value.length);
    case WEYL_FIELD_MATRIX:
        return py_array(capsule, a->data, a->type == WEYL_FLOAT32 ? "f" : "d", 2,
                        (int64_t[]){a->rows, a->cols}, (int64_t[]){a->row_stride, a->col_stride});
    case WEYL_FIELD_NOTES:
        return new_strings((const char *const *)value.notes, NULL, value.length);
    case WEYL_FIELD_RECORD:
        return new_nested(capsule, field->record, value.record);
    }
    return py_none();
}

static const record *only_record(PyObject *arguments) {
    PyObject *capsule = NULL;
    return PyArg_ParseTuple(arguments, "O", &capsule) ? PyCapsule_GetPointer(capsule, CAPSULE)
                                                      : NULL;
}

// field(record, name) -> (value, the nested record's kind or "names" or None)
static PyObject *field(PY_UNUSED PyObject *module, PyObject *arguments) {
    PyObject *capsule = NULL;
    const char *name = NULL;
    if (!PyArg_ParseTuple(arguments, "Os", &capsule, &name))
        return NULL;
    const record *self = PyCapsule_GetPointer(capsule, CAPSULE);
    if (!self)
        return NULL;
    for (const weyl_field *entry = self->type->fields; entry->name; entry++) {
        if (strcmp(entry->name, name) != 0)
            continue;
        const weyl_value value = weyl_read_field(entry, self->data);
        if (value.null)
            return Py_BuildValue("zz", NULL, NULL);
        const char *names = entry->kind == WEYL_FIELD_NAMES ? "names" : NULL;
        return Py_BuildValue("Nz", new_value(capsule, entry, value),
                             entry->record ? entry->record->name : names);
    }
    return PyErr_Format(PyExc_AttributeError, "a result of %s has no '%s'", self->type->name, name);
}

// fields(record) -> {name: whether it is bulky}
static PyObject *fields(PY_UNUSED PyObject *module, PyObject *arguments) {
    const record *self = only_record(arguments);
    PY_OWNED listing = self ? PyDict_New() : NULL;
    if (!listing)
        return NULL;
    for (const weyl_field *entry = self->type->fields; entry->name; entry++)
        if (PyDict_SetItemString(listing, entry->name, entry->bulky ? Py_True : Py_False) < 0)
            return NULL;
    return Py_NewRef(listing);
}

// summary(record) -> str
static PyObject *summary(PY_UNUSED PyObject *module, PyObject *arguments) {
    const record *self = only_record(arguments);
    if (!self)
        return NULL;
    if (!self->type->summarise)
        return PyErr_Format(PyExc_TypeError, "%s has no summary of its own", self->type->name);
    char *text = weyl_summary_text(self->type, self->data);
    PyObject *string = text ? new_string(text) : PyErr_NoMemory();
    free(text);
    return string;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the tables nest.
static bool null_absent_numbers(const weyl_field *entry, PyObject *values, char *data) {
    for (; entry->name; entry++) {
        PyObject *value = py_lookup(values, entry->name);
        void *member = data + entry->offset;
        if (!value)
            return false;
        if (entry->kind == WEYL_FIELD_REAL && value == Py_None)
            *(double *)member = NAN;
        if (entry->kind == WEYL_FIELD_INTEGER && value == Py_None)
            *(int64_t *)member = -1;
        if (entry->kind == WEYL_FIELD_RECORD && *(void **)member &&
            !null_absent_numbers(entry->record->fields, value, *(void **)member))
            return false;
    }
    return true;
}

// restore(kind, {name: value}) -> record
static PyObject *restore(PY_UNUSED PyObject *module, PyObject *arguments) {
    const char *name = NULL;
    PyObject *values = NULL;
    if (!PyArg_ParseTuple(arguments, "sO", &name, &values))
        return NULL;
    const py_kind *kind = py_kind_named(name);
    record *self = NULL;
    PY_OWNED capsule = kind ? new_capsule(kind->type, kind->size, &self) : NULL;
    if (!capsule || !py_fill(&self->holder, kind->type->fields, values, self->data) ||
        !null_absent_numbers(kind->type->fields, values, self->data))
        return NULL;
    return Py_NewRef(capsule);
}

static PyMethodDef functions[] = {
    PY_FUNCTION(field), PY_FUNCTION(fields), PY_FUNCTION(summary), PY_FUNCTION(restore), {0}};
PY_BINDINGS(functions, NULL)
