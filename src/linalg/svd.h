// The dense SVD, by LAPACK.
#pragma once

#include "base/job.h"
#include "base/matrix.h"

/** The thin SVD a = u diag(s) vt, with k = min(rows, cols) values. `a` may be any finite view.
 * `u` (rows x k) and `vt` (k x cols) are doubles in C order, and either may be NULL. */
weyl_status weyl_svd(weyl_job *job, weyl_matrix a, double *u, double *s, double *vt);
