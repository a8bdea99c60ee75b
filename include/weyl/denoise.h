/// Estimating Theta from Y = Theta + noise. Include weyl/weyl.h.
#ifndef WEYL_DENOISE_H
#define WEYL_DENOISE_H

#include "weyl/blocks.h"
#include "weyl/certificate.h"

/// What becomes of a singular value.
typedef enum {
    WEYL_RULE_SHRINK,    ///< Shrunk for the least squared error.
    WEYL_RULE_SVT,       ///< Kept whole above 2 tau, the sub-Gaussian bound on the noise.
    WEYL_RULE_HARD,      ///< Kept whole above the best hard threshold.
    WEYL_RULE_SOFT,      ///< Reduced by the noise edge.
    WEYL_RULE_OPERATOR,  ///< Shrunk for the least error in the operator norm.
    WEYL_RULE_NUCLEAR,   ///< Shrunk for the least error in the nuclear norm.
    WEYL_RULE_SCREENOT,  ///< Kept whole above a threshold that allows any correlation in the noise.
    WEYL_RULE_OPTSHRINK, ///< Shrunk for the least squared error under such noise.
} weyl_rule;

typedef enum {
    WEYL_NOISE_AUTO,  ///< White if that fits, or else the model below that does.
    WEYL_NOISE_WHITE, ///< Independent entries of one variance.
    /// Only that u'Ev is sub-Gaussian with level `sigma`, which must be given, for unit u and v.
    WEYL_NOISE_SUBGAUSSIAN,
    WEYL_NOISE_UNEQUAL, ///< Independent entries, with a level for each row and each column.
    WEYL_NOISE_POISSON, ///< Counts.
    /// Serially correlated along one side if that fits, or else any correlation, by optshrink.
    WEYL_NOISE_CORRELATED,
    WEYL_NOISE_COUNTS, ///< Counts of any spread, 0/1 and 0/1/2 data, and graphs.
    WEYL_NOISE_SPARSE, ///< Independent entries of any law, most of which may be zero.
    /// Outliers and heavy tails are taken out first, and the rest is as under auto.
    WEYL_NOISE_ROBUST,
} weyl_noise;

typedef enum {
    WEYL_SOLVER_AUTO,
    WEYL_SOLVER_EXACT,   ///< LAPACK's QR and SVD, in double precision.
    WEYL_SOLVER_GRAM,    ///< The eigenvalues of Y'Y.
    WEYL_SOLVER_LANCZOS, ///< Block Lanczos, which computes only what the rule keeps.
} weyl_solver;

typedef enum { WEYL_FIT_GOOD, WEYL_FIT_POOR } weyl_fit;

/// The sides whose lines run in time, wavelength or space, so that neighbours are alike.
typedef enum {
    WEYL_ORDERED_NONE,
    WEYL_ORDERED_ROWS,
    WEYL_ORDERED_COLS,
    WEYL_ORDERED_BOTH
} weyl_ordered;

/// The range in which estimates are kept.
typedef enum {
    WEYL_SUPPORT_REAL,    ///< None: the estimate is the product of the factors.
    WEYL_SUPPORT_COUNTS,  ///< 0 or more.
    WEYL_SUPPORT_BINARY,  ///< From 0 to 1.
    WEYL_SUPPORT_TERNARY, ///< From 0 to 2, as for genotypes.
} weyl_support;

/// The names of the values above, in their order, each list ending in NULL.
WEYL_API const char *const *weyl_rule_names(void);
WEYL_API const char *const *weyl_noise_names(void);
WEYL_API const char *const *weyl_solver_names(void);
WEYL_API const char *const *weyl_fit_names(void);
WEYL_API const char *const *weyl_ordered_names(void);
WEYL_API const char *const *weyl_support_names(void);

#define WEYL_UNKNOWN (-1) ///< For `sigma`, `rank` and `max_rank`: take it from the data.

typedef struct {
    weyl_rule rule;
    weyl_noise noise;
    weyl_solver solver;
    double sigma; ///< The noise's standard deviation per entry, or WEYL_UNKNOWN.
    /** The number of components to keep, or WEYL_UNKNOWN. It replaces the rule's threshold. The
     * rules that shrink still give weight 0 to a component that lies inside the noise. */
    int64_t rank;
    /// The bounds, and screenot, assume at most this true rank. WEYL_UNKNOWN: as the data suggests.
    int64_t max_rank;
    double delta; ///< The probability with which a bound may fail. Default 0.01.
    bool center;  ///< Subtract the column means first, and add them to the estimate.
    /** The noise's covariance between rows, and between columns, up to a factor: a square matrix,
     * or one line of variances. With NULL `data` that side is white. */
    weyl_matrix row_cov, col_cov;
    /// Names for messages and notes to use beside numbers. Either may be NULL.
    const char *const *row_names, *const *col_names;
    weyl_run run;
    weyl_ordered ordered; ///< The rule shrink filters the vectors along these, where that helps.
} weyl_denoise_options;

/** The estimate is `u diag(s) vt`, plus `mean` in every row. Arrays without a stated length have
 * `rank` entries. Matrices have the input's type. Free it with weyl_denoise_free. */
typedef struct {
    int64_t rows, cols;
    int64_t rank;
    /// Root mean square noise per entry of the lines that carry noise. NaN if `unchanged` has data.
    double sigma;
    /** The same for each row and column, or NULL for white noise. An entry's level is the product
     * of its two over `sigma`. Where these are set, `threshold`, `observed` and `bounds` are those
     * of the whitened matrix. */
    double *row_noise, *col_noise;
    double threshold; ///< Singular values of the input up to this were dropped.
    weyl_noise noise; ///< The model used.
    weyl_rule rule;
    weyl_solver solver;  ///< The solver that gave the result.
    int64_t passes;      ///< How often the whole matrix was read.
    weyl_fit fit;        ///< Poor if what was removed does not look like the model's noise.
    int64_t missing;     ///< Entries that were filled in.
    double expected_mse; ///< An estimate of the mean squared error per entry.
    double *observed;    ///< The kept singular values of the input.
    double *s;           ///< The singular values of the estimate, descending.
    double *left_cosines, *right_cosines; ///< Estimated overlap of each component with the truth.
    weyl_certificate *bounds;
    bool symmetric;         ///< Whether the input was, and so the estimate is. Never with `center`.
    double *eigenvalues;    ///< If symmetric, `s` with signs; the rows of `vt` are their vectors.
    weyl_matrix u;          ///< rows x rank, orthonormal columns.
    weyl_matrix vt;         ///< rank x cols, orthonormal rows.
    weyl_matrix projection; ///< cols x rank: a row's scores are (row - mean) projection.
    /// With `center`: the column means of the rows in the fit, weighted by their noise. Else NULL.
    double *mean;
    /** A copy of the input if noise could not be told from signal; `expected_mse` and the cosines
     * are then NaN. Otherwise `data` is NULL. */
    weyl_matrix unchanged;
    /** Every singular value of the matrix as it was fitted (centred, whitened, filled), if the
     * solver found them all; else NULL. That matrix had `fitted_rows` x `fitted_cols` degrees of
     * freedom. */
    double *spectrum;
    int64_t spectrum_count, fitted_rows, fitted_cols;
    weyl_entry_list outliers; ///< The entries that were replaced as outliers, by row.
    double *outlier_values;   ///< What the input had there, or NULL if there are none.
    /** An entry of a new row that is further than this from its fit, in a column of average noise,
     * is taken for a gap. NaN or 0: there is no limit. */
    double outlier_limit;
    /** The rows and columns with nothing observed, ascending from 0. Their vectors are 0 and their
     * estimate is NaN. With a negative `empty_row_count`, as in a model file of format 1, such
     * lines get the average of the others. */
    int64_t *empty_rows, *empty_cols, empty_row_count, empty_col_count;
    weyl_notes notes;
    void *memory; ///< Private.
    /** The variance of each component's scores, and its share of the sum of the input columns'
     * variances. Both are about the mean, with or without `center`. */
    double *explained_variance, *explained_variance_ratio;
    weyl_ordered filtered; ///< The sides along which the vectors were filtered.
    weyl_support support;  ///< The estimate is mapped into this range, entry by entry.
    double *col_leverage;  ///< For counts: how much of an entry of each column is in its estimate.
    /** For counts with many zeros, whose floor is smooth: the columns' means, and the weights of a
     * row's scores in its total over the average row's. Else NULL. */
    double *col_means, *depth_weights;
    /** The number of components to use downstream: `rank`, or without a floor those that are more
     * signal than noise. WEYL_UNKNOWN if `unchanged` has data. */
    int64_t useful_rank;
    /// Whether the spectrum has no flat floor of noise. `sigma` is then a cautious working level.
    bool floorless;
    double sigma_limit; ///< If so, an estimate of the most that sigma can be; else NaN.

    /** For weyl_diagnose: the mean Q of the fitted rows that are not far out, and its squared
     * coefficient of variation. NaN where they were not measured. */
    double fitted_q, fitted_q_spread;
    /** Whether the fit took constant rows to hold no noise, or only rows of zeros, where that
     * differs from shrinking them. New rows of that kind are then not shrunk either. */
    bool constant_rows, zero_rows;
} weyl_denoise_result;

WEYL_API weyl_denoise_options weyl_denoise_defaults(void);

/** Finds the rank and noise level of `y` and estimates its signal. NaN is a missing value.
 * @param options  NULL for the defaults.
 * @param result   On failure it is zeroed, and freeing it is harmless. */
WEYL_API weyl_status weyl_denoise(const weyl_matrix *y, const weyl_denoise_options *options,
                                  weyl_denoise_result *result, weyl_error *error);

/// The same for a matrix that is read in blocks. weyl_estimate builds its estimate in blocks.
WEYL_API weyl_status weyl_denoise_blocks(const weyl_blocks *y, const weyl_denoise_options *options,
                                         weyl_denoise_result *result, weyl_error *error);

WEYL_API void weyl_denoise_free(weyl_denoise_result *result);

/** Writes rows `first_row` to `first_row + out->rows - 1` of the estimate to `out`, which has
 * `cols` columns and either type. It reads only `u`, `s`, `vt`, `mean`, `symmetric`, `unchanged`,
 * and `support` with its three arrays.
 * @param run  NULL for the defaults. */
WEYL_API weyl_status weyl_estimate(const weyl_denoise_result *model, int64_t first_row,
                                   const weyl_matrix *out, const weyl_run *run, weyl_error *error);

/// Writes the scores of the fitted rows, `u diag(s)`, to `out` (rows x rank).
WEYL_API weyl_status weyl_fitted_scores(const weyl_denoise_result *model, const weyl_matrix *out,
                                        const weyl_run *run, weyl_error *error);

/** Writes the component scores of new rows `y` to `out` (y->rows x rank). It reads only
 * `projection` and `mean`, and `u`, `s` and `vt` if `y` has NaN: such a row is scored from its
 * other entries. On the fitted rows the scores are `u diag(s)`, unless a row was constant or had
 * gaps, or its noise was correlated with other rows'. */
WEYL_API weyl_status weyl_scores(const weyl_denoise_result *model, const weyl_matrix *y,
                                 const weyl_matrix *out, const weyl_run *run, weyl_error *error);

/// Writes new rows `y`, cleaned, to `out` (the same shape): their scores times `vt`, plus `mean`.
WEYL_API weyl_status weyl_transform(const weyl_denoise_result *model, const weyl_matrix *y,
                                    const weyl_matrix *out, const weyl_run *run, weyl_error *error);

/** Writes coordinates of rows, for neighbours, clusters and classifiers, to `out` (rows x rank).
 * They are in units of the noise. Under the models poisson and counts they compare ratios, and
 * each row has length 1, so that its total plays no part.
 * @param scores  Of new rows, from weyl_scores; or NULL for the fitted rows. */
WEYL_API weyl_status weyl_embedding(const weyl_denoise_result *model, const weyl_matrix *scores,
                                    const weyl_matrix *out, const weyl_run *run, weyl_error *error);

/** Writes the rate behind each of the counts `y` to `out` (the same shape). It keeps that part of
 * an entry's distance from the estimate which a second sample would repeat.
 * @param evidence  NULL if `y` has all the rows. For a block of them, the sum over all blocks of
 *                  what weyl_dispersion_evidence gives. */
WEYL_API weyl_status weyl_rates(const weyl_denoise_result *model, const weyl_matrix *y,
                                const weyl_matrix *evidence, const weyl_matrix *out,
                                const weyl_run *run, weyl_error *error);

enum { WEYL_DISPERSIONS = 13 };

/// Writes each column's log-likelihood at each dispersion to `out` (WEYL_DISPERSIONS x cols).
WEYL_API weyl_status weyl_dispersion_evidence(const weyl_denoise_result *model,
                                              const weyl_matrix *y, const weyl_matrix *out,
                                              const weyl_run *run, weyl_error *error);

/// The columns of weyl_diagnose's output, and their number.
enum { WEYL_T2, WEYL_Q, WEYL_T2_P_VALUE, WEYL_Q_P_VALUE, WEYL_DIAGNOSTICS };

/** Writes to `out` (y->rows x WEYL_DIAGNOSTICS) how far each row is from the model: Hotelling's T2
 * of its scores, and the sum of squares Q that the components leave, in units of the noise. Each
 * p-value estimates the chance that a new row with Gaussian scores is as far out. NaN is a gap. */
WEYL_API weyl_status weyl_diagnose(const weyl_denoise_result *model, const weyl_matrix *y,
                                   const weyl_matrix *out, const weyl_run *run, weyl_error *error);

#endif
