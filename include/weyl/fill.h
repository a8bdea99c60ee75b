/// Predicting the missing entries of a matrix, each with a standard error. Include weyl/weyl.h.
#ifndef WEYL_FILL_H
#define WEYL_FILL_H

#include "weyl/denoise.h"

/// The predictions that are mixed.
typedef enum {
    WEYL_FILL_MEAN,     ///< The column's mean.
    WEYL_FILL_LOW_RANK, ///< A product of factors, with a noise level for each row and column.
    WEYL_FILL_GAUSSIAN, ///< Regression on the rest of the line, under a shrunk covariance.
    WEYL_FILL_SERIES,   ///< From neighbours along an ordered side, and the rest of the line.
    WEYL_FILL_FIELD,    ///< From neighbours along both sides, if both are ordered.
    WEYL_FILL_METHODS,
} weyl_fill_method;

/// The names of the values above, in their order, ending in NULL.
WEYL_API const char *const *weyl_fill_method_names(void);

typedef struct {
    weyl_ordered ordered; ///< The sides on which neighbours may be used. Default: none.
    /// Names for messages and notes to use beside numbers. Either may be NULL.
    const char *const *row_names, *const *col_names;
    weyl_run run;
} weyl_fill_options;

/// Free it with weyl_fill_free.
typedef struct {
    int64_t rows, cols;
    int64_t missing;  ///< Entries that were filled.
    int64_t unfilled; ///< Entries that stay NaN, as their row or column has nothing observed.
    int64_t held_out; ///< Observed entries on which the methods were tried.
    /** The root mean square error on those entries, and that of the column means. NaN if none could
     * be held out. */
    double held_out_error, baseline_error;
    int64_t rank; ///< Of the low-rank method, besides the column means.
    weyl_ordered ordered;
    int64_t method_count;
    weyl_fill_method *methods; ///< Those that were tried,
    double *weights;           ///< their shares in the result,
    double *method_errors;     ///< and the root mean square held-out error of each alone.
    weyl_matrix filled;        ///< The input with its gaps predicted, in its type.
    /// The standard error of each prediction, noise included: 0 where observed, NaN where unfilled.
    weyl_matrix errors;
    double *mean; ///< Of each column's observed entries; NaN if it has none.

    // The model of a new row. Its numbers are those of the data times `unit`, a power of two.
    double unit;
    double least, greatest;     ///< Of all observed entries.
    double *spread;             ///< Each column's standard deviation.
    double *lower, *upper;      ///< Limits that each column's values reach often; or infinite.
    int64_t *blocks;            ///< For each column, the first that observed rows link it to.
    double *intercepts, *noise; ///< A row is `intercepts` + z `loadings` + noise of these levels,
    weyl_matrix loadings;       ///< for `rank` standard normal z.
    double *centre;             ///< The mean of the Gaussian method, and its inverse covariance;
    weyl_matrix precision;      ///< NULL if it did not model the rows.
    double low_rank_weight, gaussian_weight; ///< The rest goes to `mean`.
    double calibration; ///< What the model's standard errors are multiplied by.
    weyl_notes notes;
    void *memory; ///< Private.
} weyl_fill_result;

WEYL_API weyl_fill_options weyl_fill_defaults(void);

/** Predicts each NaN of `y`, by a mix of methods that is chosen on observed entries held out in
 * the shape of the gaps. A matrix without gaps still gives a model for new rows.
 * @param options  NULL for the defaults.
 * @param result   On failure it is zeroed, and freeing it is harmless. */
WEYL_API weyl_status weyl_fill(const weyl_matrix *y, const weyl_fill_options *options,
                               weyl_fill_result *result, weyl_error *error);

WEYL_API void weyl_fill_free(weyl_fill_result *result);

/** Copies new rows `y` to `out` (the same shape, either type), and fills each from its own observed
 * entries. A row with none stays NaN, as do gaps in a column that had none. `run` may be NULL. */
WEYL_API weyl_status weyl_fill_transform(const weyl_fill_result *model, const weyl_matrix *y,
                                         const weyl_matrix *out, const weyl_run *run,
                                         weyl_error *error);

/// Writes the standard errors of those predictions to `out`.
WEYL_API weyl_status weyl_fill_standard_errors(const weyl_fill_result *model, const weyl_matrix *y,
                                               const weyl_matrix *out, const weyl_run *run,
                                               weyl_error *error);

#endif
