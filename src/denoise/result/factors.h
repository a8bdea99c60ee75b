// An estimate as a sum of components, and the steps from there to a result.
#pragma once

#include "denoise/prepare/problem.h"

/// The sum of s_i left_i right_i', in the operator's units. Vectors are rows of doubles.
typedef struct {
    weyl_weights weights;
    weyl_matrix left, right;
    weyl_matrix projection; ///< A centred row's product with row i is its score on component i.
    bool skewed;     ///< Whether the vectors have been mapped, and are no longer orthonormal.
    bool refactored; ///< Whether the components are no longer those of the fitted matrix.
    bool lazy;       ///< Whether `left` is only to be a stand-in, as weyl_stand_in makes.
} weyl_factors;

/// Takes room for `count` components, whose left vectors have `length` entries.
weyl_status weyl_alloc_factors(weyl_problem *problem, int64_t count, int64_t length,
                               weyl_factors *factors);

/// Sets `projection` so that the fitted rows get the scores `left` times `s`.
weyl_status weyl_project_by_weights(weyl_problem *problem, weyl_factors *factors);

/** Rewrites a sum of any components as its SVD, dropping what is only rounding. Cosines become
 * weighted means. With `observe`, or if the rank changes, `observed` becomes what the input holds
 * along each new component. */
weyl_status weyl_refactor(weyl_problem *problem, bool observe, weyl_factors *factors);

/// Whether putting back the constant lines may add components.
bool weyl_restoring_adds(const weyl_problem *problem);

/// Puts back the lines that were set aside, and leaves an SVD. That can make the fit poor.
weyl_status weyl_restore_lines(weyl_problem *problem, weyl_factors *factors, weyl_fit *fit);

/// Fills the result's rank, arrays and matrices, in the input's units and type.
weyl_status weyl_publish(weyl_problem *problem, weyl_factors *factors, weyl_denoise_result *result);

#define WEYL_OUTLIER_SHARE 0.98 ///< Of a component's weight, on one row and on one column.
