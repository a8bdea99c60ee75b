// Rotating a whitener of the scaled columns into the one that the method names.
#pragma once

#include "correlate/whiten/state.h"

/** The principal components of a wide table whose `count` directions all stand clear of rounding,
 * in a quarter of the products. With U the eigenvectors of its rows, `back` is U'A, and `forward`
 * the pseudo-inverse of that. Any other table is left as it is. */
weyl_status weyl_try_wide_components(weyl_whitening *w, weyl_matrix a, int64_t count);

/// For Cholesky whitening.
weyl_status weyl_make_triangular(weyl_whitening *w);

/// For PCA and ZCA.
weyl_status weyl_align_with_axes(weyl_whitening *w);
