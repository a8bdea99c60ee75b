#pragma once

#include "base/job.h"
#include "weyl/denoise.h"

/// weyl_denoise on a job that has been started, for arguments that have been checked.
weyl_status weyl_denoise_job(weyl_job *job, weyl_matrix y, const weyl_denoise_options *options,
                             weyl_denoise_result *result);
