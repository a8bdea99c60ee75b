// What the steps of whitening share.
#pragma once

#include "correlate/columns.h"
#include "weyl/whiten.h"

typedef struct {
    weyl_job *job;
    const weyl_whiten_options *options;
    weyl_operator x;
    weyl_scratch *scratch, *keep;
    weyl_columns columns;
    double *unit, *per_unit; ///< The length of each column, and its inverse; 0 if constant.
    double *weight;          ///< What the method multiplies each scaled column by to find its axes.
    /// For the scaled columns A: A forward has orthonormal columns, and times `back` it is A.
    weyl_matrix forward, back;
    /// If not NULL, these still have to multiply the columns of `forward` and the rows of `back`.
    double *gains, *per_gain;
    weyl_whiten_result result;
} weyl_whitening;

static inline bool weyl_is_pca(weyl_method method) {
    return method == WEYL_METHOD_PCA || method == WEYL_METHOD_PCA_COR;
}
