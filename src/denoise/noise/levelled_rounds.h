// Finding the scales of levelled_scales.h for a matrix whose signal is not known.
#pragma once

#include "denoise/fit/candidate.h"

/// Keeps what exceeds `threshold` times `sigma`, or the given rank, and tests nothing else.
extern const weyl_rank_method weyl_levelled_rank;

/** Gives a reset candidate its covariances, `levelled` and a rough fit, and fills its gaps. It is
 * not levelled afterwards if the matrix has no noise, if the rank passes `most_rank`, or if the
 * options leave the model open and the noise is serial. */
weyl_status weyl_level_in_rounds(const weyl_problem *problem, int64_t most_rank,
                                 weyl_candidate *candidate);
