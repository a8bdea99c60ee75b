// The orthonormal cosine transform (DCT-II), in O(n log n) for any length.
#pragma once

#include "kernels/kernels.h"

/// Transforms each row of `rows` in place. It may be any view of doubles.
weyl_status weyl_cosine_transform(weyl_job *job, weyl_matrix rows, bool inverse);
