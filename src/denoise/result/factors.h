// An estimate as a sum of components, and the steps from there to a result.
#pragma once

#include "denoise/prepare/problem.h"

/// The sum of s_i left_i right_i', in the operator's units. Vectors are rows of doubles.
typedef struct {
    weyl_operator source; ///< The centred matrix, with no line set aside.
    double norm;          ///< The Frobenius norm of its live lines.
    weyl_weights weights;
    weyl_matrix left, right;
    weyl_matrix projection; ///< A centred row's product with row i is its score on component i.
    bool not_orthonormal;  ///< Whether the vectors have been mapped, and are no longer orthonormal.
    bool reorthogonalized; ///< Whether the components are no longer those of the fitted matrix.
    bool lazy; ///< Whether `left` is only the root of its Gram matrix: see weyl_left_gram_root.
} weyl_factors;

/// Takes room for `count` components, whose left vectors have `length` entries. `source` stays.
weyl_status weyl_alloc_factors(const weyl_problem *problem, int64_t count, int64_t length,
                               weyl_factors *factors);

/// Sets `projection` so that the fitted rows get the scores `left` times `s`.
weyl_status weyl_project_by_weights(const weyl_problem *problem, weyl_factors *factors);

/** Rewrites a sum of any components as its SVD, dropping what is only rounding. Cosines become
 * weighted means. With `observe`, or if the rank changes, `observed` becomes what the input holds
 * along each new component. */
weyl_status weyl_reorthogonalize_svd(const weyl_problem *problem, bool observe,
                                     weyl_factors *factors);

/// Whether putting back the constant lines may add components.
bool weyl_restoring_adds(const weyl_problem *problem);

/// Puts back the lines that were set aside, and leaves an SVD. That can make the fit poor.
weyl_status weyl_restore_lines(const weyl_problem *problem, weyl_factors *factors, weyl_fit *fit);
