// The order in which the treatments of the noise are tried: outliers, the families, and levelling.
#pragma once

#include "denoise/robust/robust.h"

/// Prepares `problem` and fits `candidate`. If outliers are replaced, both describe pseudo-data.
weyl_status weyl_choose_model(weyl_problem *problem, weyl_candidate *candidate,
                              weyl_robust_fit *robust);
