// Result structs inside capsules, read and rebuilt through their tables of fields.
#include "binding.h"

static const char CAPSULE[] = "weyl.record";

typedef struct {
    const weyl_schema *type;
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
    py_release(&self->holder);
    Py_XDECREF(self->parent);
    PyMem_Free(self);
}

static PyObject *new_capsule(const weyl_schema *type, size_t size, record **self) {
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

const weyl_schema *py_schema(const char *job) {
    const weyl_schema *schema = weyl_schema_of(job);
    if (!schema)
        PyErr_Format(PyExc_ValueError, "there is no result of kind '%s'", job);
    return schema;
}

PyObject *py_new_record(const weyl_schema *schema, void **result) {
    record *self = NULL;
    PyObject *capsule = new_capsule(schema, schema->result_size, &self);
    if (capsule) {
        self->release = schema->release;
        *result = self->data;
    }
    return capsule;
}

const void *py_record_data(PyObject *capsule, const weyl_schema **schema) {
    const record *self = PyCapsule_GetPointer(capsule, CAPSULE);
    *schema = self ? self->type : NULL;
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

static PyObject *new_nested(PyObject *parent, const weyl_schema *type, const void *data) {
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
    const char *int64 = sizeof(long) == 8 ? "l" : "q";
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
        return py_array(capsule, value.integers, int64, 1, &value.length, &one);
    case WEYL_FIELD_ENTRIES:
        return py_array(capsule, value.integers, int64, 2, (int64_t[]){value.length, 2},
                        (int64_t[]){2, 1});
    case WEYL_FIELD_REALS:
        return py_array(capsule, value.reals, "d", 1, &value.length, &one);
    case WEYL_FIELD_NAMES:
        return new_strings(field->names(), value.codes, value.length);
    case WEYL_FIELD_MATRIX:
        return py_array(capsule, a->data, a->type == WEYL_FLOAT32 ? "f" : "d", 2,
                        (int64_t[]){a->rows, a->cols}, (int64_t[]){a->row_stride, a->col_stride});
    case WEYL_FIELD_LABELS:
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

// restore(kind, {name: value}, whether to check it) -> record
static PyObject *restore(PY_UNUSED PyObject *module, PyObject *arguments) {
    const char *name = NULL;
    PyObject *values = NULL;
    int check = 0;
    if (!PyArg_ParseTuple(arguments, "sOp", &name, &values, &check))
        return NULL;
    const weyl_schema *schema = py_schema(name);
    record *self = NULL;
    PY_OWNED capsule = schema ? new_capsule(schema, schema->result_size, &self) : NULL;
    if (!capsule)
        return NULL;
    weyl_error error;
    weyl_nullify(schema, self->data);
    if (!py_fill(&self->holder, schema->fields, values, self->data))
        return NULL;
    if (check && weyl_check_result(schema, self->data, &error) != WEYL_OK)
        return PyErr_Format(PyExc_ValueError, "%s", error.message);
    return Py_NewRef(capsule);
}

// update(record, {name: value}), for values of the right shapes
static PyObject *update(PY_UNUSED PyObject *module, PyObject *arguments) {
    PyObject *capsule = NULL;
    PyObject *values = NULL;
    record *self = PyArg_ParseTuple(arguments, "OO", &capsule, &values)
                       ? PyCapsule_GetPointer(capsule, CAPSULE)
                       : NULL;
    return self && py_fill(&self->holder, self->type->fields, values, self->data) ? py_none()
                                                                                  : NULL;
}

// labels(record) -> {name of a list of labels: its length}
static PyObject *labels(PY_UNUSED PyObject *module, PyObject *arguments) {
    const record *self = only_record(arguments);
    PY_OWNED listing = self ? PyDict_New() : NULL;
    for (const weyl_field *entry = listing ? self->type->labels : NULL; entry && entry->name;
         entry++) {
        const int64_t *length = (const void *)((char *)self->data + entry->length_offset);
        PY_OWNED count = PyLong_FromLongLong(*length);
        if (!count || PyDict_SetItemString(listing, entry->name, count) < 0)
            return NULL;
    }
    return Py_XNewRef(listing);
}

PyMethodDef py_record_functions[] = {PY_FUNCTION(field),
                                     PY_FUNCTION(fields),
                                     PY_FUNCTION(summary),
                                     PY_FUNCTION(restore),
                                     PY_FUNCTION(update),
                                     PY_FUNCTION(labels),
                                     {0}};
