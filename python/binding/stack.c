// The factors and estimates of a stack, which are 3-D and so are not fields.
#include "binding.h"

static const weyl_stack_result *stack_in(PyObject *record) {
    const weyl_schema *schema = NULL;
    const weyl_stack_result *result = py_record_data(record, &schema);
    if (schema == weyl_schema_of("stack"))
        return result;
    PyErr_SetString(PyExc_TypeError, "expected the result of a stack");
    return NULL;
}

// stack_estimate(record, out, run), for a record that was computed and not restored
static PyObject *stack_estimate(PY_UNUSED PyObject *module, PyObject *arguments) {
    PyObject *given[2];
    py_call call;
    PY_HOLDER(holder);
    weyl_stack out;
    if (!PyArg_ParseTuple(arguments, "OOO&", given, given + 1, py_call_from, &call) ||
        !py_stack(&holder, given[1], PY_WRITE, &out))
        return NULL;
    const weyl_stack_result *result = stack_in(given[0]);
    return result ? PY_PERFORM(call, weyl_stack_estimate(result, &out, &call.run, &call.error))
                  : NULL;
}

// stack_factors(record, observed, s, left_cosines, right_cosines, mean, u, vt)
// Each array is None, or new, in C order and of the shape in weyl_stack_arrays.
static PyObject *stack_factors(PY_UNUSED PyObject *module, PyObject *arguments) {
    enum { TABLES = 5, ARRAYS = 7 };
    const weyl_stack_result *result = stack_in(PyTuple_GetItem(arguments, 0));
    if (!result)
        return NULL;
    PY_HOLDER(holder);
    void *data[ARRAYS] = {0};
    for (int i = 0; i < ARRAYS; i++) {
        PyObject *array = PyTuple_GetItem(arguments, i + 1);
        weyl_stack view;
        if (array == Py_None)
            continue;
        if (!array || !(i < TABLES ? py_matrix(&holder, array, PY_WRITE, &view.first)
                                   : py_stack(&holder, array, PY_WRITE, &view)))
            return NULL;
        data[i] = view.first.data;
    }
    const weyl_stack_arrays out = {.observed = data[0],
                                   .s = data[1],
                                   .left_cosines = data[2],
                                   .right_cosines = data[3],
                                   .mean = data[4],
                                   .u = data[5],
                                   .vt = data[6]};
    PyThreadState *thread = PyEval_SaveThread();
    weyl_stack_factors(result, &out);
    PyEval_RestoreThread(thread);
    return py_none();
}

typedef struct {
    weyl_stack u, vt, out;
    weyl_matrix s, mean;
} stored_factors;

static weyl_status estimate_each(const stored_factors *f, py_call *call) {
    enum { POLL_ENTRIES = 1 << 22 }; // A few milliseconds of work between looks at Ctrl-C.
    const int64_t step = POLL_ENTRIES / (f->out.first.rows * f->out.first.cols + 1) + 1;
    weyl_status status = WEYL_OK;
    for (int64_t i = 0; i < f->out.count && status == WEYL_OK; i++) {
        if ((i + 1) % step == 0 && call->run.progress &&
            !call->run.progress(call, "building the estimates", (double)i / (double)f->out.count))
            return WEYL_ERR_CANCELLED;
        const weyl_matrix out = weyl_member_of(&f->out, i);
        const weyl_denoise_result model = {.rows = out.rows,
                                           .cols = out.cols,
                                           .rank = f->s.cols,
                                           .u = weyl_member_of(&f->u, i),
                                           .s = (double *)f->s.data + i * f->s.cols,
                                           .vt = weyl_member_of(&f->vt, i),
                                           .mean = (double *)f->mean.data + i * out.cols};
        status = weyl_estimate(&model, 0, &out, &call->run, &call->error);
    }
    return status;
}

// stack_product(u, s, vt, mean, out, run): the estimates of a restored stack
// The shapes agree, and s and mean are float64 in C order.
static PyObject *stack_product(PY_UNUSED PyObject *module, PyObject *arguments) {
    PyObject *arrays[5] = {0};
    py_call call;
    PY_HOLDER(holder);
    stored_factors f;
    if (!PyArg_ParseTuple(arguments, "OOOOOO&", &arrays[0], &arrays[1], &arrays[2], &arrays[3],
                          &arrays[4], py_call_from, &call) ||
        !py_stack(&holder, arrays[0], PY_READ, &f.u) ||
        !py_matrix(&holder, arrays[1], PY_READ, &f.s) ||
        !py_stack(&holder, arrays[2], PY_READ, &f.vt) ||
        !py_matrix(&holder, arrays[3], PY_READ, &f.mean) ||
        !py_stack(&holder, arrays[4], PY_WRITE, &f.out))
        return NULL;
    return PY_PERFORM(call, estimate_each(&f, &call));
}

PyMethodDef py_stack_functions[] = {
    PY_FUNCTION(stack_estimate), PY_FUNCTION(stack_factors), PY_FUNCTION(stack_product), {0}};
