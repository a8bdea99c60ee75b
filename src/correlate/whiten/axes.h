// Rotating a whitener of the scaled columns into the one that the method names.
#pragma once

#include "correlate/algebra.h"
#include "correlate/whiten/state.h"

/// Makes entry k of axis k positive, or its largest entry if that one is 0. `left` may have no
/// data.
void weyl_fix_signs(const weyl_triplets *axes);

/// For Cholesky whitening.
weyl_status weyl_make_triangular(weyl_whitening *w);

/// For PCA and ZCA.
weyl_status weyl_align_with_axes(weyl_whitening *w);
