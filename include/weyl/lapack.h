/** The LAPACK routines that weyl calls, for a binding that compiles weyl's sources and defines
 * `weyl_lapack` from its host's LAPACK. The C libraries define it themselves, and do not export it.
 * Arguments are LAPACK's own, without Fortran's string lengths. */
#ifndef WEYL_LAPACK_H
#define WEYL_LAPACK_H

typedef struct {
    void (*dgesdd)(char *jobz, int *m, int *n, double *a, int *lda, double *s, double *u, int *ldu,
                   double *vt, int *ldvt, double *work, int *lwork, int *iwork, int *info);
    void (*dgesvd)(char *jobu, char *jobvt, int *m, int *n, double *a, int *lda, double *s,
                   double *u, int *ldu, double *vt, int *ldvt, double *work, int *lwork, int *info);
    void (*dstedc)(char *compz, int *n, double *d, double *e, double *z, int *ldz, double *work,
                   int *lwork, int *iwork, int *liwork, int *info);
} weyl_lapack_table;

/// Applies X to the name of every routine in the table.
#define WEYL_LAPACK_ROUTINES(X) X(dgesdd) X(dgesvd) X(dstedc)

extern weyl_lapack_table weyl_lapack;

#endif
