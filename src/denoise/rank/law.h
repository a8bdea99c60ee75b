// The law of white noise in a matrix of one shape, and how what k components leave compares with
// it.
#pragma once

#include "denoise/tuning.h"
#include "solvers/solver.h"

typedef struct {
    double rows, cols;      ///< Degrees of freedom: lines with fresh noise, less one for a mean.
    double rounding;        ///< A residual sum of squares up to this is rounding error.
    double nonzeros;        ///< Their number if most entries are zero; otherwise infinity.
    bool symmetric;         ///< Whether the noise is, which the next two then describe.
    double diagonal;        ///< Its variance on the diagonal, over that elsewhere.
    double excess_kurtosis; ///< Where known, as in a graph. It moves the edge out.
    const struct weyl_noise_test *tests; ///< From weyl_tabulate_tests, or NULL.
} weyl_noise_law;

typedef enum {
    WEYL_RESIDUAL_WHITE,
    WEYL_RESIDUAL_NOT_WHITE,
    WEYL_RESIDUAL_NONE,      ///< Only rounding error is left.
    WEYL_RESIDUAL_TOO_SMALL, ///< Too few lines to tell noise from signal: every component is kept.
    WEYL_RESIDUAL_UNTESTED,  ///< The spectrum is partial: see weyl_test_sampled_residual.
} weyl_residual_kind;

typedef struct {
    int64_t rank;
    double sigma;     ///< As given, or as measured.
    double measured;  ///< The noise level of the residual.
    double misfit;    ///< The relative excess of its spectrum's variance over white noise's.
    double threshold; ///< Only from ScreeNOT.
    weyl_residual_kind residual;
    weyl_demand demand;
} weyl_rank_estimate;

/// The law for a matrix with squared Frobenius norm `total`.
weyl_noise_law weyl_noise_law_of(double rows, double cols, weyl_type type, double total);

static inline int64_t weyl_law_size(const weyl_noise_law *law) {
    return (int64_t)(law->rows < law->cols ? law->rows : law->cols);
}

/// More values of zero than this, among `count`, mean an exact rank.
static inline int64_t weyl_most_dependent_lines(int64_t count) {
    return weyl_max(count / 8, 1);
}

static inline bool weyl_leaves_rounding(const weyl_noise_law *law, const weyl_spectrum *spectrum,
                                        int64_t k) {
    return spectrum->tails[k] <= law->rounding;
}

/// The norm, in sigmas, that the noise exceeds in about 1% of draws.
double weyl_law_edge_99(const weyl_noise_law *law);

/// The expected sum of squares of the noise that k components leave, over its variance.
double weyl_residual_freedom(const weyl_noise_law *law, int64_t k);

/// Precomputes what depends on the shape alone, for a law that serves many matrices.
weyl_status weyl_tabulate_tests(weyl_noise_law *law, weyl_scratch *keep, weyl_error *error);

/// Whether the value after the first k is too large for noise.
bool weyl_exceeds_noise(const weyl_noise_law *law, const weyl_spectrum *spectrum, int64_t k);

/// Whether k components of a whole spectrum all lie above the white noise that they leave.
bool weyl_leaves_white_noise(const weyl_noise_law *law, const weyl_spectrum *spectrum, int64_t k);

/// The noise level and the residual's tests for a rank of k.
weyl_rank_estimate weyl_estimate_at_rank(const weyl_noise_law *law, const weyl_spectrum *spectrum,
                                         int64_t k);

/// Sets `residual` and `misfit` for a partial spectrum: untested if the probes are too few.
void weyl_test_sampled_residual(const weyl_noise_law *law, const weyl_spectrum *spectrum,
                                weyl_john_statistic concentration, weyl_rank_estimate *estimate);
