// Making the pseudo-data, and turning it into a matrix that can stand in for the data.
#pragma once

#include "denoise/fit/candidate.h"
#include "denoise/robust/cleaning.h"

/// Iterates until the level settles. `span` is 0 if the data has no spread to measure by.
weyl_status weyl_clean(const weyl_problem *problem, weyl_cleaning *w);

void weyl_cleaning_free(weyl_cleaning *w);

/// Puts the data back in `pseudo` but for the far entries, which with `counts` become counts too.
void weyl_keep_all_but_far(weyl_cleaning *w, bool counts);

/** The same for only those far entries that also lie far outside their columns. `*limit` is the
 * least distance that counts, or 0 if they are no isolated errors. */
weyl_status weyl_keep_all_but_gross(weyl_cleaning *w, bool counts, double *limit);

/// Gives back the far entries that `c`, the fit of the pseudo-data, cannot tell from signal.
weyl_status weyl_confirm_far(weyl_cleaning *w, weyl_candidate *c, bool *changed);

/// The pseudo-data with the type, shape, gaps, symmetry and degenerate lines of the data.
weyl_status weyl_pseudo_data(const weyl_problem *problem, weyl_cleaning *w, weyl_matrix *out);

/// Lists the far entries by row, with their values in the data.
weyl_status weyl_list_outliers(const weyl_cleaning *w, weyl_scratch *keep,
                               weyl_entry_list *outliers, double **values);
