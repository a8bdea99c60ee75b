// How noise varies along one side of a matrix. Its covariance there is C = R R', with a mean
// variance of 1, and W is the inverse of R.
#pragma once

#include "denoise/prepare/degenerate.h"

typedef enum {
    WEYL_SIDE_WHITE,
    WEYL_SIDE_LEVELS, ///< C is diagonal.
    WEYL_SIDE_SERIAL, ///< C is that of an autoregression of order 2 along the live lines.
    WEYL_SIDE_DENSE,
} weyl_side_kind;

typedef struct {
    weyl_side_kind kind;
    int64_t length, used; ///< All lines, and those that the fit sees.
    const double *scales; ///< 0 for a line that the fit does not see; NULL if all are 1.
    const double *levels; ///< The roots of C's diagonal; NULL if all are 1.
    double variance;      ///< The mean of C's diagonal over the used lines.
    double lags[2];       ///< WEYL_SIDE_SERIAL: the correlations at lags 1 and 2.
    double opening; ///< WEYL_SIDE_SERIAL: the log variance of the first entry, 0 if stationary.
    weyl_matrix root, inverse; ///< WEYL_SIDE_DENSE: R and W.
} weyl_noise_side;

weyl_noise_side weyl_white_side(const weyl_line_set *lines, int64_t length);

/** `variances` are in any unit, and become the side's `levels` in place. Lines with a 0 in `used`,
 * which may be NULL, are left out of the fit. */
weyl_status weyl_levels_side(const weyl_line_set *lines, int64_t length, double *variances,
                             const double *used, weyl_scratch *keep, weyl_noise_side *side,
                             weyl_error *error);

/// `covariance` is a matrix or a line of variances; `name` is for messages.
weyl_status weyl_known_side(weyl_job *job, const weyl_line_set *lines, int64_t length,
                            weyl_matrix covariance, const char *name, weyl_scratch *keep,
                            weyl_noise_side *side);

typedef enum { WEYL_WHITEN, WEYL_WHITEN_TRANSPOSED, WEYL_COLOUR } weyl_side_map;

/// Replaces each row x of `vectors` (doubles) by W x, W' x or R x.
weyl_status weyl_map_side(weyl_job *job, const weyl_noise_side *side, weyl_side_map map,
                          weyl_matrix vectors);

/// Whether whitening mixes the lines, so that it cannot be done as the matrix is read.
static inline bool weyl_side_mixes(const weyl_noise_side *side) {
    return side->kind > WEYL_SIDE_LEVELS;
}

static inline bool weyl_side_uses(const weyl_noise_side *side, int64_t line) {
    return !side->scales || side->scales[line] != 0;
}
