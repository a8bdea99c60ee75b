// Whether a square matrix can be a covariance, given the digits that it was stored with.
#pragma once

#include "linalg/basis.h"

/// Half a unit in the sixth digit, to which printf rounds by default. It covers float32 too.
#define WEYL_PRINTED_ROUNDING 5e-6

typedef enum {
    WEYL_SEMIDEFINITE,
    WEYL_NOT_FINITE,
    WEYL_NOT_SYMMETRIC,
    WEYL_NEGATIVE_VARIANCE,
    WEYL_INDEFINITE,
} weyl_definiteness;

typedef struct {
    weyl_definiteness verdict;
    int64_t row, col; ///< The entry at fault, or -1.
    // The rest is set for a semidefinite matrix.
    double *deviations;      ///< The roots of the diagonal.
    weyl_matrix correlation; ///< Exactly symmetric, with zeros where a deviation is 0.
    bool unit_diagonal;
    bool rounded;       ///< It is semidefinite only if its digits were cut, or it has faint noise.
    int64_t clear_rank; ///< An estimate of the directions that stand far above the rounding.
} weyl_semidefinite;

/// It costs one or two Cholesky factorisations, which end at the first negative direction.
weyl_status weyl_test_semidefinite(weyl_job *job, weyl_scratch *keep, weyl_matrix a,
                                   weyl_semidefinite *out);
