// The law of all the values of white noise of level 1: the semicircle for the eigenvalues of
// symmetric noise, and otherwise Marchenko and Pastur's for singular values.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    double rows, cols;
    bool symmetric;
} weyl_bulk;

/// The law fills the range from this to weyl_edge.
double weyl_bulk_floor(weyl_bulk law);

double weyl_bulk_cdf(weyl_bulk law, double value);

/// The Kolmogorov distance from the law to descending `values`, in noise of level `sigma`.
double weyl_bulk_distance(weyl_bulk law, double sigma, const double *values, int64_t count);
