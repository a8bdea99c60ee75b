// The conditional mean of the gaps, if the coefficients of a matrix are independent: in cosines
// along an ordered side, and in a basis across it. Their variances are estimated in turn.
#pragma once

#include "fill/gaussian.h"

typedef struct {
    weyl_job *job;
    /// Doubles, with a series in each contiguous row and a first value in each gap. The gaps
    /// change.
    weyl_matrix z;
    const weyl_mask *gaps; ///< By the columns of `z`.
    /// Across the series: cosines, or else the eigenvectors of `gaussian`, or else nothing.
    bool cosines;
    const weyl_gaussian *gaussian; ///< A model whose variables are the series, or NULL.
} weyl_spectral;

weyl_status weyl_fill_spectrally(const weyl_spectral *problem);
