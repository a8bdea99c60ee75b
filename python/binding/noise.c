// What noise does: in a given spectrum, in a planned experiment, and in simulation.
#include "binding.h"
#include "report/theory.h"

PY_KIND(spectrum_kind, spectrum);
static const py_kind bounds_kind = {&weyl_bounds_record, sizeof(weyl_bounds_result), NULL};
static const py_kind simulate_kind = {&weyl_simulate_record, sizeof(weyl_simulate_result), NULL};

// spectrum(y, run) -> record
static PyObject *spectrum(PY_UNUSED PyObject *module, PyObject *arguments) {
    PyObject *array = NULL;
    py_call call;
    PY_HOLDER(holder);
    weyl_matrix y;
    if (!PyArg_ParseTuple(arguments, "OO&", &array, py_call_from, &call) ||
        !py_matrix(&holder, array, PY_READ, &y))
        return NULL;
    return PY_COMPUTE(call, &spectrum_kind,
                      weyl_spectrum_of(&y, &call.run, call.result, &call.error));
}

/// Reads (options, run).
static bool read_options(PyObject *arguments, const weyl_field *fields, void *options,
                         py_call *call) {
    PY_HOLDER(holder);
    PyObject *values = NULL;
    return PyArg_ParseTuple(arguments, "OO&", &values, py_call_from, call) &&
           py_fill(&holder, fields, values, options);
}

// bounds(options, run) -> record
static PyObject *bounds(PY_UNUSED PyObject *module, PyObject *arguments) {
    static const weyl_field fields[] = {
        {WEYL_FIELD(weyl_bounds_options, rows, INTEGER)},
        {WEYL_FIELD(weyl_bounds_options, cols, INTEGER)},
        {WEYL_FIELD(weyl_bounds_options, sigma, REAL)},
        {WEYL_FIELD(weyl_bounds_options, rank, INTEGER)},
        {WEYL_FIELD(weyl_bounds_options, delta, REAL)},
        {0},
    };
    weyl_bounds_options options = weyl_bounds_defaults();
    py_call call;
    if (!read_options(arguments, fields, &options, &call))
        return NULL;
    return PY_COMPUTE(call, &bounds_kind, weyl_bounds(&options, call.result, &call.error));
}

// simulate(options, run) -> record
static PyObject *simulate(PY_UNUSED PyObject *module, PyObject *arguments) {
    static const weyl_field fields[] = {
        {WEYL_FIELD(weyl_simulate_options, claim, NAME), .names = weyl_claim_names},
        {WEYL_FIELD(weyl_simulate_options, dist, NAME), .names = weyl_dist_names},
        {WEYL_FIELD(weyl_simulate_options, rows, INTEGER)},
        {WEYL_FIELD(weyl_simulate_options, cols, INTEGER)},
        {WEYL_FIELD(weyl_simulate_options, rank, INTEGER)},
        {WEYL_FIELD(weyl_simulate_options, trials, INTEGER)},
        {WEYL_FIELD(weyl_simulate_options, delta, REAL)},
        {0},
    };
    weyl_simulate_options options = weyl_simulate_defaults();
    py_call call;
    if (!read_options(arguments, fields, &options, &call))
        return NULL;
    options.run = call.run;
    return PY_COMPUTE(call, &simulate_kind, weyl_simulate(&options, call.result, &call.error));
}

static PyMethodDef spectrum_functions[] = {PY_FUNCTION(spectrum), {0}};
static PyMethodDef bounds_functions[] = {PY_FUNCTION(bounds), {0}};
static PyMethodDef simulate_functions[] = {PY_FUNCTION(simulate), {0}};
PY_BINDINGS(spectrum_functions, &spectrum_kind)
PY_BINDINGS(bounds_functions, &bounds_kind)
PY_BINDINGS(simulate_functions, &simulate_kind)
