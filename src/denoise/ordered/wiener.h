// Empirical Wiener filtering of singular vectors in the cosine basis.
#pragma once

#include "kernels/kernels.h"

/// For each of k vectors, in descending order of their singular values.
typedef struct {
    weyl_matrix vectors;    ///< Rows of doubles, of unit length. They are filtered in place.
    const double *spectrum; ///< The noise's variance at each frequency, with mean 1. NULL if flat.
    double *misses;         ///< Squared sines to the true vectors; replaced by those afterwards.
} weyl_noisy_vectors;

/// Each vector keeps its overlap with the truth, so its component's weight stays as it is.
weyl_status weyl_wiener_filter(weyl_job *job, weyl_noisy_vectors v);
