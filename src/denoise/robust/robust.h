// Deciding whether to fit the data or pseudo-data without its outliers and heavy tails.
#pragma once

#include "denoise/fit/inspect.h"
#include "denoise/robust/cleaning.h"

/// Fits the noise model of a prepared problem.
typedef weyl_status weyl_model_fitter(weyl_problem *problem, weyl_candidate *candidate);

typedef struct {
    weyl_findings findings;       ///< Of the fit that was kept.
    weyl_denoise_options options; ///< The caller's, with the noise model that the fits use.
    bool asked;                   ///< Whether the caller named the robust model.
    bool guarded;                 ///< Whether the options and the data allow for it.
    double least_residual;        ///< Of the outliers, if regression chose them.
    weyl_cleaning cleaning;
} weyl_robust_fit;

void weyl_robust_fit_free(weyl_robust_fit *robust);

/** Replaces `problem` and `candidate` by a fit of pseudo-data, where that does better. `blank` is
 * the problem before it was prepared. */
weyl_status weyl_treat_outliers(const weyl_problem *blank, weyl_model_fitter *fit,
                                weyl_problem *problem, weyl_candidate *candidate,
                                weyl_robust_fit *robust);

/// Adds the outliers, and what new rows need, to a result that has been published.
weyl_status weyl_publish_outliers(const weyl_problem *problem, const weyl_candidate *candidate,
                                  const weyl_robust_fit *robust, weyl_denoise_result *result);
