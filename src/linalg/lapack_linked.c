// The table for a linked Fortran LAPACK, which also takes the length of each string.
#include <stddef.h>

#include "linalg/lapack.h"

void dgesdd_(char *, int *, int *, double *, int *, double *, double *, int *, double *, int *,
             double *, int *, int *, int *, size_t);
void dgesvd_(char *, char *, int *, int *, double *, int *, double *, double *, int *, double *,
             int *, double *, int *, int *, size_t, size_t);
void dstedc_(char *, int *, double *, double *, double *, int *, double *, int *, int *, int *,
             int *, size_t);

static void dgesdd(char *jobz, int *m, int *n, double *a, int *lda, double *s, double *u, int *ldu,
                   double *vt, int *ldvt, double *work, int *lwork, int *iwork, int *info) {
    dgesdd_(jobz, m, n, a, lda, s, u, ldu, vt, ldvt, work, lwork, iwork, info, 1);
}

static void dgesvd(char *jobu, char *jobvt, int *m, int *n, double *a, int *lda, double *s,
                   double *u, int *ldu, double *vt, int *ldvt, double *work, int *lwork,
                   int *info) {
    dgesvd_(jobu, jobvt, m, n, a, lda, s, u, ldu, vt, ldvt, work, lwork, info, 1, 1);
}

static void dstedc(char *compz, int *n, double *d, double *e, double *z, int *ldz, double *work,
                   int *lwork, int *iwork, int *liwork, int *info) {
    dstedc_(compz, n, d, e, z, ldz, work, lwork, iwork, liwork, info, 1);
}

weyl_lapack_table weyl_lapack = {.dgesdd = dgesdd, .dgesvd = dgesvd, .dstedc = dstedc};
