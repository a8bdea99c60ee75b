// Sparse matrices, made from dense ones.
#pragma once

#include "support/signals.h"

/// `a` with about this share of its entries left, and zeros elsewhere.
weyl_matrix thinned(weyl_matrix a, double share);

/** The non-zero entries of `a`, in its type, with a storage order and index type drawn at random.
 * If `untidy`, lines are shuffled, some entries are split in two and some zeros are stored. */
weyl_sparse compressed(weyl_matrix a, bool untidy);
