/// A covariance matrix with the sampling noise taken out of its eigenvalues. Include weyl/weyl.h.
#ifndef WEYL_COVARIANCE_H
#define WEYL_COVARIANCE_H

#include "weyl/core.h"

#define WEYL_FROM_TABLE (-1) ///< For `samples`: the input is a table, with one observation a row.

typedef struct {
    /** If the input is a sample covariance or correlation matrix, the number of observations behind
     * it. Default WEYL_FROM_TABLE. */
    int64_t samples;
    bool center; ///< Default true. False if the mean is known to be 0.
    /// Names for messages and notes to use beside numbers. Either may be NULL.
    const char *const *row_names, *const *col_names;
    weyl_run run;
} weyl_covariance_options;

/** The matrices are cols x cols doubles, symmetric and positive definite.
 * Free it with weyl_covariance_free. */
typedef struct {
    int64_t rows, cols; ///< Of the input.
    int64_t samples;    ///< The observations that were used.
    int64_t missing;    ///< Gaps among them.
    int64_t rank;       ///< Directions in which they vary by more than rounding error.
    double *mean;       ///< Zeros without `center`, and NULL if the input was not a table.
    /// `cols` eigenvalues of the scaled columns, before and after, in the order of the former.
    double *sample_eigenvalues, *cleaned_eigenvalues;
    weyl_matrix covariance; ///< From a correlation matrix, it has a unit diagonal too.
    weyl_matrix correlation;
    weyl_matrix precision; ///< The inverse of `covariance`.
    weyl_notes notes;
    void *memory; ///< Private.
} weyl_covariance_result;

WEYL_API weyl_covariance_options weyl_covariance_defaults(void);

/** Estimates the covariance of the columns of `x`, in which NaN is a missing value.
 * A column without values has NaN as its mean, and throughout its lines of the matrices.
 * @param options  NULL for the defaults.
 * @param result   On failure it is zeroed, and freeing it is harmless. */
WEYL_API weyl_status weyl_covariance(const weyl_matrix *x, const weyl_covariance_options *options,
                                     weyl_covariance_result *result, weyl_error *error);

WEYL_API void weyl_covariance_free(weyl_covariance_result *result);

#endif
