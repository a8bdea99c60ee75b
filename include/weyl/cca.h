/// Canonical correlation analysis of two tables with the same rows. Include weyl/weyl.h.
#ifndef WEYL_CCA_H
#define WEYL_CCA_H

#include "weyl/whiten.h"

/// For `ridge`: none, unless the columns outnumber the rows; then WEYL_RIDGE_AUTO.
#define WEYL_RIDGE_IF_NEEDED (-1)

typedef enum { WEYL_SIDE_X, WEYL_SIDE_Y } weyl_side;

/// What the tests, the folds and the bootstrap may do to the order of the rows.
typedef enum {
    WEYL_SHUFFLE_AUTO,  ///< Shift if both tables are serially correlated, else rows.
    WEYL_SHUFFLE_ROWS,  ///< The rows, or with `groups` the groups, are independent.
    WEYL_SHUFFLE_SHIFT, ///< The rows are a series, whose neighbours stay together.
} weyl_shuffle;

/// The names of these values, in their order, ending in NULL.
WEYL_API const char *const *weyl_shuffle_names(void);

typedef struct {
    int64_t components; ///< Pairs to keep. 0: all, or at most 10 with a ridge.
    /** From 0 to 1: each table's correlation matrix R becomes (1 - ridge) R + ridge I.
     * WEYL_RIDGE_AUTO chooses it by cross-validation. Default WEYL_RIDGE_IF_NEEDED. */
    double ridge;
    int64_t permutations;  ///< For the permutation tests. 0: none.
    int64_t folds;         ///< For the held-out correlations. 0: none, or 5 with a ridge.
    int64_t bootstrap;     ///< Resamples for `stability`. 0: none.
    bool center;           ///< Default true.
    weyl_matrix confounds; ///< Columns to regress out of both tables. All zeros: none.
    /// Names for messages and notes to use beside numbers. Any may be NULL.
    const char *const *row_names, *const *x_names, *const *y_names, *const *confound_names;
    weyl_run run;
    weyl_shuffle shuffle;
    /// One column, in which rows that depend on each other have the same number. All zeros: none.
    weyl_matrix groups;
} weyl_cca_options;

/** Arrays without a stated length have `components` entries, and are NULL if not computed, as a
 * number is NaN. Matrices have one column per pair, and are float32 if both tables are.
 * Free it with weyl_cca_free. */
typedef struct {
    int64_t rows, cols; ///< `rows` counts the complete ones, and `cols` is `x_cols + y_cols`.
    int64_t x_cols, y_cols, confound_cols;
    int64_t x_rank, y_rank;
    int64_t components;
    int64_t permutations, folds, bootstrap; ///< As used.
    double ridge;
    weyl_solver solver; ///< Gram, or exact (QR) for ill-conditioned data.

    /// Of the scores on the fitted rows. With a ridge they are inflated and need not descend.
    double *correlations;
    double *held_out_correlations;
    double chance_correlation; ///< An estimate of the first correlation of unrelated tables.

    /// Entry k tests that pair k and all later ones are uncorrelated. None of these with a ridge.
    double *wilks, *f_values, *df1, *df2, *p_values;
    /// Tests that all pairs are uncorrelated.
    double pillai, pillai_p_value, hotelling, hotelling_p_value, roy, roy_p_value;
    double *permutation_p_values; ///< With a ridge, NaN after the first.
    double *stability; ///< The median |correlation| of X's scores with those of a resampled fit.

    weyl_matrix x_weights, y_weights;   ///< Their scores have variance 1.
    weyl_matrix x_loadings, y_loadings; ///< The correlation of each column with its table's scores.
    double *x_mean, *y_mean, *confound_mean; ///< One per column; zeros without `center`.
    /// X's scores are (x - x_mean) x_weights + (confounds - confound_mean) x_confound_weights.
    weyl_matrix x_confound_weights, y_confound_weights;
    weyl_notes notes;
    void *memory; ///< Private.

    int64_t incomplete_rows; ///< Rows that were left out for their gaps.
    /** As used: rows or shift. With shift or groups, `p_values` are the permutation test's, and the
     * other p-values, F, its degrees of freedom and `chance_correlation` are not computed. */
    weyl_shuffle shuffle;
    int64_t groups; ///< Their number, or 0.
} weyl_cca_result;

WEYL_API weyl_cca_options weyl_cca_defaults(void);

/** Finds the pairs of combinations of the columns of `x` and of `y` that correlate most.
 * Rows with NaN are left out.
 * @param options  NULL for the defaults.
 * @param result   On failure it is zeroed, and freeing it is harmless.
 * @param error    Its `col` counts through the columns of `x`, then `y`, then the confounds. */
WEYL_API weyl_status weyl_cca(const weyl_matrix *x, const weyl_matrix *y,
                              const weyl_cca_options *options, weyl_cca_result *result,
                              weyl_error *error);

/** The same for a matrix that is read in blocks, whose columns are those of X, then Y, then any
 * confounds. `options->confounds` must be empty. */
WEYL_API weyl_status weyl_cca_blocks(const weyl_blocks *tables, int64_t x_cols, int64_t y_cols,
                                     const weyl_cca_options *options, weyl_cca_result *result,
                                     weyl_error *error);

WEYL_API void weyl_cca_free(weyl_cca_result *result);

/** Writes the scores of rows of one table to `out` (rows->rows x components, either type).
 * A row with NaN gets NaN.
 * @param confounds  Those of the same rows if the model was fitted with confounds, else NULL. */
WEYL_API weyl_status weyl_cca_scores(const weyl_cca_result *model, weyl_side side,
                                     const weyl_matrix *rows, const weyl_matrix *confounds,
                                     const weyl_matrix *out, const weyl_run *run,
                                     weyl_error *error);

#endif
