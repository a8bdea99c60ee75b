// The symmetric eigenproblem, in steps, so that a caller computes only the vectors it keeps.
#pragma once

#include "kernels/kernels.h"

/// Reflectors are applied in blocks, so each is followed by this many zeros.
enum { WEYL_REFLECTORS_AT_ONCE = 24 };

typedef struct {
    weyl_matrix a; ///< n x n. The caller fills it; the reduction leaves its reflectors here.
    weyl_tridiagonal t;
    double scale; ///< Of `t` against the matrix.
} weyl_eigen;

/// Takes room for an n x n problem.
weyl_status weyl_eigen_alloc(weyl_job *job, weyl_scratch *keep, int64_t n, weyl_eigen *eigen);

/** Reduces `eigen->a`, which is symmetric and has both triangles, to tridiagonal form.
 * It fails with WEYL_ERR_CONVERGENCE if an entry is not finite. */
weyl_status weyl_eigen_reduce(weyl_job *job, weyl_eigen *eigen);

/// Eigenvalues `first` to `first + count - 1`, counted from the largest.
weyl_status weyl_eigen_values(weyl_job *job, const weyl_eigen *eigen, int64_t first, int64_t count,
                              double *values);

/// Fills the rows of `vectors` (doubles) with orthonormal eigenvectors of the largest `values`.
weyl_status weyl_eigen_vectors(weyl_job *job, const weyl_eigen *eigen, const double *values,
                               weyl_matrix vectors);

/** Whether a Gram matrix with this trace and largest eigenvalue gives the eigenvalue `smallest` as
 * accurately as data of its type deserves. */
bool weyl_gram_resolves(weyl_type arithmetic, weyl_type data, int64_t size, double total,
                        double largest, double smallest);
