// Keeping an estimate of counts within the range of the counts themselves.
#pragma once

#include "base/job.h"
#include "base/matrix.h"
#include "weyl/denoise.h"

static inline bool weyl_has_range(const weyl_denoise_result *model) {
    return model->support == WEYL_SUPPORT_COUNTS || model->support == WEYL_SUPPORT_BINARY ||
           model->support == WEYL_SUPPORT_TERNARY;
}

/** Maps `estimate`, rows of the product of the factors, into the model's support. Their scores are
 * `scores` (rows x rank), with each column times its entry of `weights` unless that is NULL. */
weyl_status weyl_keep_in_range(weyl_job *job, const weyl_denoise_result *model, weyl_matrix scores,
                               const double *weights, weyl_matrix estimate);
