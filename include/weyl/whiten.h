/// Linear maps that give data the identity as its covariance. Include weyl/weyl.h.
#ifndef WEYL_WHITEN_H
#define WEYL_WHITEN_H

#include "weyl/denoise.h"

/// The five whitenings of Kessy, Lewin and Strimmer (2018). They differ by a rotation.
typedef enum {
    WEYL_METHOD_ZCA,      ///< The output closest to the input.
    WEYL_METHOD_PCA,      ///< The principal components, largest first.
    WEYL_METHOD_CHOLESKY, ///< A lower triangular matrix.
    WEYL_METHOD_ZCA_COR,  ///< Each output column as correlated as can be with its input column.
    WEYL_METHOD_PCA_COR,  ///< The principal components of the standardised columns.
} weyl_method;

/// What sums of squares are divided by.
typedef enum { WEYL_DIVISOR_N_MINUS_1, WEYL_DIVISOR_N, WEYL_DIVISOR_1 } weyl_divisor;

/// The names of the values above, in their order, each list ending in NULL.
WEYL_API const char *const *weyl_method_names(void);
WEYL_API const char *const *weyl_divisor_names(void);

#define WEYL_RIDGE_AUTO (-2) ///< For `ridge`: choose it from the data.

typedef struct {
    weyl_method method;
    /** Added to the covariance's diagonal; default 0. WEYL_RIDGE_AUTO whitens the estimate of
     * Ledoit and Wolf (2004), whose divisor is n in place of n - 1. */
    double ridge;
    bool center; ///< Default true.
    weyl_divisor divisor;
    /// Names for messages and notes to use beside numbers. Either may be NULL.
    const char *const *row_names, *const *col_names;
    weyl_run run;
    int64_t components; ///< Whiten only this many leading directions, and drop the rest. 0: all.
} weyl_whiten_options;

/** The white rows are `(x - mean) matrix`. Matrices have the input's type.
 * Free it with weyl_whiten_free. */
typedef struct {
    int64_t rows, cols; ///< `rows` counts the complete ones.
    int64_t rank;       ///< Directions whitened: as asked, or all that hold more than rounding.
    int64_t components; ///< Columns of the output: `rank` for the PCA methods, else `cols`.
    weyl_method method;
    weyl_divisor divisor;
    weyl_solver solver; ///< Gram, or exact (QR) for ill-conditioned data.
    /// What was whitened is (1 - shrinkage) covariance + ridge I.
    double ridge, shrinkage;
    double *mean;        ///< `cols` entries; zeros without `center`.
    weyl_matrix matrix;  ///< cols x components.
    weyl_matrix inverse; ///< components x cols.
    weyl_notes notes;
    void *memory; ///< Private.

    int64_t incomplete_rows; ///< Rows that were left out for their gaps.
    /// Columns without values, or NULL. Their weights are 0, and they stay NaN in outputs.
    int64_t *empty_cols, empty_col_count;
} weyl_whiten_result;

WEYL_API weyl_whiten_options weyl_whiten_defaults(void);

/** Finds the whitening matrix of `x`, without copying a matrix that has more rows than columns.
 * Columns without values, and then rows with NaN, are left out at the cost of a copy. Their
 * transform is NaN.
 * @param options  NULL for the defaults.
 * @param result   On failure it is zeroed, and freeing it is harmless. */
WEYL_API weyl_status weyl_whiten(const weyl_matrix *x, const weyl_whiten_options *options,
                                 weyl_whiten_result *result, weyl_error *error);

/// The same for a matrix that is read in blocks.
WEYL_API weyl_status weyl_whiten_blocks(const weyl_blocks *x, const weyl_whiten_options *options,
                                        weyl_whiten_result *result, weyl_error *error);

WEYL_API void weyl_whiten_free(weyl_whiten_result *result);

/// Writes `(x - mean) matrix` to `out` (x->rows x components, either type). `run` may be NULL.
WEYL_API weyl_status weyl_whiten_transform(const weyl_whiten_result *model, const weyl_matrix *x,
                                           const weyl_matrix *out, const weyl_run *run,
                                           weyl_error *error);

/// Writes `z inverse + mean` to `out` (z->rows x cols, either type). `run` may be NULL.
WEYL_API weyl_status weyl_whiten_inverse(const weyl_whiten_result *model, const weyl_matrix *z,
                                         const weyl_matrix *out, const weyl_run *run,
                                         weyl_error *error);

#endif
