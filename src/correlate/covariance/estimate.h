// The estimator, on columns that are centred, complete and not constant.
#pragma once

#include "correlate/algebra.h"
#include "operator/operator.h"

/// A table, or a sample covariance, whose columns are scaled to variances near 1.
typedef struct {
    weyl_operator table; ///< Its `backend` is NULL if only `matrix` is known.
    weyl_matrix matrix;  ///< A correlation matrix.
    int64_t cols;
    double freedom;
    const double *variances; ///< Of the columns of `table`.
    const double *log_units; ///< ln of what each column is multiplied by to be in its own units.
    double rounding;         ///< Eigenvalues up to this share of their mean are rounding error.
} weyl_sample;

/// The covariance S (V' diag(cleaned - rest) V + rest I) S, with S = diag(deviations).
typedef struct {
    int64_t rank;
    weyl_matrix vectors;      ///< V, with `rank` orthonormal rows.
    double *values, *cleaned; ///< One for each column. `rest` is any of `cleaned` after `rank`.
    double *deviations;       ///< In the units of the sample's columns.
    double *weights;          ///< Of the rows of a table, about 1 over each one's variance.
} weyl_spectral_covariance;

weyl_status weyl_estimate_covariance(weyl_job *job, weyl_scratch *keep, const weyl_sample *sample,
                                     weyl_spectral_covariance *estimate);

/// Fills the square `out` with the estimate, or with its inverse.
weyl_status weyl_expand_covariance(weyl_job *job, const weyl_spectral_covariance *estimate,
                                   bool inverse, weyl_matrix out);
