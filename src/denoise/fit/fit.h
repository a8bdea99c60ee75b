// Fitting white noise to a whitened candidate: its rank, vectors and diagnostics.
#pragma once

#include "denoise/fit/candidate.h"

/// Whether the options leave the noise and the rank to weyl, so that a fit may do without a floor.
bool weyl_allows_floorless(const weyl_problem *problem);

/// Fits under `candidate->settings`. A rough fit ignores the caller's solver, so that all solvers
/// agree.
weyl_status weyl_fit_candidate(const weyl_problem *problem, weyl_candidate *candidate);

/// Whitens, then fits with neither the caller's sigma nor the caller's rank.
weyl_status weyl_fit_estimating_rank(const weyl_problem *problem, weyl_candidate *candidate);

/// Whitens, then fits roughly what lies `factor` times above the noise: of a large matrix, `most`.
weyl_status weyl_fit_roughly(const weyl_problem *problem, double factor, int64_t most,
                             weyl_candidate *candidate);

/// The same for a candidate that is whitened already.
weyl_status weyl_refit_roughly(const weyl_problem *problem, double factor, int64_t most,
                               weyl_candidate *candidate);

/// Whitens, then fits under the options: their sigma, rank and rule.
weyl_status weyl_fit_with_options(const weyl_problem *problem, weyl_candidate *candidate);

/// The rule's weights for the candidate's components, in arrays from `keep`.
weyl_status weyl_weigh_components(const weyl_problem *problem, const weyl_candidate *candidate,
                                  weyl_scratch *keep, weyl_weights *weights);
