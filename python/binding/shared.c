// Denoising a matrix whose blocks other processes hold.
#include "denoise.h"
#include "denoise/denoise.h"
#include "linalg/product.h"
#include "workers.h"

// denoise_shared(workers, options, run) -> record
static PyObject *denoise_shared(PY_UNUSED PyObject *module, PyObject *arguments) {
    PyObject *given[2];
    py_call call;
    PY_HOLDER(holder);
    py_workers y;
    weyl_denoise_options options;
    if (!PyArg_ParseTuple(arguments, "OOO&", &given[0], &given[1], py_call_from, &call) ||
        !py_workers_from(given[0], &call, &y) ||
        !py_denoise_options(&holder, given[1], &call, &options))
        return NULL;
    return PY_COMPUTE(
        call, py_kind_named("denoise"),
        weyl_denoise_distributed(&y.source, &y.workers, &options, call.result, &call.error));
}

static weyl_status replace_u(py_call *call, weyl_denoise_result *result, weyl_matrix u) {
    weyl_job job;
    weyl_matrix copy;
    weyl_scratch keep = {result->memory};
    WEYL_TRY(weyl_start(&job, &call->run, &call->error));
    WEYL_TRY(weyl_alloc_matrix(&keep, u.type, u.rows, u.cols, &copy, job.error));
    weyl_copy(&job, copy, u);
    result->memory = weyl_keep(&keep);
    result->u = copy;
    return WEYL_OK;
}

// settle_u(record of denoise_shared, u, run)
static PyObject *settle_u(PY_UNUSED PyObject *module, PyObject *arguments) {
    PyObject *given[2];
    py_call call;
    PY_HOLDER(holder);
    weyl_matrix u;
    if (!PyArg_ParseTuple(arguments, "OOO&", &given[0], &given[1], py_call_from, &call) ||
        !py_matrix(&holder, given[1], PY_READ, &u))
        return NULL;
    void *result = (void *)py_record_data(given[0], py_kind_named("denoise"));
    // With the GIL held, as other threads may be reading the record's fields.
    const weyl_status status = result ? replace_u(&call, result, u) : WEYL_OK;
    return result ? PY_PERFORM(call, status) : NULL;
}

static PyMethodDef functions[] = {PY_FUNCTION(denoise_shared), PY_FUNCTION(settle_u), {0}};
PY_BINDINGS(functions, NULL)
