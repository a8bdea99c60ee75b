// The operator of a sparse matrix. Shifts and scales are applied to the vectors, never the matrix.
#pragma once

#include "operator/operator.h"

/** Checks `y` and makes its operator, which copies it only if a line is out of order.
 * What the operator needs besides is taken from `keep`. */
weyl_status weyl_sparse_operator(weyl_job *job, const weyl_sparse *y, weyl_scratch *keep,
                                 weyl_operator *a);

/// Whether `a` is sparse, and so many of its columns are scaled to nothing that a copy pays.
bool weyl_is_mostly_dead(const weyl_operator *a);

/// Such a copy: `a` without the rows and columns that are scaled to nothing.
weyl_status weyl_live_operator(weyl_job *job, const weyl_operator *a, weyl_scratch *keep,
                               weyl_operator *live);

/// Replaces right vectors of that copy by those of `a`.
weyl_status weyl_restore_dead_columns(weyl_job *job, const weyl_operator *a, weyl_scratch *keep,
                                      weyl_matrix *vectors);

/// About how many products of entries give the Gram matrix; infinity if it is formed another way.
double weyl_gram_pairs(const weyl_operator *a);
