// A matrix whose blocks other processes hold, as weyl._dask.Workers describes it.
#pragma once

#include "binding.h"
#include "operator/stream/stream.h"

typedef struct {
    weyl_blocks source;
    weyl_workers workers;
    PyObject *run, *gather;
    py_call *call;
} py_workers;

/// From (rows, cols, single, blocks, bytes_per_second, copy_bytes, run, gather).
bool py_workers_from(PyObject *description, py_call *call, py_workers *self);
