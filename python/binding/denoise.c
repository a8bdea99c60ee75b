// Denoising one matrix, and applying the model.
#include "denoise.h"

#include "report/denoise.h"

PY_KIND(kind, denoise);

static const weyl_field option_fields[] = {
    {WEYL_FIELD(weyl_denoise_options, rule, NAME), .names = weyl_rule_names},
    {WEYL_FIELD(weyl_denoise_options, noise, NAME), .names = weyl_noise_names},
    {WEYL_FIELD(weyl_denoise_options, solver, NAME), .names = weyl_solver_names},
    {WEYL_FIELD(weyl_denoise_options, sigma, REAL)},
    {WEYL_FIELD(weyl_denoise_options, rank, INTEGER)},
    {WEYL_FIELD(weyl_denoise_options, max_rank, INTEGER)},
    {WEYL_FIELD(weyl_denoise_options, delta, REAL)},
    {WEYL_FIELD(weyl_denoise_options, center, BOOL)},
    {WEYL_FIELD(weyl_denoise_options, row_cov, MATRIX)},
    {WEYL_FIELD(weyl_denoise_options, col_cov, MATRIX)},
    {0},
};

bool py_denoise_options(py_holder *holder, PyObject *values, const py_call *call,
                        weyl_denoise_options *options) {
    *options = weyl_denoise_defaults();
    options->run = call->run;
    return py_fill(holder, option_fields, values, options);
}

// denoise(y, options, row_names, col_names, run) -> record
static PyObject *denoise(PY_UNUSED PyObject *module, PyObject *arguments) {
    PyObject *array = NULL;
    PyObject *values = NULL;
    PyObject *row_names = NULL;
    PyObject *col_names = NULL;
    py_call call;
    PY_HOLDER(holder);
    weyl_matrix y;
    weyl_denoise_options options;
    if (!PyArg_ParseTuple(arguments, "OOOOO&", &array, &values, &row_names, &col_names,
                          py_call_from, &call) ||
        !py_matrix(&holder, array, PY_READ, &y) ||
        !py_denoise_options(&holder, values, &call, &options) ||
        !py_names(&holder, row_names, y.rows, &options.row_names) ||
        !py_names(&holder, col_names, y.cols, &options.col_names))
        return NULL;
    return PY_COMPUTE(call, &kind, weyl_denoise(&y, &options, call.result, &call.error));
}

// estimate(record, out, run)
static PyObject *estimate(PY_UNUSED PyObject *module, PyObject *arguments) {
    PyObject *array = NULL;
    py_call call;
    PY_HOLDER(holder);
    weyl_matrix out;
    const weyl_denoise_result *model = py_parse_use(arguments, &kind, &array, &call);
    if (!model || !py_matrix(&holder, array, PY_WRITE, &out))
        return NULL;
    return PY_PERFORM(call, weyl_estimate(model, 0, &out, &call.run, &call.error));
}

typedef weyl_status row_function(const weyl_denoise_result *model, const weyl_matrix *y,
                                 const weyl_matrix *out, const weyl_run *run, weyl_error *error);

// (record, y, out, run)
static PyObject *apply(row_function *function, PyObject *arguments) {
    PyObject *record = NULL;
    PyObject *source = NULL;
    PyObject *target = NULL;
    py_call call;
    if (!PyArg_ParseTuple(arguments, "OOOO&", &record, &source, &target, py_call_from, &call))
        return NULL;
    PY_HOLDER(holder);
    weyl_matrix y;
    weyl_matrix out;
    const weyl_denoise_result *model = py_record_data(record, &kind);
    if (!model || !py_matrix(&holder, source, PY_READ, &y) ||
        !py_matrix(&holder, target, PY_WRITE, &out))
        return NULL;
    return PY_PERFORM(call, function(model, &y, &out, &call.run, &call.error));
}

static PyObject *scores(PY_UNUSED PyObject *module, PyObject *arguments) {
    return apply(weyl_scores, arguments);
}

static PyObject *transform(PY_UNUSED PyObject *module, PyObject *arguments) {
    return apply(weyl_transform, arguments);
}

static PyMethodDef functions[] = {
    PY_FUNCTION(denoise), PY_FUNCTION(estimate), PY_FUNCTION(scores), PY_FUNCTION(transform), {0}};
PY_BINDINGS(functions, &kind)
