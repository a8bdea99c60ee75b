// Denoising a stack of matrices.
#include "denoise.h"

#include "denoise/stack/stack.h"
#include "report/denoise.h"

PY_KIND(kind, stack);

// denoise_stack(y, options, run) -> record
static PyObject *denoise_stack(PY_UNUSED PyObject *module, PyObject *arguments) {
    PyObject *array = NULL;
    PyObject *values = NULL;
    py_call call;
    PY_HOLDER(holder);
    weyl_stack y;
    weyl_denoise_options options;
    if (!PyArg_ParseTuple(arguments, "OOO&", &array, &values, py_call_from, &call) ||
        !py_stack(&holder, array, PY_READ, &y) ||
        !py_denoise_options(&holder, values, &call, &options))
        return NULL;
    return PY_COMPUTE(call, &kind, weyl_denoise_stack(&y, &options, call.result, &call.error));
}

// stack_estimate(record, out, run), for a record that was computed and not restored
static PyObject *stack_estimate(PY_UNUSED PyObject *module, PyObject *arguments) {
    PyObject *array = NULL;
    py_call call;
    PY_HOLDER(holder);
    weyl_stack out;
    const weyl_stack_result *result = py_parse_use(arguments, &kind, &array, &call);
    if (!result || !py_stack(&holder, array, PY_WRITE, &out))
        return NULL;
    return PY_PERFORM(call, weyl_stack_estimate(result, &out, &call.run, &call.error));
}

// stack_factors(record, observed, s, left_cosines, right_cosines, mean, u, vt)
// Each array is None, or new, in C order and of the shape in weyl_stack_arrays.
static PyObject *stack_factors(PY_UNUSED PyObject *module, PyObject *arguments) {
    enum { TABLES = 5, ARRAYS = 7 };
    const weyl_stack_result *result = py_record_data(PyTuple_GetItem(arguments, 0), &kind);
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
    weyl_job job;
    WEYL_TRY(weyl_start(&job, &call->run, &call->error));
    job.stage = "building the estimates";
    for (int64_t i = 0; i < f->out.count; i++) {
        WEYL_TRY(weyl_poll(&job, (double)i / (double)f->out.count));
        const weyl_matrix out = weyl_member_of(&f->out, i);
        const weyl_denoise_result model = {.rows = out.rows,
                                           .cols = out.cols,
                                           .rank = f->s.cols,
                                           .u = weyl_member_of(&f->u, i),
                                           .s = weyl_address(&f->s, i, 0),
                                           .vt = weyl_member_of(&f->vt, i),
                                           .mean = weyl_address(&f->mean, i, 0)};
        WEYL_TRY(weyl_estimate(&model, 0, &out, &call->run, &call->error));
    }
    return WEYL_OK;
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

static PyMethodDef functions[] = {PY_FUNCTION(denoise_stack),
                                  PY_FUNCTION(stack_estimate),
                                  PY_FUNCTION(stack_factors),
                                  PY_FUNCTION(stack_product),
                                  {0}};
PY_BINDINGS(functions, &kind)
