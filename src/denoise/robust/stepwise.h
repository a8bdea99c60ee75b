// The entries of one Gaussian row that the others contradict, by stepwise selection.
#pragma once

#include "denoise/robust/cleaning.h"

/// A row z with precision Q = `precision` + `weight` r r', where r is `direction`.
typedef struct {
    weyl_matrix precision;
    const double *diagonal; ///< Of `precision`.
    const double *direction;
    double weight;
    const double *limits; ///< An entry is left out if its residual passes this times its spread.
    int8_t *kinds;        ///< Where the search starts and ends. Gaps stay out.
    double *residuals;    ///< Q z. It becomes each entry less its mean, given the others that stay.
    double *spreads;  ///< Receives each residual's deviation, over that with no other entry out.
    weyl_matrix room; ///< Two lines more than `precision`.
    int64_t *out;     ///< Room for a line of indices.
} weyl_stepwise_row;

void weyl_select_stepwise(const weyl_stepwise_row *row);
