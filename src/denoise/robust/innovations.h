// Serial noise whose innovations have heavy tails: each large one decays over the next entries.
#pragma once

#include "denoise/robust/cleaning.h"

/// For each side, the share of a far residual that the next entry repeats; or 0.
weyl_status weyl_measure_decay(const weyl_cleaning *w, double decay[2]);

/// Replaces the pseudo-data by that whose innovations are light. They are then its far entries.
weyl_status weyl_clean_innovations(const weyl_problem *problem, const double decay[2],
                                   weyl_cleaning *w);
