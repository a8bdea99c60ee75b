// weyl_denoise on a job that has been started, for arguments that have been checked.
#pragma once

#include "operator/operator.h"
#include "weyl/denoise.h"

/// `y` is not adjusted.
weyl_status weyl_denoise_operator(weyl_job *job, weyl_operator y,
                                  const weyl_denoise_options *options, weyl_denoise_result *result);

/// For one matrix of a stack, whose verdict must be the one that the lanes would give.
/// With `white`, the noise model auto is white noise, perhaps with outliers.
weyl_status weyl_denoise_member(weyl_job *job, weyl_matrix y, const weyl_denoise_options *options,
                                bool white, weyl_denoise_result *result);
