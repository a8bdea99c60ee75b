// Lines as draws from one Gaussian with a shrunk covariance and Student weights, fitted by EM
// (Dempster, Laird and Rubin 1977; Schneider 2001; Lange, Little and Taylor 1989).
#pragma once

#include "fill/pattern.h"

typedef struct {
    weyl_job *job;
    /// Doubles with a draw in each contiguous row, and some value in each gap. The gaps change.
    weyl_matrix x;
    const weyl_mask *gaps; ///< By the rows of `x`.

    double *mean;
    weyl_matrix precision;
    /// `precision` is S V' diag(values) V S, with V orthonormal and S = diag(scales).
    weyl_matrix vectors;
    double *values, *scales;
    double scale; ///< Of the covariance, against the inverse of `precision`.

    double *weights;     ///< Of each row.
    weyl_matrix unknown; ///< The sum over the rows of the covariance of their gaps.
    /// If it has data, it receives the variance of each gap. It has the shape of `x`.
    weyl_matrix variances;
} weyl_gaussian;

/// Takes room for a model of `x`, with equal weights and nothing unknown.
weyl_status weyl_start_gaussian(weyl_job *job, weyl_matrix x, const weyl_mask *gaps,
                                weyl_scratch *keep, weyl_gaussian *g);

/// The M step: the mean and precision of the filled rows.
weyl_status weyl_fit_gaussian(weyl_gaussian *g);

/// The E step: each gap becomes its conditional mean. If it `learns`, `scale` is estimated too.
weyl_status weyl_condition_gaussian(weyl_gaussian *g, bool learns);

/// The arithmetic of both steps, for the gaps by the lines of `side`.
double weyl_gaussian_cost(const weyl_pattern *pattern, int side);

/** Fills the NaNs of a small matrix of doubles in place, from the means of its variables, which are
 * the lines of its shorter side. A variable with nothing observed gets 0. */
weyl_status weyl_fill_by_gaussian(weyl_job *job, weyl_matrix y, int rounds);
