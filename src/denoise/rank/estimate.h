// The noise level and the number of components above it, for white noise, from a spectrum alone.
#pragma once

#include "solvers/solver.h"

/// With a misfit above this the spectrum has no flat floor, and the matrix no clear rank.
#define WEYL_NO_FLOOR 0.15

/// What is known before the spectrum is seen.
typedef struct {
    double rows, cols; ///< Degrees of freedom: lines with fresh noise, less one for a mean.
    double rounding;   ///< A residual sum of squares up to this is rounding error.
    double sigma;      ///< Or WEYL_UNKNOWN.
    int64_t rank;      ///< Or WEYL_UNKNOWN.
    double guard;      ///< With `sigma` given, values above `guard * sigma` are components.
    int64_t most;      ///< A limit on the rank that is found.
    /// Whether only the components are wanted, to a few digits, with no verdict. With neither
    /// `sigma` nor `rank`, they are those above `guard` times the usual threshold.
    bool rough;
    bool whole;     ///< Whether every singular value is needed.
    bool empirical; ///< Whether ScreeNOT sets the rank, with `bound` as its limit.
    int64_t bound;
    bool symmetric;         ///< Whether the noise is, which the next two then describe.
    double diagonal;        ///< Its variance on the diagonal, over that elsewhere.
    double excess_kurtosis; ///< Where known, as in a graph. It moves the edge out.
    const struct weyl_noise_test *tests; ///< From weyl_tabulate_tests, or NULL.
} weyl_noise_law;

typedef enum {
    WEYL_LEFT_WHITE,
    WEYL_LEFT_NOT_WHITE,
    WEYL_LEFT_NOTHING,    ///< Only rounding error is left.
    WEYL_LEFT_TOO_LITTLE, ///< Too few lines to tell noise from signal: every component is kept.
    WEYL_LEFT_UNTESTED,   ///< The spectrum is partial: see weyl_judge_sampled.
} weyl_leftover;

typedef struct {
    int64_t rank;
    double sigma;     ///< As given, or as measured.
    double measured;  ///< The noise level of what is left.
    double misfit;    ///< How far the width of its spectrum is from white noise's, beyond chance.
    double threshold; ///< Only for an empirical model.
    weyl_leftover left;
    weyl_demand demand;
} weyl_rank_estimate;

/// The model of a matrix with squared Frobenius norm `total`, with nothing given.
weyl_noise_law weyl_noise_law_of(double rows, double cols, weyl_type type, double total);

static inline int64_t weyl_model_size(const weyl_noise_law *model) {
    return (int64_t)(model->rows < model->cols ? model->rows : model->cols);
}

/// The level, in sigmas, that the model's noise exceeds in about 1% of draws.
double weyl_model_guard(const weyl_noise_law *model);

/// Precomputes what depends on the shape alone, for a model that serves many matrices.
weyl_status weyl_tabulate_tests(weyl_noise_law *model, weyl_scratch *keep, weyl_error *error);

weyl_rank_estimate weyl_find_level(const weyl_noise_law *model, const weyl_spectrum *spectrum);

/// Sets `left` and `misfit` for a partial spectrum: untested if the probes are too few to say
/// white.
void weyl_judge_sampled(const weyl_noise_law *model, const weyl_spectrum *spectrum,
                        weyl_john_statistic concentration, weyl_rank_estimate *level);

/// Whether a given sigma is clearly not the level of what is left.
bool weyl_sigma_misfits(const weyl_noise_law *model, const weyl_rank_estimate *level);
