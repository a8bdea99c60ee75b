// Householder QR of a tall matrix on weyl's own kernels and threads.
#pragma once

#include "operator/operator.h"

/// Fills `r` (cols x cols doubles in C order) with the triangle of A = QR, from one read of A.
weyl_status weyl_tall_qr(weyl_job *job, const weyl_operator *a, double *r);
