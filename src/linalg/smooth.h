// Local means of powers, over windows that widen with the index.
#pragma once

#include "kernels/kernels.h"

/// A triangular window, of half-width `first + growth (i + j) / 2` between indices i and j.
typedef struct {
    double first, growth;
} weyl_window;

// Empirical, on real matrices: halving or doubling any of these four moves the error by under 3%.
#define WEYL_FREQUENCY_WINDOW ((weyl_window){3, 0.3})
#define WEYL_COMPONENT_WINDOW ((weyl_window){1, 0.2})

double weyl_window_weight(weyl_window w, int64_t i, int64_t j);

/// A local mean, the weight in it of the entry itself, and the sum of its squared weights.
typedef struct {
    double mean, own, squares;
} weyl_local_mean;

/// Without `x` it gives only the weights.
weyl_local_mean weyl_mean_around(weyl_window w, const double *x, int64_t length, int64_t i);

/// The same at every frequency.
void weyl_local_means(const double *x, int64_t length, weyl_local_mean *out);

/// Replaces each row by its local means over frequencies.
weyl_status weyl_smooth_powers(weyl_job *job, weyl_matrix powers);
