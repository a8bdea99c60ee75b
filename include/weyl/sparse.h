/// Matrices that store only their non-zero entries. Include weyl/weyl.h.
#ifndef WEYL_SPARSE_H
#define WEYL_SPARSE_H

#include "weyl/denoise.h"

typedef enum { WEYL_INDEX32, WEYL_INDEX64 } weyl_index_type;

/** A view of compressed rows (CSR) or columns (CSC). Line i holds the entries from `offsets[i]` up
 * to `offsets[i + 1]`. Entries that are not stored are zeros, not missing values. The indices of a
 * line may come in any order, and entries with the same index add up; such a matrix is copied. */
typedef struct {
    const void *values;
    weyl_type type;
    int64_t rows, cols;
    const int64_t *offsets; ///< One for each line, and one more. The first is 0.
    const void *indices;    ///< Each entry's place in its line, from 0: int32_t or int64_t.
    weyl_index_type index_type;
    bool by_columns; ///< The lines are columns.
} weyl_sparse;

/** weyl_denoise for a sparse matrix. It works on a dense copy only if that is no larger, or if the
 * matrix has at most 2^24 entries and is symmetric or holds NaN. Otherwise NaN is refused, a
 * constant diagonal is taken as it is, and no serial noise model is tried. */
WEYL_API weyl_status weyl_denoise_sparse(const weyl_sparse *y, const weyl_denoise_options *options,
                                         weyl_denoise_result *result, weyl_error *error);

#endif
