// Products and copies of matrix views, with any strides and either type.
#pragma once

#include "kernels/kernels.h"

/** out = start + a b, computed in precision `type` on the job's threads.
 * `start` may be NULL, `out` itself, or a view with a stride of 0 that repeats one line. */
weyl_status weyl_product(weyl_job *job, weyl_type type, weyl_matrix out, weyl_matrix a,
                         weyl_matrix b, const weyl_matrix *start);

/// The same in doubles, for finite factors that may be triangular: their blocks of zeros are
/// skipped.
weyl_status weyl_shaped_product(weyl_job *job, weyl_matrix out, weyl_matrix a, weyl_matrix b,
                                const weyl_matrix *start);

void weyl_copy(const weyl_job *job, weyl_matrix to, weyl_matrix from);

/// Row i of `to`, which is contiguous and of the same type, becomes row `rows[i]` of `from`.
void weyl_gather_rows(const weyl_job *job, weyl_matrix to, weyl_matrix from, const int64_t *rows);

/// Whether to copy a factor that serves this many lines of a product, or to read it in place.
static inline bool weyl_is_worth_packing(weyl_matrix factor, weyl_type type, int64_t lines) {
    enum { FEW_LINES = 12 };
    return lines > FEW_LINES || factor.type != type || factor.col_stride != 1;
}
