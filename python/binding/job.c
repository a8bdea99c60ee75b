// Running any job, and using or drawing its result, through the job's schema.
#include "binding.h"

/// Reads a tuple of at most WEYL_MOST_MATRICES arrays. None leaves its matrix empty.
static bool read_matrices(py_holder *holder, PyObject *arrays, weyl_matrix *matrices) {
    for (Py_ssize_t i = 0; i < Py_MIN(PyTuple_Size(arrays), WEYL_MOST_MATRICES); i++) {
        PyObject *array = PyTuple_GetItem(arrays, i);
        if (array != Py_None && !py_matrix(holder, array, PY_READ, matrices + i))
            return false;
    }
    return !PyErr_Occurred();
}

// compute(job, matrices, options, run[, "sparse" or "stack" or "workers", that input]) -> record
static PyObject *compute(PY_UNUSED PyObject *module, PyObject *arguments) {
    const char *job = NULL;
    const char *storage = "";
    PyObject *matrices = NULL;
    PyObject *values = NULL;
    PyObject *input = NULL;
    py_call call;
    if (!PyArg_ParseTuple(arguments, "sOO!O&|sO", &job, &matrices, &PyDict_Type, &values,
                          py_call_from, &call, &storage, &input))
        return NULL;
    PY_HOLDER(holder);
    weyl_sparse sparse;
    weyl_stack stack;
    py_workers workers;
    weyl_data data = {.sparse = strcmp(storage, "sparse") ? NULL : &sparse,
                      .stack = strcmp(storage, "stack") ? NULL : &stack,
                      .workers = strcmp(storage, "workers") ? NULL : &workers.workers,
                      .blocks = strcmp(storage, "workers") ? NULL : &workers.source};
    const weyl_schema *schema = py_schema(job);
    void *options = schema ? py_alloc(&holder, 1, schema->options_size) : NULL;
    if (options && schema->set_defaults)
        schema->set_defaults(options);
    if (!options || !read_matrices(&holder, matrices, data.matrices) ||
        (data.sparse && !py_sparse(&holder, input, &sparse)) ||
        (data.stack && !py_stack(&holder, input, PY_READ, &stack)) ||
        (data.workers && !py_workers_from(input, &call, &workers)) ||
        !py_fill_options(&holder, schema->options, values, options))
        return NULL;
    for (weyl_matrix *a = data.matrices; data.workers && a < data.matrices + WEYL_MOST_MATRICES;
         a++)
        *a = weyl_row_major(NULL, a->type, workers.source.rows, a->cols);
    if (schema->run_of)
        *schema->run_of(options) = call.run;
    void *result = NULL;
    PY_OWNED record = py_new_record(schema, &result);
    return record && PY_RUN(call, schema->compute(&data, options, result, &call.error))
               ? Py_NewRef(record)
               : NULL;
}

// apply(record, action, matrices, out, run)
static PyObject *apply(PY_UNUSED PyObject *module, PyObject *arguments) {
    PyObject *given[3];
    const char *name = NULL;
    py_call call;
    PY_HOLDER(holder);
    weyl_matrix inputs[WEYL_MOST_MATRICES] = {0};
    weyl_matrix out;
    const weyl_schema *schema = NULL;
    if (!PyArg_ParseTuple(arguments, "OsOOO&", given, &name, given + 1, given + 2, py_call_from,
                          &call) ||
        !read_matrices(&holder, given[1], inputs) || !py_matrix(&holder, given[2], PY_WRITE, &out))
        return NULL;
    const void *result = py_record_data(given[0], &schema);
    const weyl_action *action = result ? weyl_action_of(schema, name) : NULL;
    if (!action)
        return PyErr_Format(PyExc_TypeError, "this result has no %s", name);
    return PY_PERFORM(call, action->apply(result, inputs, &out, &call.run, &call.error));
}

static const weyl_field input_fields[] = {
    {WEYL_FIELD(weyl_report_input, name, TEXT)},
    {WEYL_FIELD(weyl_report_input, matrix, MATRIX)},
    {WEYL_FIELD(weyl_report_input, count, INTEGER)},
    {WEYL_FIELD(weyl_report_input, notes, NOTES)},
    {WEYL_FIELD(weyl_report_input, row_names, LABELS)},
    {WEYL_FIELD(weyl_report_input, col_names, LABELS)},
    {WEYL_FIELD(weyl_report_input, colors, LABELS)},
    {WEYL_FIELD(weyl_report_input, color_name, TEXT)},
    {WEYL_FIELD(weyl_report_input, row_map_width, INTEGER)},
    {WEYL_FIELD(weyl_report_input, col_map_width, INTEGER)},
    {0},
};

// report(record, plot, first input, second input, run) -> str
// An input is a dict of the members of weyl_report_input. Its names match the result's shape.
static PyObject *report(PY_UNUSED PyObject *module, PyObject *arguments) {
    PyObject *capsule = NULL;
    PyObject *inputs[WEYL_REPORT_INPUTS] = {0};
    int plot = 0;
    py_call call;
    if (!PyArg_ParseTuple(arguments, "OpO!O!O&", &capsule, &plot, &PyDict_Type, &inputs[0],
                          &PyDict_Type, &inputs[1], py_call_from, &call))
        return NULL;
    PY_HOLDER(holder);
    weyl_report_options options = {.plot = plot, .run = call.run};
    for (int i = 0; i < WEYL_REPORT_INPUTS; i++) {
        PyObject *parts = py_lookup(inputs[i], "sparse");
        if (!parts || !py_fill(&holder, input_fields, inputs[i], &options.inputs[i]) ||
            (parts != Py_None && !py_sparse(&holder, parts, &options.inputs[i].sparse)))
            return NULL;
    }
    const weyl_schema *schema = NULL;
    const void *record = py_record_data(capsule, &schema);
    char *text = NULL;
    const bool done =
        record && PY_RUN(call, weyl_render(schema, record, &options, &text, &call.error));
    PyObject *string = done ? PyUnicode_FromString(text) : NULL;
    free(text);
    return string;
}

PyMethodDef py_job_functions[] = {
    PY_FUNCTION(compute), PY_FUNCTION(apply), PY_FUNCTION(report), {0}};
