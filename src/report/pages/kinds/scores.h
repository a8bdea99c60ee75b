// The figures of a PCA: what each component holds, and where the rows lie.
#pragma once

#include "report/pages/page.h"

/// The shares of variance and the score plots.
weyl_status weyl_draw_scores(weyl_page *page, const weyl_denoise_result *result);

/// The leading components over the columns and over the rows.
weyl_status weyl_draw_components(weyl_page *page, const weyl_denoise_result *result);

/// T2 against Q, and a typical row before and after. They need the input.
weyl_status weyl_draw_rows(weyl_page *page, const weyl_denoise_result *result);

/// Whether neighbouring columns have alike loadings, as in a spectrum, so that a line may join
/// them.
bool weyl_columns_are_ordered(const weyl_denoise_result *result);

/** One value for each row, or each column, as a map if the input says that they form one. `like`,
 * unless it is NULL, keeps the colours of the first map that it is passed to. */
weyl_status weyl_draw_map(weyl_page *page, const weyl_denoise_result *r, const char *title,
                          weyl_matrix values, bool of_rows, weyl_heat *like);
