// The laws of T2 and Q for a new row with Gaussian scores, given that the model was estimated.
#pragma once

#include "denoise/apply/row_frame.h"

/// That of `shift` plus `scale` times Fisher's F.
typedef struct {
    double shift, scale, df1, df2;
} weyl_row_law;

typedef struct {
    weyl_row_law t2, q;
} weyl_row_laws;

weyl_row_laws weyl_laws_of_rows(const weyl_denoise_result *model, const weyl_row_frame *frame);

/// The value that a whole row passes with this chance, which is under 0.3.
double weyl_row_limit(const weyl_row_law *law, double chance);

/** The chance of more than `value`. For a row that shows only a `share` of the directions that the
 * statistic sums over, `value` is that sum over the share. */
double weyl_row_tail(const weyl_row_law *law, double value, double share);
