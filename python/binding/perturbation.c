// Comparing two matrices.
#include "binding.h"
#include "report/theory.h"

PY_KIND(angles_kind, angles);
PY_KIND(compare_kind, compare);

static const weyl_field option_fields[] = {{WEYL_FIELD(weyl_compare_options, rank, INTEGER)}, {0}};

// (a, b, options, run) -> record
static PyObject *run_pair(const py_kind *kind, PyObject *arguments) {
    PyObject *first = NULL;
    PyObject *second = NULL;
    PyObject *values = NULL;
    py_call call;
    PY_HOLDER(holder);
    weyl_matrix a;
    weyl_matrix b;
    weyl_compare_options options = weyl_compare_defaults();
    if (!PyArg_ParseTuple(arguments, "OOOO&", &first, &second, &values, py_call_from, &call) ||
        !py_matrix(&holder, first, PY_READ, &a) || !py_matrix(&holder, second, PY_READ, &b) ||
        !py_fill(&holder, option_fields, values, &options))
        return NULL;
    options.run = call.run;
    return PY_COMPUTE(call, kind,
                      kind == &angles_kind
                          ? weyl_angles(&a, &b, &call.run, call.result, &call.error)
                          : weyl_compare(&a, &b, &options, call.result, &call.error));
}

static PyObject *angles(PY_UNUSED PyObject *module, PyObject *arguments) {
    return run_pair(&angles_kind, arguments);
}

static PyObject *compare(PY_UNUSED PyObject *module, PyObject *arguments) {
    return run_pair(&compare_kind, arguments);
}

static PyMethodDef angles_functions[] = {PY_FUNCTION(angles), {0}};
static PyMethodDef compare_functions[] = {PY_FUNCTION(compare), {0}};
PY_BINDINGS(angles_functions, &angles_kind)
PY_BINDINGS(compare_functions, &compare_kind)
