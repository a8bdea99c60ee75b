// Random walks. Their spectrum has a floor of its own, which is signal.
#pragma once

#include "denoise/prepare/input.h"

typedef struct {
    bool found;
    double sigma; ///< The level of the white noise on top of them, less three standard errors.
} weyl_walks;

/// Tests the first lines of each side for steps that are uncorrelated but for white noise.
weyl_status weyl_find_walks(const weyl_problem *problem, const weyl_input *input,
                            weyl_walks *walks);
