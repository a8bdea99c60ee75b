// Turning a caller's table or matrix into a sample whose columns all vary, and are scaled.
#pragma once

#include "correlate/columns.h"
#include "correlate/covariance/estimate.h"
#include "weyl/covariance.h"

enum { WEYL_FEWEST_SAMPLES = 3 }; ///< Two rows have one direction, and so no spread of eigenvalues.

typedef struct {
    weyl_sample sample;
    int64_t samples, missing, empty_cols;
    int64_t *live;      ///< For each column of the sample, that of the input.
    double *units;      ///< What each column of the sample was divided by.
    double *mean;       ///< For each column of a table, NaN if it is empty. NULL for a matrix.
    bool unit_diagonal; ///< Whether the input is a correlation matrix.
} weyl_covariance_input;

/// With `missing` values, the sample's `table` is a copy that holds them as NaN.
weyl_status weyl_open_covariance_input(weyl_job *job, weyl_scratch *keep, weyl_matrix x,
                                       const weyl_covariance_options *options,
                                       weyl_covariance_input *input);
