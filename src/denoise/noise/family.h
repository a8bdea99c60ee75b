// The noise models. Each sets a trial's sides from the data, and leaves the final fit to its
// caller.
#pragma once

#include "denoise/fit/candidate.h"

/// A level for each row and column, from a few rounds of rough fits.
weyl_status weyl_equalise(const weyl_problem *problem, weyl_candidate *trial);

/// The first rounds of that alone, for a matrix whose gaps still hold the column means.
weyl_status weyl_equalise_roughly(const weyl_problem *problem, weyl_candidate *trial);

/** One round of that, from the trial's current fit.
 * @param change  Receives the root mean square change of the log variances. */
weyl_status weyl_update_levels(const weyl_problem *problem, bool predicted, bool both_sides,
                               weyl_candidate *trial, double *change);

/// Serial correlation along one side.
weyl_status weyl_decorrelate(const weyl_problem *problem, int side, weyl_candidate *trial);

/// The size of the correlations at lags 1 and 2 together that a white fit leaves along one side.
weyl_status weyl_serial_trace(const weyl_problem *problem, int side, const weyl_candidate *white,
                              double *trace);

/// Whether every entry is a whole number, and none negative.
weyl_status weyl_holds_counts(const weyl_problem *problem, bool *counts);

/// Refuses a negative entry, naming the first.
weyl_status weyl_check_counts(const weyl_problem *problem);

/** The levels that Poisson noise implies. `*sigma` is the level that it then has, or NaN if too few
 * lines have enough counts. */
weyl_status weyl_biwhiten(const weyl_problem *problem, weyl_candidate *trial, double *sigma);

/// The sides that the options give.
weyl_status weyl_take_known_sides(const weyl_problem *problem, weyl_candidate *trial);
