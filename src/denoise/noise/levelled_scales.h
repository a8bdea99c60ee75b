// Scales for rows and columns after which the noise's spectrum ends at sqrt(m) + sqrt(n), however
// sparse the matrix is. They rest on the squares that each line's residual has, and on no law.
#pragma once

#include "denoise/fit/candidate.h"

/// An estimate left' right of the scaled matrix, not whitened, and what it took of the noise.
typedef struct {
    weyl_matrix factors[2];
    double *lifts[2]; ///< What turns each line's residual sum of squares into its noise's.
    weyl_scratch memory;
} weyl_rough_estimate;

/** The estimate of a candidate that does not mix lines, with lifts of 1. `frees` gets 1 - h for
 * each line's leverage h. All the memory is from `keep`. */
weyl_status weyl_shrunk_estimate(const weyl_problem *problem, const weyl_candidate *candidate,
                                 weyl_scratch *keep, weyl_rough_estimate *estimate,
                                 double *frees[2]);

/** Sets `sums` to the sum of squares in each row and column of the residual, if its lines are
 * multiplied by `scales`. They include the lifts. */
weyl_status weyl_sum_noise(const weyl_problem *problem, const weyl_input *input,
                           const weyl_rough_estimate *estimate, double *const scales[2],
                           weyl_scratch *keep, double *sums[2]);

/** Sets the candidate's covariances and `levelled.edge`, which is 0 if no noise is left. `balance`
 * has a scale for each line. Unless they are to be found `afresh`, this takes one pass. */
weyl_status weyl_level_lines(const weyl_problem *problem, const weyl_rough_estimate *estimate,
                             bool afresh, double *const balance[2], weyl_candidate *candidate);
