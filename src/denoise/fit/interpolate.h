// Under correlated noise, the observed entries also predict the noise in the gaps.
#pragma once

#include "denoise/fit/candidate.h"

/** Moves the gaps towards the values that leave the least whitened residual from the estimate
 * left' right. `*step` is by how much that sum of squares fell. */
weyl_status weyl_interpolate_gaps(const weyl_problem *problem, const weyl_candidate *candidate,
                                  weyl_matrix left, weyl_matrix right, double *step);
