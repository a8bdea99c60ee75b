// What every file of bindings uses. A function that returns false or NULL has set an exception.
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <stdlib.h>
#include <string.h>

#include "weyl/weyl.h"

// Arguments (arguments.c).

/// Keeps alive the buffers and strings that C structs point to.
typedef struct {
    struct py_held *first;
} py_holder;

void py_release(py_holder *holder);
#define PY_HOLDER(name) __attribute__((cleanup(py_release))) py_holder name = {0}

static inline void py_drop(PyObject **object) {
    Py_XDECREF(*object);
}
/// Declares a reference that is dropped when its scope ends.
#define PY_OWNED __attribute__((cleanup(py_drop))) PyObject *

typedef enum { PY_READ = PyBUF_RECORDS_RO, PY_WRITE = PyBUF_RECORDS } py_access;

/// Views of an aligned float32 or float64 array with any strides.
bool py_matrix(py_holder *holder, PyObject *array, py_access access, weyl_matrix *matrix);
bool py_stack(py_holder *holder, PyObject *array, py_access access, weyl_stack *stack);

/// `parts` is a weyl._sparse.Compressed.
bool py_sparse(py_holder *holder, PyObject *parts, weyl_sparse *sparse);

/// Zeroed memory that lasts as long as `holder`.
void *py_alloc(py_holder *holder, int64_t count, size_t size);

/// Borrows the value of `key`, or None if it is absent. PyDict_GetItemString would hide an error.
PyObject *py_lookup(PyObject *dict, const char *key);

/// Sets members of `target` from a dict. A member whose key is absent or None stays as it is.
bool py_fill(py_holder *holder, const weyl_field *fields, PyObject *values, void *target);

/// py_fill for a job's options, which refuses a number that its row of the table does not accept.
bool py_fill_options(py_holder *holder, const weyl_field *fields, PyObject *values, void *target);

// Calling the library without the GIL (call.c).

typedef struct {
    weyl_run run;
    weyl_error error;
    PyObject *progress;
    PyThreadState *thread;
} py_call;

/// An "O&" converter from what weyl._run.run_options returns to a py_call.
int py_call_from(PyObject *run_options, void *call);

/// Takes the GIL back, and raises the exception that goes with `status`.
bool py_finish(py_call *call, weyl_status status);

/// Evaluates `job`, which should use `call.run` and `call.error`, without the GIL.
#define PY_RUN(call, job) ((call).thread = PyEval_SaveThread(), py_finish(&(call), (job)))

/// PY_RUN for a function that returns None.
#define PY_PERFORM(call, job) (PY_RUN(call, job) ? py_none() : NULL)

/// In the headers of 3.12 and 3.13, Py_RETURN_NONE leaves out the reference that 3.11 needs.
static inline PyObject *py_none(void) {
    return Py_NewRef(Py_None);
}

// Results (record.c).

/// weyl_schema_of, with an exception for an unknown job.
const weyl_schema *py_schema(const char *job);

/// A Python object that owns a zeroed result struct, whose address goes to `result`.
PyObject *py_new_record(const weyl_schema *schema, void **result);

/// The struct inside such an object, and its schema.
const void *py_record_data(PyObject *capsule, const weyl_schema **schema);

/// A read-only NumPy array over `data`, which `owner` keeps alive (buffer.c). Strides count items.
PyObject *py_array(PyObject *owner, const void *data, const char *format, int dimensions,
                   const int64_t *shape, const int64_t *strides);

// A matrix whose blocks other processes hold (workers.c).

typedef struct {
    weyl_blocks source;
    weyl_workers workers;
    PyObject *run, *gather;
    py_call *call;
} py_workers;

/// From what weyl._dask.Workers.described returns.
bool py_workers_from(PyObject *description, py_call *call, py_workers *self);

// The module (module.c).

extern PyMethodDef py_job_functions[], py_record_functions[], py_stack_functions[],
    py_worker_functions[];
bool py_prepare_arrays(void);
bool py_borrow_lapack(void);

#define PY_FUNCTION(name)                                                                          \
    { #name, name, METH_VARARGS, NULL }
#define PY_UNUSED __attribute__((unused))
