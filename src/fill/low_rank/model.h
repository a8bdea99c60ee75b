// A matrix with gaps as a product of two sets of factors, each with a Gaussian posterior
// (variational Bayes PCA: Ilin and Raiko 2010). With s and t the scales of the rows and columns,
//     s_i t_j a_ij = u_i . v_j + noise of one variance.
// It sees the matrix only through passes, so it serves every storage.
#pragma once

#include "fill/pattern.h"

typedef struct {
    int64_t length, live;
    bool learns_scales; ///< Set by the caller.
    bool unequal;       ///< Whether the learnt scales differ.
    double *scales;     ///< One over each line's noise level; 0 for a line that takes no part.
    double *seen;       ///< Observed entries.
    double *totals;     ///< The whitened sum of their squares.
    double *residuals, *spent;      ///< What the fit leaves of that, and its effective parameters.
    weyl_matrix factors, variances; ///< The posterior of each line, in a row.
    weyl_matrix across;             ///< Room for the factors transposed, and for products.
    weyl_matrix covariance;         ///< The mean over the lines of the whole posterior covariance.
    /// The prior of a line's factor k has the mean `centres[k] scales[i]`, and this variance.
    double *centres, *priors;
} weyl_factor_side;

typedef struct {
    // Set by the caller.
    weyl_job *job;
    weyl_operator a; ///< 0 in the real gaps. Its line scales, if any, are the first `scales`.
    bool offset;     ///< Whether each column has a mean: factor 0, for which u_i = s_i.
    int64_t most;    ///< Components, besides the offset.
    weyl_factor_side sides[2];

    const weyl_pattern *pattern;
    int64_t count; ///< Factors.
    int64_t
        fresh;    ///< The last so many are new, and have a fixed prior until they find a direction.
    double noise; ///< The variance of the whitened noise.
    double rounding; ///< The least that `noise` can be told from 0.
    /// Of the columns' observed entries. The variances are pulled together, and are all above 0.
    double *means, *spreads;
    double *weights;    ///< Of each column's squared errors, when fits are compared.
    double held_excess; ///< How far the held-out squared errors exceeded the model's, over `noise`.
    double least_odds;  ///< Of the weakest component: see fit.c.
    bool *constant;     ///< Whether a column's observed entries are all the same.
    bool exhausted;     ///< Whether the rank stopped because nothing more stood out from the noise.
    bool settled;
    weyl_scratch memory;
} weyl_low_rank;

static inline void weyl_low_rank_free(weyl_low_rank *model) {
    weyl_release(&model->memory);
}

#define WEYL_LOW_RANK(name) __attribute__((cleanup(weyl_low_rank_free))) weyl_low_rank name

static inline int64_t weyl_rank_of(const weyl_low_rank *model) {
    return model->count - model->offset;
}

/// Grows the rank while that lowers the error on the entries that `trial` holds out.
weyl_status weyl_choose_rank(weyl_low_rank *model, const weyl_pattern *trial);

/** Carries on at that rank with the gaps of `pattern`, until a sweep's change is `tolerance` of the
 * estimate's own squared error. */
weyl_status weyl_refit_low_rank(weyl_low_rank *model, const weyl_pattern *pattern,
                                double tolerance);

/** The prediction at each gap of the model's pattern, in the units of `a` without line scales, and
 * unless NULL its variance, noise included. Both are 0 on a line that takes no part. */
void weyl_predict_low_rank(const weyl_low_rank *model, double *values, double *variances);

/// The expected sum of the estimate's squared errors over all entries, in those units.
double weyl_low_rank_loss(const weyl_low_rank *model);

// The steps of a fit.

/// Counts the observed entries, and starts the scales, with no component.
weyl_status weyl_start_low_rank(weyl_low_rank *model, const weyl_pattern *pattern);

/// Follows a change of the pattern or the scales.
weyl_status weyl_count_totals(weyl_low_rank *model);

/// Makes room for `count` factors, keeping those that there are.
weyl_status weyl_reserve_factors(weyl_low_rank *model, int64_t count);

/// The posterior of each line of one side, given the other side.
weyl_status weyl_solve_side(weyl_low_rank *model, int side);

/// Estimates the lines' noise levels from the last solution of both sides.
weyl_status weyl_update_scales(weyl_low_rank *model);

/// The first scales of the columns, from their variances.
weyl_status weyl_first_scales(weyl_low_rank *model);

/// Makes the factors of each side uncorrelated, strongest first, leaving their product as it is.
weyl_status weyl_rotate_factors(weyl_low_rank *model);

/// Whether the fit leaves only rounding.
static inline bool weyl_is_exact(const weyl_low_rank *model) {
    return model->noise <= 4 * model->rounding;
}

/// The variance of a new entry of a column about the mean of those that were seen.
static inline double weyl_variance_about_mean(const weyl_low_rank *model, int64_t col) {
    return model->spreads[col] * (1 + 1 / fmax(model->sides[1].seen[col], 1));
}

/// `a` with the model's scales, in double precision.
static inline weyl_operator weyl_whitened(const weyl_low_rank *model) {
    weyl_operator a = model->a;
    a.type = WEYL_FLOAT64;
    a.purpose = WEYL_SCAN_ALL;
    a.adjust.row_scale = model->sides[0].scales;
    a.adjust.col_scale = model->sides[1].scales;
    return a;
}
