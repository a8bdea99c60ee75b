// What a trial's components leave.
#pragma once

#include "denoise/fit/candidate.h"

#define WEYL_SPENT_LEVERAGE 0.9 ///< A line that the fit follows this closely shows no residual.
#define WEYL_FAINT_SPREAD 0.01  ///< Log variances that vary this little count as equal.

weyl_status weyl_find_doubts(const weyl_problem *problem, const weyl_candidate *trial,
                             weyl_doubts *doubts);

/// The sums of squares of the residual's rows and columns, or of the matrix where that will do.
typedef struct {
    const double *squares[2];
    bool of_residual;
} weyl_line_sums;

weyl_status weyl_sum_residual(weyl_job *job, const weyl_candidate *trial, weyl_scratch *keep,
                              weyl_line_sums *sums);

/** The noise variance of every `step`-th line of one side, as a logarithm: NaN where there is no
 * telling. `predicted` also sees a noisy line that the fit took for a component. */
weyl_status weyl_log_variances(const weyl_problem *problem, const weyl_candidate *trial,
                               const weyl_line_sums *sums, int side, bool predicted, int64_t step,
                               double *logs);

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
double weyl_line_freedom(const weyl_problem *problem, const weyl_candidate *trial, int side);
