// A look at the data before any fit.
#pragma once

#include "denoise/prepare/input.h"

/// Whether a sample of entries, each over its row's and column's spread, has very heavy tails,
/// or the loudest rows have far entries.
weyl_status weyl_screen_for_outliers(const weyl_problem *problem, const weyl_input *input,
                                     bool *plain);
