// Calling the LAPACK routines of weyl/lapack.h.
#pragma once

#include "base/job.h"
#include "os/blas.h"
#include "weyl/lapack.h"

/** Stands before any call of these, after the caller's own allocations. It returns WEYL_ERR_MEMORY
 * from the caller if the BLAS lacks room, and keeps it within the job's threads until the scope
 * ends. */
#define WEYL_USE_LAPACK(job)                                                                       \
    __attribute__((cleanup(weyl_leave_blas))) weyl_blas_scope blas_ = {0};                         \
    if (!weyl_enter_blas((weyl_any_function *)weyl_lapack.dgesdd, (job)->run.threads, &blas_))     \
    return weyl_no_memory((job)->error)
