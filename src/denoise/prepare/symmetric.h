// What differs for a symmetric matrix. Its singular values are the sizes of its eigenvalues, and
// noise moves them as in a square matrix, so the solvers and the rules serve as they are.
#pragma once

#include "denoise/result/factors.h"

/// Sets `problem->symmetry`, and adapts `problem->model`.
weyl_status weyl_recognise_symmetry(weyl_problem *problem);

/** Where the diagonal is a placeholder, replaces it by the estimate's, in a copy of the matrix.
 * `*again` says whether it changed enough to call for another fit. */
weyl_status weyl_fill_diagonal(weyl_problem *problem, const weyl_rank_estimate *level,
                               const weyl_factors *factors, bool *again);

/// Sets `*fit` to poor, with a note, if what is left cannot be symmetric noise.
weyl_status weyl_judge_symmetric(weyl_problem *problem, const weyl_rank_estimate *level,
                                 const weyl_factors *factors, weyl_fit *fit);

/// Makes the final components eigenvectors, and fills the result's `eigenvalues`.
weyl_status weyl_sign_components(weyl_problem *problem, weyl_factors *factors,
                                 weyl_denoise_result *result);
