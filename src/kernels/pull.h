// The entrywise steps of the fit that resists outliers. Arrays are padded to 8 doubles.
#pragma once

#include <stdint.h>

enum { WEYL_NEAR, WEYL_FAR, WEYL_GAP };

/// The range to which |z| is held before its logarithm, so that no entry sets its line's level.
#define WEYL_LEAST_LOGGED 0x1p-6
#define WEYL_MOST_LOGGED 8.0
/// Residuals are held to this many levels, so that their powers stay finite.
#define WEYL_FARTHEST 1e6

/// psi(z) = gain z / (1 + |z / width|^power) + offset, for a power of 1, 2 or 8.
typedef struct {
    int power;
    double width, gain, offset;
} weyl_score;

/// One row, whose residuals are z_j = (y_j - guess_j) / (level levels_j).
typedef struct {
    const double *y, *guess, *levels, *inverse_levels;
    double level;
    double far;     ///< The |z| beyond which an entry is WEYL_FAR.
    double *pseudo; ///< Receives guess + level levels psi(z), or the guess where y is NaN.
    int8_t *kinds;  ///< Receives WEYL_NEAR, WEYL_FAR or WEYL_GAP.
    double *logs;   ///< log2 |z| is added to these, to within 0.09.
    double log_sum; ///< Receives the sum of those logarithms.
    int64_t far_count;
} weyl_pulled_row;

typedef struct {
    /// fit -= h / (1 - h) (data - fit), where 1 - h_j = max((1 - leverage) (1 - leverages_j), 1/2).
    void (*leave_out)(double *fit, const double *data, double leverage, const double *leverages,
                      int64_t length);
    void (*pull)(const weyl_score *score, weyl_pulled_row *row, int64_t length);
} weyl_pull_kernels;
