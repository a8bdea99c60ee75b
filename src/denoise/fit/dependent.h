// Lines that are combinations of others, as in a wide table that was centred beforehand.
#pragma once

#include "denoise/fit/candidate.h"

/// How many singular values are zero, if that spoiled the fit.
int64_t weyl_dependent_lines(const weyl_denoise_options *options, const weyl_noise_law *law,
                             const weyl_rank_estimate *estimate, const weyl_spectrum *spectrum);

/// The same for a candidate, or 0 if the problem has already allowed for them or is not to.
int64_t weyl_unmet_dependence(const weyl_problem *p, const weyl_candidate *c);

/** If the fit `c` was spoiled by a few singular values that are zero, takes as many lines off the
 * law's short side and sets `again`. It does so once. */
weyl_status weyl_allow_for_dependence(weyl_problem *p, const weyl_candidate *c, bool *again);

/// How many values of a whole spectrum follow its first sharp drop from index `first` on.
int64_t weyl_count_zeros(const weyl_noise_law *law, const weyl_spectrum *spectrum, int64_t first);
