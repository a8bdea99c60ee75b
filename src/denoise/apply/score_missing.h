// New rows with gaps.
#pragma once

#include "operator/mask.h"
#include "weyl/denoise.h"

typedef struct {
    weyl_job *job;
    weyl_matrix components, projection; ///< Both cols x rank, in doubles.
    const double *ridges;
    weyl_matrix rooms; ///< For each part: a system, then its gaps' rows of both matrices.
} weyl_completion;

weyl_status weyl_start_completion(weyl_job *job, const weyl_denoise_result *model, int parts,
                                  weyl_scratch *keep, weyl_completion *completion);

/// weyl_score_missing for one row, whose `scores` are a column and whose gaps are in `cols`.
void weyl_complete_row(const weyl_completion *completion, int part, const int64_t *cols,
                       int64_t count, weyl_matrix scores);

/** Corrects the scores (one component in each row) of rows that were scored with the model's mean,
 * or 0, in their gaps. Each then has the scores that it would get with its estimate there. */
weyl_status weyl_score_missing(weyl_job *job, const weyl_denoise_result *model,
                               const weyl_mask *gaps, weyl_matrix scores);
