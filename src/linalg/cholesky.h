// The Cholesky factor of a symmetric matrix of doubles, whose rows are contiguous.
#pragma once

#include "kernels/kernels.h"

/** Overwrites the upper triangle of `a` with U, where a = U'U, and the part below with -U'.
 * It stops at a pivot that is not positive, so `*pivots` is `a.rows` only if `a` is definite.
 * With a positive `least` it never stops, and a pivot up to that gets a row of zeros. */
weyl_status weyl_cholesky(weyl_job *job, weyl_matrix a, double least, int64_t *pivots);

/// The transposed inverse of U, from what weyl_cholesky left.
weyl_status weyl_invert_factor(weyl_job *job, weyl_scratch *keep, weyl_matrix factor,
                               weyl_matrix *inverse);

/// Gram-Schmidt in two reads, for long rows of any lengths that are nearly orthogonal already.
weyl_status weyl_cholesky_orthonormalize(weyl_job *job, weyl_matrix vectors);
