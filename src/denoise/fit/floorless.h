// Spectra that fall off with no flat floor of noise.
#pragma once

#include "denoise/fit/fit.h"

enum { WEYL_MANY_COMPONENTS = 16 }; ///< Chosen: half of them, eight values, show a trend.

/// Whether the candidate's components leave no floor on which its noise level could rest.
bool weyl_lacks_floor(const weyl_candidate *candidate);

/// If so, and it has or can get its whole spectrum, gives it the weights that need no floor.
weyl_status weyl_refit_without_floor(const weyl_problem *problem, weyl_candidate *candidate);

/// The same whatever the fit shows, with weights that assume no more noise than `trusted`.
weyl_status weyl_weigh_without_floor(const weyl_problem *problem, double trusted,
                                     weyl_candidate *candidate);

/** Whether a given rank cuts a signal that goes on, as in compressing a picture: the lower half of
 * its many values falls, but with no step. What is left is then signal, and fits no noise model. */
bool weyl_cuts_into_signal(const weyl_candidate *candidate);

/// How many components are under twice the least size that can be seen, (mn)^(1/4).
int64_t weyl_count_weak(const weyl_candidate *candidate);

/** Whether many components are weak: the signal then goes on below the edge. The count was measured
 * on real matrices with noise added. */
bool weyl_fades_into_noise(const weyl_candidate *candidate, int64_t fewest);
