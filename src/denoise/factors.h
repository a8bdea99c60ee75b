// An estimate as a sum of components, and the steps from there to a result.
#pragma once

#include "denoise/problem.h"

/// The sum of s_i left_i right_i', in the operator's units. Vectors are rows of doubles.
typedef struct {
    weyl_weights weights;
    weyl_matrix left, right;
    weyl_matrix projection; ///< A centred row's product with row i is its score on component i.
    bool refactored;        ///< Whether the components are no longer those of the fitted matrix.
} weyl_factors;

/// Takes room for `count` components.
weyl_status weyl_take_factors(weyl_problem *problem, int64_t count, weyl_factors *factors);

/// Sets `projection` so that the fitted rows get the scores `left` times `s`.
weyl_status weyl_project_by_weights(weyl_problem *problem, weyl_factors *factors);

/** Rewrites a sum of any components as its SVD, dropping what is only rounding. Cosines become
 * weighted means, and `observed` becomes what the input holds along each new component. */
weyl_status weyl_refactor(weyl_problem *problem, weyl_factors *factors);

/// Puts back the lines that were set aside.
weyl_status weyl_restore_lines(weyl_problem *problem, weyl_factors *factors);

/// Fills the result's rank, arrays and matrices, in the input's units and type.
weyl_status weyl_publish(weyl_problem *problem, weyl_factors *factors, weyl_denoise_result *result);

/// The index of the entry of largest magnitude.
int64_t weyl_peak(const double *x, int64_t length);
