// From the whitened matrix back to the user's.
#pragma once

#include "denoise/fit/candidate.h"
#include "denoise/result/factors.h"

/// Maps the factors back. They are then no longer orthogonal, and need weyl_refactor.
weyl_status weyl_unwhiten(weyl_problem *problem, const weyl_candidate *trial,
                          weyl_factors *factors);

/// Fills the result's `row_noise` and `col_noise`, given its `sigma`.
weyl_status weyl_publish_levels(weyl_problem *problem, const weyl_candidate *trial,
                                weyl_denoise_result *result);
