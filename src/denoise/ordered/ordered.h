// Sides whose lines run in time, wavelength or space, so that the true vectors may be smooth.
#pragma once

#include "denoise/fit/candidate.h"
#include "denoise/result/certify.h"

/** Filters the vectors of `factors`, which are in the caller's coordinates, on each declared side
 * where that helps, and widens the bounds by the change. Other smooth sides get a note. */
weyl_status weyl_use_order(const weyl_problem *problem, const weyl_candidate *candidate,
                           weyl_factors *factors, weyl_pending_certificate *pending,
                           weyl_ordered *filtered);
