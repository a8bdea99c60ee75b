// New rows that are constant. The fit takes such rows to hold no noise, and so must the model.
#pragma once

#include "weyl/denoise.h"

/// Replaces their scores (one component in each row of doubles) by (row - mean) V, unshrunk.
void weyl_score_constant_rows(const weyl_denoise_result *model, const weyl_matrix *y,
                              weyl_matrix scores);
