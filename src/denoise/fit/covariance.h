// How noise varies along one side of a matrix. Its covariance there is C = R R', with a mean
// variance of 1, and W is the inverse of R.
#pragma once

#include "denoise/prepare/degenerate.h"

typedef enum {
    WEYL_COVARIANCE_WHITE,
    WEYL_COVARIANCE_DIAGONAL, ///< C is diagonal.
    WEYL_COVARIANCE_SERIAL,   ///< C is that of an autoregression of order 2 along the live lines.
    WEYL_COVARIANCE_DENSE,
} weyl_covariance_kind;

typedef struct {
    weyl_covariance_kind kind;
    int64_t length, used;      ///< All lines, and those that the fit sees.
    const double *scales;      ///< 0 for a line that the fit does not see; NULL if all are 1.
    const double *levels;      ///< The roots of C's diagonal; NULL if all are 1.
    double variance;           ///< The mean of C's diagonal over the used lines.
    double lags[2];            ///< WEYL_COVARIANCE_SERIAL: the correlations at lags 1 and 2.
    double first_log_variance; ///< WEYL_COVARIANCE_SERIAL: the log variance of the first entry, 0
                               ///< if stationary.
    weyl_matrix root, inverse; ///< WEYL_COVARIANCE_DENSE: R and W.
} weyl_noise_covariance;

weyl_noise_covariance weyl_white_covariance(const weyl_line_set *lines, int64_t length);

/** `variances` are in any unit, and become the side's `levels` in place. Lines with a 0 in `used`,
 * which may be NULL, are left out of the fit. */
weyl_status weyl_diagonal_covariance(const weyl_line_set *lines, int64_t length, double *variances,
                                     const double *used, weyl_scratch *keep,
                                     weyl_noise_covariance *side, weyl_error *error);

/// `covariance` is a matrix or a line of variances; `name` is for messages.
weyl_status weyl_known_covariance(weyl_job *job, const weyl_line_set *lines, int64_t length,
                                  weyl_matrix covariance, const char *name, weyl_scratch *keep,
                                  weyl_noise_covariance *side);

typedef enum { WEYL_WHITEN, WEYL_WHITEN_TRANSPOSED, WEYL_COLOUR } weyl_covariance_map;

/// That at lag 2, given the entry between.
static inline double weyl_partial_correlation(const double lags[2]) {
    return (lags[1] - lags[0] * lags[0]) / (1 - lags[0] * lags[0]);
}

/** Replaces each row x of `vectors` (doubles) by W x, W' x or R x. The rows are contiguous, unless
 * a serial or dense side whitens them. */
weyl_status weyl_apply_covariance(weyl_job *job, const weyl_noise_covariance *side,
                                  weyl_covariance_map map, weyl_matrix vectors);

/// Whether whitening mixes the lines, so that it cannot be done as the matrix is read.
static inline bool weyl_mixes_lines(const weyl_noise_covariance *side) {
    return side->kind > WEYL_COVARIANCE_DIAGONAL;
}

static inline bool weyl_uses_line(const weyl_noise_covariance *side, int64_t line) {
    return !side->scales || side->scales[line] != 0;
}
