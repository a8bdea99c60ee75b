// Pseudo-data with light-tailed noise: P = C + S psi((Y - C) / S), where C predicts each entry from
// the others and S is a row's level times a column's. For independent noise, psi turns the variance
// into E psi^2 / (E psi')^2 (Montanari, Ruan and Yan 2018). The matrix is held tall.
#pragma once

#include "denoise/prepare/problem.h"

/// A level that shrinks to this share in a round is still mostly error of the fit. Empirical.
#define WEYL_FALLING 0.75

/// Residuals whose sizes correlate more than this, a few lines apart, are details of the signal or
/// a noisy patch. Measured on photographs.
#define WEYL_MOST_CLUSTERING 0.15

/// A line with over this multiple of the usual level is loud. Empirical.
#define WEYL_LOUDEST 2

/// A line of this leverage seems quiet, as the fit follows it. Empirical.
#define WEYL_FOLLOWED 0.4

/// Of the log of a median of sizes, times their number: 1.36 if Gaussian, 2.47 if Cauchy.
#define WEYL_MEDIAN_LOG_VARIANCE 2.5

/// The rows, or the columns. Arrays have an entry for each line, and padding.
typedef struct {
    const weyl_line_set *set;
    int64_t length;
    double *observed;          ///< Entries that are neither gaps nor on a line that is set aside.
    double *levels, *inverses; ///< Of the residual, with a median of 1.
    double *earlier;           ///< The levels of the round before.
    double *spans;             ///< The same for the data about the columns' medians.
    double *scales;            ///< What the components were whitened by.
    double *leverages;
    double *logs;       ///< The last sweep's sums of log2 |z|.
    double correlation; ///< Of neighbouring residuals, where `serial` is not 0.
    double serial;      ///< The weight of each neighbour's residual in a prediction.
} weyl_cleaned_side;

typedef struct {
    weyl_job *job;
    weyl_operator y; ///< In memory.
    bool transposed;
    weyl_cleaned_side sides[2];
    double far; ///< Gaussian noise passes this many levels anywhere in one matrix of 500.

    double *medians; ///< Of the columns.
    double span;     ///< The typical level of the data about them.
    double level;    ///< The typical level of the residual.
    double marginal; ///< Its level before neighbours predict a part of it, over `level`.
    weyl_score score;
    double noise;        ///< The standard deviation of psi(z).
    bool heavy;          ///< Whether that is clearly less than that of the z that are not far.
    bool very_heavy;     ///< Whether it is so much less that no signal explains it.
    double log_variance; ///< Of log |z|, as the sweeps take it.
    double near_square;  ///< The mean of (y - C)^2 where that is not far, over `level` squared.
    double clustering;   ///< The correlation of the sizes of residuals that lie near each other.
    bool falling; ///< Whether the last round took much off the noise: the fit is still rough.
    bool pending; ///< Whether a loud line was left out of the last fit, as it may only lag.
    bool exact;   ///< Whether most residuals are only rounding.

    int64_t rank, most_rank;
    weyl_matrix factors[2]; ///< The fit is factors[0]' factors[1]; the medians come first.
    weyl_matrix basis;      ///< Right vectors, not whitened, with some beyond the rank.

    weyl_matrix pseudo, previous; ///< The second is for a sweep that reads neighbouring rows.
    int8_t *kinds;                ///< Of each entry, with the row stride of `pseudo`.
    int64_t *far_counts;          ///< In each row.
    int64_t far_count;
    bool has_core;

    weyl_scratch memory, factor_memory;
} weyl_cleaning;

static inline bool weyl_changes_data(const weyl_cleaning *w) {
    return w->far_count > 0 || w->heavy;
}

static inline int8_t *weyl_kinds_of(const weyl_cleaning *w, int64_t row) {
    return w->kinds + row * w->pseudo.row_stride;
}

/** On a line that the fit follows, others predict nothing. An entry there is far only beyond four
 * times the usual limit, in the line's own spread. An exponential tail ends near three times. */
static inline double weyl_followed_reach(const weyl_cleaning *w, int64_t i, int64_t j) {
    return 4 * w->far * w->span * w->sides[WEYL_ROWS].spans[i] * w->sides[WEYL_COLS].spans[j];
}

/// Sets everything up to the first `pseudo`. `span` stays 0 if most entries equal their medians.
weyl_status weyl_start_cleaning(const weyl_problem *problem, weyl_cleaning *w);

/** Reads rows of the data into lines whose padding, like every line that is set aside, is NaN. */
void weyl_read_observed(const weyl_cleaning *w, int64_t first, weyl_matrix rows);

/// Takes room for a side's arrays, which start as zeros.
weyl_status weyl_alloc_side(weyl_job *job, int64_t length, weyl_scratch *keep,
                            weyl_cleaned_side *side);

/// The geometric mean of a row's level times a column's.
double weyl_mean_level(const weyl_cleaned_side sides[2]);

/** Sets a side's levels from their logarithms, each of which has `variance` over its line's
 * `observed` entries. `*change` is the root mean square change of the logarithms. */
weyl_status weyl_pool_levels(weyl_job *job, double *logs, double variance, weyl_cleaned_side *side,
                             double *change);

/// Fits the components of `pseudo`. The `first` fit keeps only those that no few entries can make.
weyl_status weyl_fit_pseudo_data(weyl_cleaning *w, bool first);

/// Writes the rows of the fit from `first` on.
void weyl_write_fit(const weyl_cleaning *w, int64_t first, weyl_matrix rows);

double weyl_fit_at(const weyl_cleaning *w, int64_t row, int64_t col);

/// Sets `level`, `score`, the sides' `serial` and what describes them, from a sample of rows.
/// Neighbours can predict an entry only once `pseudo` has been `swept` of outliers.
weyl_status weyl_choose_score(weyl_cleaning *w, bool swept);

/// Makes new pseudo-data, `kinds` and the sides' `logs`.
weyl_status weyl_sweep(weyl_cleaning *w);

/// Far entries that fill a block are signal that the fit has yet to reach: it lets them in.
weyl_status weyl_admit_core(weyl_cleaning *w);

/// Decides afresh which entries are far on the few lines that carry a component by themselves.
weyl_status weyl_settle_peaks(weyl_cleaning *w);
