// New rows with gaps.
#pragma once

#include "operator/mask.h"
#include "weyl/denoise.h"

/** Corrects the scores (one component in each row) of rows that were scored with the model's mean,
 * or 0, in their gaps. Each then has the scores that it would get with its estimate there. */
weyl_status weyl_score_missing(weyl_job *job, const weyl_denoise_result *model,
                               const weyl_mask *gaps, weyl_matrix scores);
