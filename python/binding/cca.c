// Canonical correlation analysis, and the scores of new rows.
#include "binding.h"

#include "correlate/shared.h"
#include "report/correlate.h"
#include "workers.h"

PY_KIND(kind, cca);

static const weyl_field option_fields[] = {
    {WEYL_FIELD(weyl_cca_options, components, INTEGER)},
    {WEYL_FIELD(weyl_cca_options, ridge, REAL)},
    {WEYL_FIELD(weyl_cca_options, permutations, INTEGER)},
    {WEYL_FIELD(weyl_cca_options, folds, INTEGER)},
    {WEYL_FIELD(weyl_cca_options, bootstrap, INTEGER)},
    {WEYL_FIELD(weyl_cca_options, center, BOOL)},
    {WEYL_FIELD(weyl_cca_options, confounds, MATRIX)},
    {0},
};

// cca(x, y, options, (row_names, x_names, y_names, confound_names), run) -> record
static PyObject *cca(PY_UNUSED PyObject *module, PyObject *arguments) {
    PyObject *given[3];
    PyObject *names[4];
    py_call call;
    PY_HOLDER(holder);
    weyl_matrix x;
    weyl_matrix y;
    weyl_cca_options options = weyl_cca_defaults();
    if (!PyArg_ParseTuple(arguments, "OOO(OOOO)O&", &given[0], &given[1], &given[2], &names[0],
                          &names[1], &names[2], &names[3], py_call_from, &call) ||
        !py_matrix(&holder, given[0], PY_READ, &x) || !py_matrix(&holder, given[1], PY_READ, &y) ||
        !py_fill(&holder, option_fields, given[2], &options) ||
        !py_names(&holder, names[0], x.rows, &options.row_names) ||
        !py_names(&holder, names[1], x.cols, &options.x_names) ||
        !py_names(&holder, names[2], y.cols, &options.y_names) ||
        !py_names(&holder, names[3], options.confounds.cols, &options.confound_names))
        return NULL;
    options.run = call.run;
    return PY_COMPUTE(call, &kind, weyl_cca(&x, &y, &options, call.result, &call.error));
}

// cca_shared(workers, (an array with no rows for each of x, y, confounds), options, run) -> record
static PyObject *cca_shared(PY_UNUSED PyObject *module, PyObject *arguments) {
    PyObject *given[2];
    PyObject *tables[3];
    py_call call;
    PY_HOLDER(holder);
    py_workers all;
    weyl_matrix shapes[3];
    weyl_cca_options options = weyl_cca_defaults();
    if (!PyArg_ParseTuple(arguments, "O(OOO)OO&", &given[0], &tables[0], &tables[1], &tables[2],
                          &given[1], py_call_from, &call) ||
        !py_workers_from(given[0], &call, &all) ||
        !py_fill(&holder, option_fields, given[1], &options))
        return NULL;
    for (int i = 0; i < 3; i++) {
        if (!py_matrix(&holder, tables[i], PY_READ, shapes + i))
            return NULL;
        shapes[i] = weyl_row_major(NULL, shapes[i].type, all.source.rows, shapes[i].cols);
    }
    options.run = call.run;
    return PY_COMPUTE(call, &kind,
                      weyl_cca_distributed(&all.source, &all.workers, shapes, &options, call.result,
                                           &call.error));
}

// cca_scores(record, side, rows, confounds or None, out, run)
static PyObject *cca_scores(PY_UNUSED PyObject *module, PyObject *arguments) {
    PyObject *given[4];
    int side = 0;
    py_call call;
    PY_HOLDER(holder);
    weyl_matrix rows;
    weyl_matrix confounds;
    weyl_matrix out;
    if (!PyArg_ParseTuple(arguments, "OiOOOO&", &given[0], &side, &given[1], &given[2], &given[3],
                          py_call_from, &call) ||
        !py_matrix(&holder, given[1], PY_READ, &rows) ||
        (given[2] != Py_None && !py_matrix(&holder, given[2], PY_READ, &confounds)) ||
        !py_matrix(&holder, given[3], PY_WRITE, &out))
        return NULL;
    const weyl_cca_result *model = py_record_data(given[0], &kind);
    if (!model)
        return NULL;
    return PY_PERFORM(call, weyl_cca_scores(model, (weyl_side)side, &rows,
                                            given[2] == Py_None ? NULL : &confounds, &out,
                                            &call.run, &call.error));
}

static PyMethodDef functions[] = {
    PY_FUNCTION(cca), PY_FUNCTION(cca_shared), PY_FUNCTION(cca_scores), {0}};
PY_BINDINGS(functions, &kind)
