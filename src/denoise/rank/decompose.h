// Fitting the white noise model to an operator, with any solver and on either side.
#pragma once

#include "denoise/rank/method.h"

typedef struct {
    weyl_rank_estimate estimate;
    weyl_decomposition found; ///< Its vectors lie along the shorter side.
    weyl_operator tall;       ///< The operator, or its transpose if `transposed`.
    bool transposed;
} weyl_white_fit;

/// `scan` is that of `a`. Results are taken from `keep`.
weyl_status weyl_fit_white(weyl_job *job, const weyl_operator *a, const weyl_scan *scan,
                           const weyl_noise_law *law, const weyl_rank_settings *settings,
                           weyl_solver solver, weyl_scratch *keep, weyl_white_fit *fit);

/// The first `count` singular vectors of both sides, as rows of doubles.
weyl_status weyl_fit_vectors(weyl_job *job, const weyl_white_fit *fit, int64_t count,
                             weyl_scratch *keep, weyl_matrix *left, weyl_matrix *right);

/// Whether the whole spectrum would take minutes, or outweigh a large matrix of mostly zeros.
bool weyl_is_too_large_for_gram(const weyl_noise_law *law);
