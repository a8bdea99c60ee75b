// The verdict and the components of a symmetric matrix.
#pragma once

#include "denoise/fit/candidate.h"
#include "denoise/result/factors.h"

/// Sets `*fit` to poor, with a note, if the residual cannot be symmetric noise.
weyl_status weyl_test_symmetric_residual(const weyl_problem *problem,
                                         const weyl_candidate *candidate,
                                         const weyl_factors *factors, weyl_fit *fit);

/// Makes the final components eigenvectors, and fills the result's `eigenvalues`.
weyl_status weyl_sign_components(const weyl_problem *problem, weyl_factors *factors,
                                 weyl_denoise_result *result);
