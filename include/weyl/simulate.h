/// Monte Carlo checks of each theorem and law. Include weyl/weyl.h.
#ifndef WEYL_SIMULATE_H
#define WEYL_SIMULATE_H

#include "weyl/denoise.h"

typedef enum {
    WEYL_CLAIM_NORM,
    WEYL_CLAIM_SVT,
    WEYL_CLAIM_WEYL,
    WEYL_CLAIM_DAVIS_KAHAN,
    WEYL_CLAIM_WEDIN,
    WEYL_CLAIM_SEMICIRCLE,
    WEYL_CLAIM_MARCHENKO_PASTUR,
    WEYL_CLAIM_COVERAGE, ///< The bounds of weyl_denoise.
} weyl_claim;

/// Of the noise's entries. Each has variance 1, and is sub-Gaussian with level 1.
typedef enum { WEYL_DIST_GAUSSIAN, WEYL_DIST_RADEMACHER, WEYL_DIST_UNIFORM } weyl_dist;

/// The names of the values above, in their order, each list ending in NULL.
WEYL_API const char *const *weyl_claim_names(void);
WEYL_API const char *const *weyl_dist_names(void);

typedef struct {
    weyl_claim claim;
    weyl_dist dist;
    /// WEYL_UNKNOWN gives 60 x 40. Symmetric claims use `rows`, or else `cols`, for both.
    int64_t rows, cols;
    int64_t rank;   ///< Of the signal. WEYL_UNKNOWN gives 3, or what the shape allows.
    int64_t trials; ///< Default 1000.
    double delta;   ///< Default 0.01.
    weyl_run run;   ///< The result depends on its seed, and not on its threads.
} weyl_simulate_options;

/** A ratio is what happened over its bound, so one above 1 is a violation. A figure that the claim
 * lacks is NaN or -1. It holds no memory. */
typedef struct {
    weyl_claim claim;
    weyl_dist dist;
    const char *statement;
    int64_t rows, cols, rank;
    int64_t trials;
    int64_t tested; ///< Trials in which there was a bound to test.
    int64_t violations;
    double allowed_rate; ///< Of violations: 0, `delta`, or NaN where no theorem gives one.
    double mean_ratio, worst_ratio;
    int64_t lecture_violations; ///< Of the claim's weaker, usual form.
    double lecture_ratio;       ///< The mean for that form.
    double edge_rate;           ///< norm: the share of draws above sqrt(rows) + sqrt(cols).
    double law_distance; ///< The laws: the mean of the largest gap between the distributions.
} weyl_simulate_result;

WEYL_API weyl_simulate_options weyl_simulate_defaults(void);

/// @param options  NULL for the defaults.
WEYL_API weyl_status weyl_simulate(const weyl_simulate_options *options,
                                   weyl_simulate_result *result, weyl_error *error);

#endif
