/// A spectrum beside that of noise, with data or before there is any. Include weyl/weyl.h.
#ifndef WEYL_SPECTRUM_H
#define WEYL_SPECTRUM_H

#include "weyl/denoise.h"

/** From `sigma` on, a field is NaN, NULL or -1 if the matrix is too small to tell noise from
 * signal. Free it with weyl_spectrum_free. */
typedef struct {
    int64_t rows, cols;
    int64_t count;  ///< min(rows, cols).
    double *values; ///< Descending: the singular values or, if symmetric, the eigenvalues.
    double frobenius;
    bool symmetric;
    const char *law;     ///< "semicircle" if symmetric, else "marchenko-pastur".
    double sigma;        ///< Of white noise, as weyl_denoise estimates it.
    double edge;         ///< About where that noise's values end.
    int64_t rank;        ///< The components that weyl_denoise keeps.
    const char *fit;     ///< "good" or "poor".
    double law_distance; ///< The largest gap between the law's distribution and the other values'.
    int64_t bins;        ///< Of a histogram of those values, which spans the law's range.
    double *bin_centers;
    int64_t *bin_counts; ///< The end bins take in what lies beyond them.
    double *bin_expected;
    weyl_notes notes;
    void *memory;           ///< Private.
    int64_t numerical_rank; ///< The values that are more than rounding.
    /** Horn's parallel analysis: the leading eigenvalues of the columns' correlation matrix that
     * pass the 95th percentile of chance. -1 if the matrix is symmetric or too small. */
    int64_t parallel_rank;
} weyl_spectrum_result;

/** All values of `y`, each within 1e-10 of the largest, and how they fit the law of white noise.
 * Rows with NaN are left out, and `rows` counts the others.
 * @param run     NULL for the defaults.
 * @param result  On failure it is zeroed, and freeing it is harmless. */
WEYL_API weyl_status weyl_spectrum_of(const weyl_matrix *y, const weyl_run *run,
                                      weyl_spectrum_result *result, weyl_error *error);

WEYL_API void weyl_spectrum_free(weyl_spectrum_result *result);

typedef struct {
    int64_t rows, cols;
    double sigma; ///< Default 1.
    int64_t rank; ///< Of the signal. Default 1.
    double delta; ///< Default 0.01.
} weyl_bounds_options;

/// It holds no memory. Levels are singular values, and errors are mean squares per entry.
typedef struct {
    int64_t rows, cols, rank;
    double sigma, delta;
    double tau;              ///< Bounds the norm of sub-Gaussian noise.
    double gaussian_norm;    ///< Bounds the norm of independent Gaussian noise.
    double tracy_widom_edge; ///< An estimate of the level that norm exceeds with chance `delta`.
    double edge;             ///< sigma (sqrt(rows) + sqrt(cols)), which is no bound.
    double threshold;        ///< Of the default rule.
    double
        weakest_detectable; ///< An estimate: a weaker true value leaves no trace in the spectrum.
    double weakest_kept;    ///< An estimate: the default rule keeps this one in half of all draws.
    double expected_mse;    ///< An estimate, for strong components.
    double svt_mse_bound;   ///< Bounds the error of the rule svt: 9 rank tau^2 / (rows cols).
    double lecture_mse_bound; ///< The same with the usual constant, 144.
} weyl_bounds_result;

WEYL_API weyl_bounds_options weyl_bounds_defaults(void);

/// Plans an experiment: what noise of this shape and level hides, and the error that it leaves.
WEYL_API weyl_status weyl_bounds(const weyl_bounds_options *options, weyl_bounds_result *result,
                                 weyl_error *error);

#endif
