// Replacing the masked entries by their estimates.
#pragma once

#include "denoise/fit/fit.h"

// Steps of the masked entries, relative to the residual's norm, at which an imputation ends.
#define WEYL_IMPUTE_ROUGHLY 0.01
#define WEYL_IMPUTE_FULLY 1e-3

/** Fits and imputes under the candidate's covariances, until a step is `tolerance` of the residual.
 * The input becomes the candidate's own. It starts from rank 0, as a false component, once
 * imputed under other covariances, would sustain itself. */
weyl_status weyl_impute(const weyl_problem *problem, weyl_candidate *candidate, double tolerance);

/** Predicts the missing values at a rank that held-out entries choose, under the candidate's line
 * variances or, if it `finds_levels`, under its own, which the candidate then gets. */
weyl_status weyl_impute_by_factors(const weyl_problem *problem, bool finds_levels,
                                   weyl_candidate *candidate);

/// Asks for the fit `again`, with its gaps imputed in full, if a sample predicted them badly.
weyl_status weyl_check_sampled_gaps(const weyl_problem *problem, weyl_candidate *candidate,
                                    bool *again);

/// Masks and imputes a placeholder diagonal, if that would change the candidate's fit, and refits.
weyl_status weyl_impute_diagonal(const weyl_problem *problem, weyl_candidate *candidate);

/// In a table too narrow to have a rank, predicts each gap by regression on the rest of its line.
weyl_status weyl_regress_gaps(const weyl_problem *problem, weyl_input *input);
