// Whether what a levelled fit leaves is noise, or a signal that goes on below the edge.
#pragma once

#include "denoise/fit/candidate.h"

/// Whether the components are so many, or so many of them weak, that more may lie below the edge.
bool weyl_signal_fades(const weyl_candidate *candidate);

/// Gives a levelled fit that leaves no floor the weights that need none.
weyl_status weyl_look_for_floor(const weyl_problem *problem, weyl_candidate *candidate);

/** Replaces a fit of counts by one that keeps all but Poisson's variance. If the matrix is too
 * large for its whole spectrum, the fit only becomes poor. */
weyl_status weyl_remove_only_poisson(const weyl_problem *problem, weyl_candidate *candidate);
