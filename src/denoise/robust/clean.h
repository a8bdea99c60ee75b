// Making the pseudo-data, and turning it into a matrix that can stand in for the data.
#pragma once

#include "denoise/fit/candidate.h"
#include "denoise/robust/regress.h"

/// Iterates until the level settles. `span` is 0 if the data has no spread to measure by.
weyl_status weyl_clean(const weyl_problem *problem, weyl_cleaning *w);

void weyl_cleaning_free(weyl_cleaning *w);

/// A diagonal with more far entries than chance gives, or that begins with them, is signal.
void weyl_spare_diagonal(const weyl_problem *problem, weyl_cleaning *w);

/** Whether the far entries are a diagonal whose rows or columns were permuted. Beside a signal of
 * some `rank`, they must fill most of the shorter side. */
weyl_status weyl_find_permuted_diagonal(const weyl_cleaning *w, int64_t rank, bool *found);

/// Puts the data back in `pseudo` but for the far entries, which with `counts` become counts too.
void weyl_keep_all_but_far(weyl_cleaning *w, bool counts);

/// The same with `outliers` as the only far entries. It returns the least of their residuals.
double weyl_keep_all_but(weyl_cleaning *w, const weyl_suspects *outliers, bool counts);

/// Whether the far entries gather on lines that may be narrow peaks.
bool weyl_far_gathers(const weyl_cleaning *w);

/// The squares of the entries that are far or among `outliers` but not both, over all the noise's.
double weyl_disputed_variance(const weyl_cleaning *w, const weyl_suspects *outliers);

/// Gives back the far entries that `c`, the fit of the pseudo-data, cannot tell from signal.
weyl_status weyl_confirm_far(weyl_cleaning *w, weyl_candidate *c, bool *changed);

/// The pseudo-data with the type, shape, gaps, symmetry and degenerate lines of the data.
weyl_status weyl_pseudo_data(const weyl_problem *problem, weyl_cleaning *w, weyl_matrix *out);

/// Lists the far entries by row, with their values in the data.
weyl_status weyl_list_outliers(const weyl_cleaning *w, weyl_scratch *keep,
                               weyl_entry_list *outliers, double **values);
