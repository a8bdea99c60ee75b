// A result's page or main figure.
#include "binding.h"

#include "report/pages/page.h"
#include "sparse.h"

static const weyl_field input_fields[] = {
    {WEYL_FIELD(weyl_report_input, name, TEXT)},
    {WEYL_FIELD(weyl_report_input, matrix, MATRIX)},
    {WEYL_FIELD(weyl_report_input, count, INTEGER)},
    {WEYL_FIELD(weyl_report_input, notes, NOTES)},
    {0},
};

static bool read_names(py_holder *holder, PyObject *values, const char *key,
                       const char *const **texts) {
    PyObject *names = py_lookup(values, key);
    return names == Py_None || (names && py_names(holder, names, PySequence_Size(names), texts));
}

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
    for (int i = 0; i < WEYL_REPORT_INPUTS; i++)
        if (!py_fill(&holder, input_fields, inputs[i], &options.inputs[i]) ||
            !read_names(&holder, inputs[i], "row_names", &options.inputs[i].row_names) ||
            !read_names(&holder, inputs[i], "col_names", &options.inputs[i].col_names))
            return NULL;
    PY_SPARSE(sparse);
    PyObject *parts = py_lookup(inputs[0], "sparse");
    if (!parts || (parts != Py_None && !py_sparse(&sparse, parts)))
        return NULL;
    options.inputs[0].sparse = sparse.matrix;
    const weyl_record_type *type = NULL;
    const void *record = py_any_record(capsule, &type);
    char *text = NULL;
    const bool done =
        record && PY_RUN(call, weyl_render(type, record, &options, &text, &call.error));
    PyObject *string = done ? PyUnicode_FromString(text) : NULL;
    free(text);
    return string;
}

static PyMethodDef functions[] = {PY_FUNCTION(report), {0}};
PY_BINDINGS(functions, NULL)
