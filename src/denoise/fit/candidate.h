// A candidate noise model: the matrix whitened by it, and the white model fitted there.
#pragma once

#include "denoise/fit/covariance.h"
#include "denoise/prepare/input.h"
#include "denoise/rank/decompose.h"
#include "denoise/rank/stein.h"
#include "operator/profile.h"

/// What the residual shows that white noise would not.
typedef struct {
    bool unequal[2], serial[2]; ///< Among, or along, the rows and the columns.
    double spread[2];           ///< The variance of the lines' log variances, beyond chance.
    double correlation[2];      ///< The largest at lags 1 to 3.
    /// The sizes at lags 1 and 2 together, with or without what the components took, whichever is
    /// more; or 0 if chance explains that.
    double near_correlation[2];
    double kurtosis;
    bool traced, trace[2]; ///< Whether a closer look was taken, and found any serial correlation.
} weyl_diagnostics;

/// What noise/levelled.c finds beside the scales, which are not the lines' own levels there.
typedef struct {
    double edge;       ///< The sigma of white noise whose spectrum ends where this one does; or 0.
    double sigma;      ///< The root mean square of the noise, not whitened.
    double *levels[2]; ///< The same for each line, over `sigma`.
    double dispersion; ///< The noise's variance over the mean of the entries.
    double poisson;    ///< Like `edge`, for Poisson noise alone, if no more is blamed; or 0.
    bool unclear;      ///< Whether the rank was still rising, or left no floor.
} weyl_levelling;

typedef struct {
    weyl_input *input;
    weyl_noise noise;
    weyl_rule rule;
    weyl_noise_covariance cov[2]; ///< Between the rows, and between the columns.
    double implied_sigma;         ///< The level that the family predicts, or NaN.
    weyl_levelling levelled;

    weyl_operator a;    ///< The whitened matrix.
    const double *mean; ///< With `center`: the column means, weighted by the rows' noise.
    weyl_scan scan;
    weyl_noise_law law;
    weyl_rank_settings settings;

    weyl_white_fit fit;
    weyl_matrix vectors[2]; ///< The left and right vectors of the components.
    int64_t stored_vectors; ///< How many there are in memory, which may be more.
    /// If this has data, the left vectors have none, and are `a` times its rows. See vectors.h.
    weyl_matrix left_weights;
    weyl_profile left_profile;
    weyl_diagnostics diagnostics; ///< Not for a rough fit.
    /// Whether the spectrum has no floor. `stein` then sets the estimate's sigma and its weights.
    bool floorless;
    weyl_stein_fit stein;

    const char
        *skipped; ///< A step that the matrix was too large for, or NULL. The fit is then poor.

    weyl_scratch cov_memory, matrix_memory, fit_memory;
} weyl_candidate;

void weyl_candidate_free(weyl_candidate *candidate);
#define WEYL_CANDIDATE(name) __attribute__((cleanup(weyl_candidate_free))) weyl_candidate name = {0}

/// Gives `candidate` white covariances and no fit. It keeps its input.
void weyl_reset_candidate(const weyl_problem *problem, weyl_noise noise, weyl_candidate *candidate);

/// Makes `to` a reset candidate that shares the input of `from`.
void weyl_branch_candidate(const weyl_problem *problem, const weyl_candidate *from,
                           weyl_noise noise, weyl_candidate *to);

/// Frees `to`, and leaves `from` empty.
void weyl_move_candidate(weyl_candidate *to, weyl_candidate *from);

/// Sets `a`, `mean`, `scan` and `law` from the covariances, and `settings` to the defaults.
weyl_status weyl_whiten_candidate(const weyl_problem *problem, weyl_candidate *candidate);

/// The same without a new copy, after new levels for a side that was white when the other was
/// filtered.
weyl_status weyl_level_copy(const weyl_problem *problem, int side, weyl_candidate *candidate);

/// A copy of the matrix less the candidate's means, not whitened, in the order that its filters
/// need.
weyl_status weyl_read_centred(const weyl_problem *problem, const weyl_candidate *candidate,
                              weyl_scratch *keep, weyl_matrix *copy);

/// What the caller's sigma is multiplied by to be that of the candidate's matrix.
static inline double weyl_sigma_scale(const weyl_problem *problem,
                                      const weyl_candidate *candidate) {
    return problem->scale * sqrt(1 - candidate->input->share);
}

/// The spike model, on which the weights rest, assumes a rank well below the shorter side.
static inline bool weyl_has_low_rank(const weyl_candidate *candidate) {
    return 4 * candidate->fit.estimate.rank <= weyl_law_size(&candidate->law);
}

static inline bool weyl_is_whitened(const weyl_candidate *candidate) {
    return candidate->cov[WEYL_ROWS].kind != WEYL_COVARIANCE_WHITE ||
           candidate->cov[WEYL_COLS].kind != WEYL_COVARIANCE_WHITE;
}

static inline bool weyl_is_levelled(const weyl_candidate *candidate) {
    return candidate->levelled.edge > 0;
}

static inline bool weyl_candidate_mixes(const weyl_candidate *candidate) {
    return weyl_mixes_lines(candidate->cov + WEYL_ROWS) ||
           weyl_mixes_lines(candidate->cov + WEYL_COLS);
}

static inline bool weyl_shows_structure(const weyl_diagnostics *d) {
    return d->unequal[0] || d->unequal[1] || d->serial[0] || d->serial[1];
}

/// Whether the fit leaves white noise, with at most this misfit.
static inline bool weyl_residual_is_white(const weyl_candidate *candidate, double misfit) {
    return candidate->fit.estimate.residual == WEYL_RESIDUAL_WHITE &&
           candidate->fit.estimate.misfit <= misfit &&
           !weyl_shows_structure(&candidate->diagnostics);
}
