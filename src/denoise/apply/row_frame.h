// What a row is measured against: the model's components, in units of each column's noise.
#pragma once

#include "base/job.h"
#include "base/matrix.h"
#include "weyl/denoise.h"

typedef struct {
    int64_t rank;      ///< The leading components that count.
    double freedom;    ///< Columns that carry noise, less `rank`.
    double unit;       ///< The model's sigma or, without noise, its rounding.
    double rows;       ///< The fitted rows that had a value.
    double *weights;   ///< One over each column's noise level, or 0 where it has none.
    double *average;   ///< The mean of each column of `u`.
    double mean_total; ///< For counts, whose noise grows with it: the average row's sum. Else 0.
} weyl_row_frame;

double weyl_sum_of_column(const weyl_matrix *u, int64_t k);

/// The `rank` of a model's frame.
int64_t weyl_frame_rank(const weyl_denoise_result *model);

weyl_status weyl_frame_rows(weyl_job *job, const weyl_denoise_result *model, weyl_scratch *keep,
                            weyl_row_frame *frame);

/// Orthonormal rows that span the weighted components.
weyl_status weyl_frame_basis(weyl_job *job, const weyl_denoise_result *model,
                             const weyl_row_frame *frame, weyl_scratch *keep, weyl_matrix *basis);

/// The noise variance of a row with this sum, over that of the average row.
static inline double weyl_row_depth(const weyl_row_frame *frame, double total) {
    return frame->mean_total > 0 && total > 0 ? total / frame->mean_total : 1;
}
