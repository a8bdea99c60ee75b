// Whether what was removed looks like the model's noise, and the notes that say what was seen.
#pragma once

#include "denoise/factors.h"

#define WEYL_OUTLIER_SHARE 0.98 ///< Of a component's weight, on one row and on one column.
#define WEYL_HEAVY_KURTOSIS 4.0
#define WEYL_CLIP_SIGMAS 5.0
#define WEYL_SPENT_LEVERAGE 0.9 ///< A line that the fit follows this closely shows no residual.

/// `factors` are those of `problem->a`, before dead lines are put back.
weyl_status weyl_give_verdict(weyl_problem *problem, const weyl_level *level,
                              const weyl_factors *factors, weyl_fit *fit);
