// Denoising a sparse matrix.
#include "sparse.h"

#include "base/sparse.h"
#include "denoise.h"

bool py_sparse(py_sparse_view *view, PyObject *parts) {
    Py_buffer *arrays = view->arrays;
    long long shape[2] = {0};
    int by_columns = 0;
    int wide = 0;
    int single = 0;
    if (!PyArg_ParseTuple(parts, "(LL)pppy*y*y*", &shape[0], &shape[1], &by_columns, &wide, &single,
                          &arrays[0], &arrays[1], &arrays[2]))
        return false;
    const weyl_sparse s = {.values = arrays[2].buf,
                           .type = single ? WEYL_FLOAT32 : WEYL_FLOAT64,
                           .rows = shape[0],
                           .cols = shape[1],
                           .offsets = arrays[0].buf,
                           .indices = arrays[1].buf,
                           .index_type = wide ? WEYL_INDEX64 : WEYL_INDEX32,
                           .by_columns = by_columns};
    const int64_t held = weyl_min(arrays[1].len / (int64_t)weyl_index_size(s.index_type),
                                  arrays[2].len / (int64_t)weyl_type_size(s.type));
    view->matrix = s;
    if (weyl_line_count(&s) >= 0 && arrays[0].len / 8 - 1 == weyl_line_count(&s) &&
        weyl_stored(&s) <= held)
        return true;
    PyErr_SetString(PyExc_ValueError,
                    "the sparse matrix is damaged: its indptr does not fit its shape or its data");
    return false;
}

void py_let_go_of_sparse(py_sparse_view *view) {
    for (int i = 0; i < 3; i++)
        PyBuffer_Release(&view->arrays[i]);
}

// denoise_sparse(parts, options, run) -> record
static PyObject *denoise_sparse(PY_UNUSED PyObject *module, PyObject *arguments) {
    PyObject *parts = NULL;
    PyObject *values = NULL;
    py_call call;
    PY_HOLDER(holder);
    PY_SPARSE(y);
    weyl_denoise_options options;
    if (!PyArg_ParseTuple(arguments, "OOO&", &parts, &values, py_call_from, &call) ||
        !py_sparse(&y, parts) || !py_denoise_options(&holder, values, &call, &options))
        return NULL;
    return PY_COMPUTE(call, py_kind_named("denoise"),
                      weyl_denoise_sparse(&y.matrix, &options, call.result, &call.error));
}

static PyMethodDef functions[] = {PY_FUNCTION(denoise_sparse), {0}};
PY_BINDINGS(functions, NULL)
