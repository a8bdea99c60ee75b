// The LAPACK routines that weyl calls. The C libraries link them (lapack_linked.c); the Python
// extension borrows SciPy's. Arguments are LAPACK's own, without Fortran's string lengths.
#pragma once

#include "base/job.h"

typedef struct {
    void (*dgesdd)(char *jobz, int *m, int *n, double *a, int *lda, double *s, double *u, int *ldu,
                   double *vt, int *ldvt, double *work, int *lwork, int *iwork, int *info);
    void (*dgesvd)(char *jobu, char *jobvt, int *m, int *n, double *a, int *lda, double *s,
                   double *u, int *ldu, double *vt, int *ldvt, double *work, int *lwork, int *info);
    void (*dstedc)(char *compz, int *n, double *d, double *e, double *z, int *ldz, double *work,
                   int *lwork, int *iwork, int *liwork, int *info);
    void (*dpotrf)(char *uplo, int *n, double *a, int *lda, int *info);
    void (*dtrtri)(char *uplo, char *diag, int *n, double *a, int *lda, int *info);
} weyl_lapack_table;

/// Applies X to the name of every routine in the table.
#define WEYL_LAPACK_ROUTINES(X) X(dgesdd) X(dgesvd) X(dstedc) X(dpotrf) X(dtrtri)

extern weyl_lapack_table weyl_lapack;

/** Stands before any call of these, after the caller's own allocations. It returns WEYL_ERR_MEMORY
 * from the caller if the BLAS lacks room, and keeps it within the job's threads until the scope
 * ends. */
#define WEYL_USE_LAPACK(job)                                                                       \
    __attribute__((cleanup(weyl_leave_blas))) int threads_before_ = 0;                             \
    if (!weyl_enter_blas((job)->run.threads, &threads_before_))                                    \
    return weyl_no_memory((job)->error)
