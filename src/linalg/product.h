// Products and copies of matrix views, with any strides and either type.
#pragma once

#include "kernels/kernels.h"

/** out = start + a b, computed in precision `type` on the job's threads.
 * `start` may be NULL, `out` itself, or a view with a stride of 0 that repeats one line. */
weyl_status weyl_product(weyl_job *job, weyl_type type, weyl_matrix out, weyl_matrix a,
                         weyl_matrix b, const weyl_matrix *start);

void weyl_copy(const weyl_job *job, weyl_matrix to, weyl_matrix from);
