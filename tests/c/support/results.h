// Calling weyl_denoise and judging what it returns.
#pragma once

#include "support/signals.h"

/// Counts for loops over the enumerations, which start at 0.
#define SOLVERS (WEYL_SOLVER_LANCZOS + 1)
#define RULES (WEYL_RULE_NUCLEAR + 1) // Those for white noise.
#define TYPES (WEYL_FLOAT32 + 1)
#define KERNEL_SETS (WEYL_KERNELS_AVX512 + 1)

weyl_denoise_options with_solver(weyl_solver solver);

/// An empty result, which is freed at the next `release_all`.
weyl_denoise_result *new_result(void);

/** Denoises `y`, and asserts what holds for every result: the input is untouched, the numbers are
 * finite and in order, and the factors are orthonormal and follow the sign convention. */
const weyl_denoise_result *denoise(weyl_matrix y, weyl_denoise_options options);

/// Both are orthonormal, and the largest entry of each row of `vt` is positive.
void assert_components(weyl_matrix u, weyl_matrix vt);

/// What weyl_estimate writes, in float64.
weyl_matrix estimate_of(const weyl_denoise_result *result);

/// The relative accuracy that every solver promises.
double accuracy_of(weyl_type type);

/// The same rank, verdict, sigma and estimate, within the accuracy of the less precise of the two.
void assert_agree(const weyl_denoise_result *result, const weyl_denoise_result *expected);

/// 1.25 times the first-order error of an estimate of that shape and rank in unit noise.
double error_limit(shape size);

/// Every note, joined by spaces.
const char *notes_of(const weyl_notes *notes);
