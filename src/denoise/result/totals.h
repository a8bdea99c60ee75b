// Entries of one sign have a mean, even where they are too few for it to stand above the noise.
#pragma once

#include "denoise/fit/candidate.h"
#include "denoise/result/certify.h"

/// If a levelled fit of such entries kept nothing, makes the lines' totals its one component.
weyl_status weyl_keep_totals(const weyl_problem *problem, const weyl_candidate *candidate,
                             weyl_factors *factors, weyl_pending_certificate *pending);
