// Whitening, and applying the model.
#include "binding.h"

#include "correlate/shared.h"
#include "report/correlate.h"
#include "workers.h"

PY_KIND(kind, whiten);

static const weyl_field option_fields[] = {
    {WEYL_FIELD(weyl_whiten_options, method, NAME), .names = weyl_method_names},
    {WEYL_FIELD(weyl_whiten_options, divisor, NAME), .names = weyl_divisor_names},
    {WEYL_FIELD(weyl_whiten_options, ridge, REAL)},
    {WEYL_FIELD(weyl_whiten_options, center, BOOL)},
    {0},
};

// whiten(x, options, row_names, col_names, run) -> record
static PyObject *whiten(PY_UNUSED PyObject *module, PyObject *arguments) {
    PyObject *given[4];
    py_call call;
    PY_HOLDER(holder);
    weyl_matrix x;
    weyl_whiten_options options = weyl_whiten_defaults();
    if (!PyArg_ParseTuple(arguments, "OOOOO&", &given[0], &given[1], &given[2], &given[3],
                          py_call_from, &call) ||
        !py_matrix(&holder, given[0], PY_READ, &x) ||
        !py_fill(&holder, option_fields, given[1], &options) ||
        !py_names(&holder, given[2], x.rows, &options.row_names) ||
        !py_names(&holder, given[3], x.cols, &options.col_names))
        return NULL;
    options.run = call.run;
    return PY_COMPUTE(call, &kind, weyl_whiten(&x, &options, call.result, &call.error));
}

// whiten_shared(workers, options, run) -> record
static PyObject *whiten_shared(PY_UNUSED PyObject *module, PyObject *arguments) {
    PyObject *given[2];
    py_call call;
    PY_HOLDER(holder);
    py_workers x;
    weyl_whiten_options options = weyl_whiten_defaults();
    if (!PyArg_ParseTuple(arguments, "OOO&", &given[0], &given[1], py_call_from, &call) ||
        !py_workers_from(given[0], &call, &x) ||
        !py_fill(&holder, option_fields, given[1], &options))
        return NULL;
    options.run = call.run;
    return PY_COMPUTE(
        call, &kind,
        weyl_whiten_distributed(&x.source, &x.workers, &options, call.result, &call.error));
}

// whiten_rows(record, inverse, rows, out, run)
static PyObject *whiten_rows(PY_UNUSED PyObject *module, PyObject *arguments) {
    PyObject *given[3];
    int inverse = 0;
    py_call call;
    PY_HOLDER(holder);
    weyl_matrix rows;
    weyl_matrix out;
    if (!PyArg_ParseTuple(arguments, "OpOOO&", &given[0], &inverse, &given[1], &given[2],
                          py_call_from, &call) ||
        !py_matrix(&holder, given[1], PY_READ, &rows) ||
        !py_matrix(&holder, given[2], PY_WRITE, &out))
        return NULL;
    const weyl_whiten_result *model = py_record_data(given[0], &kind);
    if (!model)
        return NULL;
    return PY_PERFORM(call, (inverse ? weyl_whiten_inverse : weyl_whiten_transform)(
                                model, &rows, &out, &call.run, &call.error));
}

static PyMethodDef functions[] = {
    PY_FUNCTION(whiten), PY_FUNCTION(whiten_shared), PY_FUNCTION(whiten_rows), {0}};
PY_BINDINGS(functions, &kind)
