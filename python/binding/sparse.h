// From SciPy's arrays to a sparse view.
#pragma once

#include "binding.h"

typedef struct {
    weyl_sparse matrix;
    Py_buffer arrays[3];
} py_sparse_view;

void py_let_go_of_sparse(py_sparse_view *view);
#define PY_SPARSE(name) __attribute__((cleanup(py_let_go_of_sparse))) py_sparse_view name = {0}

/// `parts` is a weyl._sparse.Compressed.
bool py_sparse(py_sparse_view *view, PyObject *parts);
