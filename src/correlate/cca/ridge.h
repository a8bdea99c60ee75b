// Ridge CCA (Vinod 1976) of the standardised columns, without a matrix as large as columns squared.
#pragma once

#include "correlate/cca/pairs.h"

/// What every ridge shares: the principal components of each side.
typedef struct {
    const weyl_reduced *reduced;
    double *variances[2];
    weyl_matrix components[2]; ///< Their images under the root, as rows.
    weyl_matrix cross;         ///< The products of X's with Y's.
} weyl_ridge_basis;

weyl_status weyl_prepare_ridge(weyl_job *job, weyl_scratch *keep, const weyl_reduced *reduced,
                               weyl_ridge_basis *basis);

/// The first `each` pairs, or as many as there are, of one ridge after another.
weyl_status weyl_ridge_pairs(weyl_job *job, weyl_scratch *keep, const weyl_ridge_basis *basis,
                             const double *ridges, int64_t count, int64_t each, weyl_pairs *pairs);

/// Each side's principal components as the ridge whitens them. They are not paired.
weyl_status weyl_ridge_whiteners(weyl_job *job, weyl_scratch *keep, const weyl_ridge_basis *basis,
                                 double ridge, weyl_pairs *pairs);
