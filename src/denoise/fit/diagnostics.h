// What a candidate's components leave.
#pragma once

#include "denoise/fit/candidate.h"

/// A smaller correlation between neighbours in a residual is passed over. Empirical.
#define WEYL_LEAST_CORRELATION 0.1

weyl_status weyl_diagnose_residual(const weyl_problem *problem, const weyl_candidate *candidate,
                                   weyl_diagnostics *diagnostics);

/// The sums of squares of the residual's rows and columns, or of the matrix where that will do.
typedef struct {
    const double *squares[2];
    bool of_residual;
} weyl_line_sums;

weyl_status weyl_sum_residual(weyl_job *job, const weyl_candidate *candidate, weyl_scratch *keep,
                              weyl_line_sums *sums);

/** The noise variance of every `step`-th line of one side, as a logarithm: NaN where there is no
 * telling. `predicted` also sees a noisy line that the fit took for a component. */
weyl_status weyl_log_variances(const weyl_problem *problem, const weyl_candidate *candidate,
                               const weyl_line_sums *sums, int side, bool predicted, int64_t step,
                               double *logs);

/** A few lines far above all others may be variables of their own, such as a time. They get the
 * level of the loudest of the rest, and so stay in the estimate as components. Returns how many. */
int weyl_spare_isolated(double *logs, int64_t count);

/// How logarithms of variances scatter, against what chance gives.
typedef struct {
    double mean;
    double excess; ///< Their variance, less that of chance.
    double ratio;  ///< Their variance over that of chance.
    double score;  ///< The ratio's distance from 1, in standard errors.
} weyl_spread;

/// `freedom` is each variance's degrees of freedom.
weyl_spread weyl_spread_of(const double *logs, int64_t count, double freedom);

/// The degrees of freedom in the average line of one side.
double weyl_line_freedom(const weyl_candidate *candidate, int side);
