// New rows with outliers.
#pragma once

#include "base/job.h"
#include "weyl/denoise.h"

/** Scores again the rows of `y` that have entries beyond the model's `outlier_limit`, with those as
 * gaps. `scores` has one component in each row. */
weyl_status weyl_score_outliers(weyl_job *job, const weyl_denoise_result *model, weyl_matrix y,
                                weyl_matrix scores);
