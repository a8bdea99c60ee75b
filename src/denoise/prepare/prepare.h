// The steps before any fit.
#pragma once

#include "denoise/prepare/input.h"

/// Fills in the problem from `y` on, and makes its input, which the caller drops even on failure.
weyl_status weyl_prepare(weyl_problem *problem, weyl_input **input);

/// The gaps with their predictions, if `scan` shows only a handful. Otherwise `gaps->count` is 0.
weyl_status weyl_predict_few_gaps(const weyl_problem *problem, const weyl_scan *scan,
                                  weyl_scratch *keep, weyl_mask *gaps);

/// Masks the missing values and gives each a first value: its column's mean.
weyl_status weyl_mask_gaps(weyl_problem *problem, weyl_input **input);

/// Sets `problem->symmetry`, and adapts `problem->law`.
weyl_status weyl_recognise_symmetry(weyl_problem *problem, const weyl_input *input);
