// Calling the library without the GIL: threads, progress, Ctrl-C and errors.
#include "binding.h"

#include <math.h>

// An exception raised here cancels the job, and is still pending when the job returns.
static bool on_progress(void *context, const char *stage, double fraction) {
    py_call *call = context;
    PyEval_RestoreThread(call->thread);
    if (!PyErr_Occurred() && PyErr_CheckSignals() == 0 && call->progress != Py_None)
        Py_XDECREF(isnan(fraction) ? PyObject_CallFunction(call->progress, "sO", stage, Py_None)
                                   : PyObject_CallFunction(call->progress, "sd", stage, fraction));
    const bool proceed = !PyErr_Occurred();
    call->thread = PyEval_SaveThread();
    return proceed;
}

int py_call_from(PyObject *run_options, void *call) {
    py_call *self = call;
    unsigned long long seed = 0;
    int takes_signals = 0;
    const char *device = NULL;
    self->run = (weyl_run){.context = self};
    self->error.message[0] = '\0';
    if (!PyArg_ParseTuple(run_options, "iKOzp", &self->run.threads, &seed, &self->progress, &device,
                          &takes_signals))
        return 0;
    if (device && weyl_find_device(device, &self->run.device, &self->error) != WEYL_OK) {
        PyErr_Format(PyExc_ValueError, "%s", self->error.message);
        return 0;
    }
    self->run.seed = seed;
    if (takes_signals || self->progress != Py_None) // Otherwise never wait for the GIL.
        self->run.progress = on_progress;
    return 1;
}

static PyObject *exception_for(weyl_status status) {
    switch (status) {
    case WEYL_ERR_ARGUMENT:
    case WEYL_ERR_DATA:
        return PyExc_ValueError;
    case WEYL_ERR_MEMORY:
        return PyExc_MemoryError;
    case WEYL_ERR_FILE:
        return PyExc_OSError;
    default:
        return PyExc_RuntimeError;
    }
}

bool py_finish(py_call *call, weyl_status status) {
    PyEval_RestoreThread(call->thread);
    if (status != WEYL_OK && !PyErr_Occurred())
        PyErr_Format(exception_for(status), "%s", call->error.message);
    return !PyErr_Occurred();
}
