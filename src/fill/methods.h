// Each method's predictions for one pattern of gaps.
#pragma once

#include "fill/gaussian.h"
#include "fill/low_rank/model.h"
#include "weyl/fill.h"

typedef struct {
    weyl_job *job;
    weyl_scratch *scratch;
    weyl_matrix x;       ///< Doubles in C order, with no empty line. A gap has its column's mean.
    const double *shift; ///< Those means.
    weyl_ordered ordered;
    int side; ///< Whose lines are the Gaussian's draws: the longer.
    bool wanted[WEYL_FILL_METHODS];
    weyl_low_rank low_rank;
    weyl_gaussian gaussian;
    /// For each wanted method and each gap, the prediction less `shift`, and its variance.
    double *values[WEYL_FILL_METHODS], *variances[WEYL_FILL_METHODS];
} weyl_fill_methods;

/// Sets `wanted` to the methods that apply and are affordable, and runs them on the trial.
weyl_status weyl_try_methods(weyl_fill_methods *f, const weyl_pattern *trial);

/// Runs those that are still wanted, on all observed entries.
weyl_status weyl_refit_methods(weyl_fill_methods *f, const weyl_pattern *real);
