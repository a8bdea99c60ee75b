// Keeping the BLAS within a job's threads, and out of what makes OpenBLAS hang or end the process.
#pragma once

#include "os/system.h"

/// What weyl_leave_blas must undo.
typedef struct {
    int openmp_threads;
    bool lowered;
} weyl_blas_scope;

/// `routine` is one of its LAPACK's. False if it lacks address space. Leave in either case.
bool weyl_enter_blas(weyl_any_function *routine, int threads, weyl_blas_scope *scope);
void weyl_leave_blas(const weyl_blas_scope *scope);
