// What every file of bindings uses. A function that returns false or NULL has set an exception.
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <stdlib.h>
#include <string.h>

#include "base/matrix.h"
#include "report/fields.h"
#include "weyl/weyl.h"

// Arguments (arguments.c).

/// Keeps alive the buffers and strings that C structs point to.
typedef struct {
    weyl_scratch scratch;
    struct py_held_buffer *buffers;
} py_holder;

void py_let_go(py_holder *holder);
#define PY_HOLDER(name) __attribute__((cleanup(py_let_go))) py_holder name = {0}

static inline void py_drop(PyObject **object) {
    Py_XDECREF(*object);
}
/// Declares a reference that is dropped when its scope ends.
#define PY_OWNED __attribute__((cleanup(py_drop))) PyObject *

typedef enum { PY_READ = PyBUF_RECORDS_RO, PY_WRITE = PyBUF_RECORDS } py_access;

/// Views of an aligned float32 or float64 array with any strides.
bool py_matrix(py_holder *holder, PyObject *array, py_access access, weyl_matrix *matrix);
bool py_stack(py_holder *holder, PyObject *array, py_access access, weyl_stack *stack);

/// A sequence of `count` strings, or None for NULL.
bool py_names(py_holder *holder, PyObject *names, int64_t count, const char *const **texts);

/// Borrows the value of `key`, or None if it is absent. PyDict_GetItemString would hide an error.
PyObject *py_lookup(PyObject *dict, const char *key);

/** Sets the members of `target` from a dict. A member whose key is absent or None stays as it is.
 * It serves both options and the results that come back from a file or a pickle. */
bool py_fill(py_holder *holder, const weyl_field *fields, PyObject *values, void *target);

// Calling the library without the GIL (call.c).

typedef struct {
    weyl_run run;
    weyl_error error;
    PyObject *progress;
    PyThreadState *thread;
    PyObject *record; ///< In PY_COMPUTE, what is being made,
    void *result;     ///< and the struct inside it.
} py_call;

/// An "O&" converter from what weyl._run.run_options returns to a py_call.
int py_call_from(PyObject *run_options, void *call);

/// Takes the GIL back, and raises the exception that goes with `status`.
bool py_finish(py_call *call, weyl_status status);

/// Evaluates `job`, which should use `call.run` and `call.error`, without the GIL.
#define PY_RUN(call, job) ((call).thread = PyEval_SaveThread(), py_finish(&(call), (job)))

/// PY_RUN for a function that returns None.
#define PY_PERFORM(call, job) (PY_RUN(call, job) ? py_none() : NULL)

/// PY_RUN for a function that returns a record of `kind`. `job` should fill `call.result`.
#define PY_COMPUTE(call, kind, job)                                                                \
    (((call).record = py_new_record(kind, &(call).result))                                         \
         ? py_keep_if(PY_RUN(call, job), (call).record)                                            \
         : NULL)

static inline PyObject *py_keep_if(bool wanted, PyObject *object) {
    if (!wanted)
        Py_CLEAR(object);
    return object;
}

/// In the headers of 3.12 and 3.13, Py_RETURN_NONE leaves out the reference that 3.11 needs.
static inline PyObject *py_none(void) {
    return Py_NewRef(Py_None);
}

// Results (record.c).

typedef struct {
    const weyl_record_type *type;
    size_t size;
    void (*release)(void *result); ///< May be NULL.
} py_kind;

/// Defines `variable` as the kind of a weyl_NAME_result, which has a weyl_NAME_free.
#define PY_KIND(variable, name)                                                                    \
    static void release_##name(void *result) {                                                     \
        weyl_##name##_free(result);                                                                \
    }                                                                                              \
    static const py_kind variable = {&weyl_##name##_record, sizeof(weyl_##name##_result),          \
                                     release_##name}

/// A Python object that owns a zeroed result struct, whose address goes to `result`.
PyObject *py_new_record(const py_kind *kind, void **result);

/// The struct inside such an object.
const void *py_record_data(PyObject *capsule, const py_kind *kind);
/// The struct of the first of the arguments (record, out, run).
const void *py_parse_use(PyObject *arguments, const py_kind *kind, PyObject **out, py_call *call);
const void *py_any_record(PyObject *capsule, const weyl_record_type **type);

/// A read-only NumPy array over `data`, which `owner` keeps alive (buffer.c). Strides count items.
PyObject *py_array(PyObject *owner, const void *data, const char *format, int dimensions,
                   const int64_t *shape, const int64_t *strides);

// The module (module.c).

typedef struct py_bindings {
    PyMethodDef *functions;
    const py_kind *kind; ///< The result that this file makes, or NULL.
    struct py_bindings *next;
} py_bindings;

void py_register(py_bindings *bindings);
const py_kind *py_kind_named(const char *name);
bool py_prepare_arrays(void);
bool py_borrow_lapack(void);

/// Adds a file's functions, and its kind of result, to the module.
#define PY_BINDINGS(function_table, result_kind)                                                   \
    __attribute__((constructor)) static void register_##function_table(void) {                     \
        static py_bindings bindings = {function_table, result_kind, NULL};                         \
        py_register(&bindings);                                                                    \
    }

#define PY_FUNCTION(name)                                                                          \
    { #name, name, METH_VARARGS, NULL }
#define PY_UNUSED __attribute__((unused))
