// A noise model on trial: the matrix whitened by it, and the white model fitted there.
#pragma once

#include "denoise/fit/covariance.h"
#include "denoise/prepare/problem.h"
#include "denoise/rank/decompose.h"
#include "operator/profile.h"

enum { WEYL_ROWS, WEYL_COLS };

/// What the residual shows that white noise would not.
typedef struct {
    bool unequal[2], serial[2]; ///< Among, or along, the rows and the columns.
    double spread[2];           ///< The variance of the lines' log variances, beyond chance.
    double correlation[2];      ///< The largest at lags 1 to 3.
    double kurtosis;
} weyl_doubts;

typedef struct {
    weyl_noise noise;
    weyl_noise_side sides[2];

    weyl_operator a;    ///< The whitened matrix.
    const double *mean; ///< With `center`: the column means, weighted by the rows' noise.
    weyl_scan scan;
    weyl_noise_law model;

    weyl_white_fit fit;
    weyl_matrix vectors[2]; ///< The left and right vectors of the level's components.
    /// If this has data, the left vectors have none, and are `a` times its rows. See left.h.
    weyl_matrix left_weights;
    weyl_profile left_profile;
    weyl_doubts doubts; ///< Not for a rough fit.
    bool cautious;      ///< Whether the spectrum had no floor, and its low end set the level.

    weyl_scratch side_memory, matrix_memory, fit_memory;
} weyl_candidate;

void weyl_trial_free(weyl_candidate *trial);
#define WEYL_TRIAL(name) __attribute__((cleanup(weyl_trial_free))) weyl_candidate name = {0}

/// Empties `trial` and gives it white sides.
void weyl_begin_trial(const weyl_problem *problem, weyl_noise noise, weyl_candidate *trial);

/// Frees `to`, and leaves `from` empty.
void weyl_move_trial(weyl_candidate *to, weyl_candidate *from);

/// Sets `a`, `mean`, `scan` and `model` from the sides. The model has neither sigma nor a rank.
weyl_status weyl_whiten_trial(const weyl_problem *problem, weyl_candidate *trial);

/// A copy of the matrix less the trial's means, not whitened, in the order that its sides can map.
weyl_status weyl_read_for_sides(const weyl_problem *problem, const weyl_candidate *trial,
                                weyl_scratch *keep, weyl_matrix *copy);

/// Fits `trial->model`. A rough fit ignores the caller's solver, so that all solvers agree.
weyl_status weyl_fit_trial(const weyl_problem *problem, weyl_candidate *trial);

/// Whitens, then fits with neither the caller's sigma nor the caller's rank.
weyl_status weyl_fit_freely(const weyl_problem *problem, weyl_candidate *trial);

/// Whitens, then fits roughly what lies `lift` times above the noise: on a large matrix, `most` at
/// most.
weyl_status weyl_fit_roughly(const weyl_problem *problem, double lift, int64_t most,
                             weyl_candidate *trial);

static inline bool weyl_is_whitened(const weyl_candidate *trial) {
    return trial->sides[WEYL_ROWS].kind != WEYL_SIDE_WHITE ||
           trial->sides[WEYL_COLS].kind != WEYL_SIDE_WHITE;
}

static inline bool weyl_trial_mixes(const weyl_candidate *trial) {
    return weyl_side_mixes(trial->sides + WEYL_ROWS) || weyl_side_mixes(trial->sides + WEYL_COLS);
}

static inline bool weyl_has_doubts(const weyl_doubts *d) {
    return d->unequal[0] || d->unequal[1] || d->serial[0] || d->serial[1];
}

/// Whether the fit leaves white noise, with at most this misfit.
static inline bool weyl_is_beyond_doubt(const weyl_candidate *trial, double misfit) {
    return trial->fit.level.left == WEYL_LEFT_WHITE && trial->fit.level.misfit <= misfit &&
           !weyl_has_doubts(&trial->doubts);
}
