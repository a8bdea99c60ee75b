// Showing a result's memory to NumPy without a copy.
#include "binding.h"

typedef struct {
    PyObject base;
    PyObject *owner;
    Py_buffer view;
    Py_ssize_t shape[2], strides[2];
} exporter;

static PyObject *exporter_type, *as_array;

static bool has_order(const Py_buffer *view, int flags) {
    if ((flags & PyBUF_ANY_CONTIGUOUS) == PyBUF_ANY_CONTIGUOUS)
        return PyBuffer_IsContiguous(view, 'A');
    if ((flags & PyBUF_F_CONTIGUOUS) == PyBUF_F_CONTIGUOUS)
        return PyBuffer_IsContiguous(view, 'F');
    if ((flags & PyBUF_C_CONTIGUOUS) == PyBUF_C_CONTIGUOUS)
        return PyBuffer_IsContiguous(view, 'C');
    return (flags & PyBUF_STRIDES) == PyBUF_STRIDES;
}

static int get_buffer(PyObject *object, Py_buffer *view, int flags) {
    const Py_buffer *own = &((exporter *)object)->view;
    if ((flags & PyBUF_WRITABLE) || !has_order(own, flags)) {
        view->obj = NULL;
        PyErr_SetString(PyExc_BufferError, "a result's arrays are read-only and strided");
        return -1;
    }
    *view = *own;
    view->format = flags & PyBUF_FORMAT ? own->format : NULL;
    view->obj = Py_NewRef(object);
    return 0;
}

static void deallocate(PyObject *object) {
    Py_XDECREF(((exporter *)object)->owner);
    PyObject_Free(object);
    Py_DECREF(exporter_type);
}

bool py_prepare_arrays(void) {
    static PyType_Slot slots[] = {{Py_bf_getbuffer, __extension__(void *) get_buffer},
                                  {Py_tp_dealloc, __extension__(void *) deallocate},
                                  {0}};
    static PyType_Spec spec = {"weyl._core.Memory", sizeof(exporter), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    PY_OWNED numpy = PyImport_ImportModule("numpy");
    as_array = numpy ? PyObject_GetAttrString(numpy, "asarray") : NULL;
    exporter_type = as_array ? PyType_FromSpec(&spec) : NULL;
    return exporter_type != NULL;
}

PyObject *py_array(PyObject *owner, const void *data, const char *format, int dimensions,
                   const int64_t *shape, const int64_t *strides) {
    static const double nothing; // An empty array still needs an address.
    PY_OWNED object = PyType_GenericAlloc((PyTypeObject *)exporter_type, 0);
    if (!object)
        return NULL;
    exporter *self = (exporter *)object;
    const Py_ssize_t size = format[0] == 'f' ? 4 : 8;
    self->owner = Py_NewRef(owner);
    self->view = (Py_buffer){.buf = (void *)(data ? data : &nothing),
                             .len = size,
                             .itemsize = size,
                             .readonly = 1,
                             .ndim = dimensions,
                             .format = (char *)format,
                             .shape = self->shape,
                             .strides = self->strides};
    for (int axis = 0; axis < dimensions; axis++) {
        self->shape[axis] = shape[axis];
        self->strides[axis] = strides[axis] * size;
        self->view.len *= shape[axis];
    }
    // If NumPy has no memory to take a buffer, it drops the error and tries a sequence. `object`
    // would then become an array of one object, whereas a memoryview is copied or refuses.
    PY_OWNED memory = PyMemoryView_FromObject(object);
    PyObject *array = memory ? PyObject_CallFunctionObjArgs(as_array, memory, NULL) : NULL;
    return !array && PyErr_ExceptionMatches(PyExc_NotImplementedError) ? PyErr_NoMemory() : array;
}
