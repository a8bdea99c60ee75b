// From the whitened matrix back to the user's.
#pragma once

#include "denoise/fit/candidate.h"
#include "denoise/result/factors.h"

/// Maps the factors back. They are then no longer orthogonal, and need weyl_reorthogonalize_svd.
weyl_status weyl_unwhiten(const weyl_problem *problem, const weyl_candidate *candidate,
                          weyl_factors *factors);
