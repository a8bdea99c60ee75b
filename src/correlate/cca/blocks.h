// Tests for rows that depend on each other change the sign of whole blocks of X: of groups, of
// stretches of time, or of bands of frequencies. X'Y is then a signed sum of the blocks' products.
#pragma once

#include "correlate/cca/units.h"

/// Row b of `products` gets X_b'Y_b in C order, for the groups of `data` or stretches of its
/// series.
weyl_status weyl_multiply_units(weyl_job *job, weyl_scratch *keep, const weyl_cca_data *data,
                                weyl_matrix x, weyl_matrix y, weyl_matrix *products);

/** The same for bands of the cosine transforms `x` and `y`. Such coefficients are independent for a
 * random walk, and nearly so for any stationary series. */
weyl_status weyl_multiply_bands(weyl_job *job, weyl_scratch *keep, weyl_matrix x, weyl_matrix y,
                                weyl_matrix *products);
