// Overdispersed counts with hardly any zeros are fitted as unequal noise.
#pragma once

#include "denoise/fit/candidate.h"

/// Under auto, calls such a candidate's noise counts if its rows' levels follow their totals.
void weyl_recognise_depth(const weyl_problem *problem, weyl_candidate *candidate);

/// Whether rows with more counts have more noise, so that their totals are depths.
bool weyl_noise_follows_totals(const weyl_problem *problem, const weyl_candidate *candidate);
