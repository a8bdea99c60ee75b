// One treatment for sparse matrices, graphs and counts with zeros.
#pragma once

#include "denoise/fit/candidate.h"

/** Fits the candidate, and fills its gaps, if the options or the data call for this treatment.
 * Counts for which the plain Poisson fit is convincing get that. Otherwise it is left reset. */
weyl_status weyl_try_levelling(const weyl_problem *problem, weyl_candidate *candidate,
                               bool *fitted);

/** Replaces a white fit of counts, or of numbers with many zeros, that leaves unequal lines, if a
 * levelled fit predicts held-out entries better; and any fit of counts that removes their rates. */
weyl_status weyl_reconsider_levelling(const weyl_problem *problem, weyl_candidate *candidate);

/// Replaces another model's fit of counts if, once levelled, their signal has no floor.
weyl_status weyl_level_endless_counts(const weyl_problem *problem, weyl_candidate *candidate);

/// The verdict on such a fit.
weyl_status weyl_levelled_verdict(const weyl_problem *problem, const weyl_candidate *candidate,
                                  weyl_fit *fit);
