// With P = I - V'V, noise of variances d leaves line j the variance sum_l P_jl^2 d_l.
// A multiplicative update solves for d and keeps it positive.
#include "denoise/fit/leverage_correction.h"

#include <math.h>

#include "denoise/fit/diagnostics.h"
#include "linalg/basis.h"
#include "linalg/product.h"

typedef struct {
    weyl_matrix vectors, room, core;
    double *leverage, *seen, *variances;
} mixture;

static weyl_status sweep(weyl_job *job, const mixture *m, const double *logs) {
    const weyl_matrix v = m->vectors;
    weyl_kernels_for(job, WEYL_FLOAT64)
        ->pack(m->room.data, m->room.row_stride, &v, &(weyl_adjust){.col_scale = m->variances});
    weyl_dots(job, v, m->room, m->core.data);
    WEYL_TRY(weyl_product(job, WEYL_FLOAT64, m->room, m->core, v, NULL));
    for (int64_t j = 0; j < v.cols; j++) {
        if (isnan(logs[j]) || m->leverage[j] > WEYL_SPENT_LEVERAGE)
            continue;
        double left = (1 - 2 * m->leverage[j]) * m->variances[j];
        for (int64_t k = 0; k < v.rows; k++)
            left += weyl_row(v, k)[j] * weyl_row(m->room, k)[j];
        if (left > 0)
            m->variances[j] *= m->seen[j] * (1 - m->leverage[j]) / left;
    }
    return WEYL_OK;
}

weyl_status weyl_correct_for_leverage(weyl_job *job, weyl_matrix vectors, int sweeps,
                                      double *logs) {
    const int64_t rank = vectors.rows;
    const int64_t lines = vectors.cols;
    // With more components than this, the residual has too few entries to tell the variances.
    if (sweeps < 1 || rank == 0 || (lines - rank) * (lines - rank) <= 2 * (lines + rank))
        return WEYL_OK;
    WEYL_SCRATCH(scratch);
    mixture m = {.vectors = vectors};
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, rank, lines, &m.room, job->error));
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, rank, rank, &m.core, job->error));
    WEYL_ALLOC_ZEROS(m.leverage, &scratch, 3, lines, job->error);
    m.seen = m.leverage + lines;
    m.variances = m.seen + lines;
    for (int64_t j = 0; j < lines; j++) {
        for (int64_t k = 0; k < rank; k++)
            m.leverage[j] += pow(weyl_row(vectors, k)[j], 2);
        m.variances[j] = m.seen[j] = isnan(logs[j]) ? 0 : exp(logs[j]);
    }
    for (int i = 0; i < sweeps; i++)
        WEYL_TRY(sweep(job, &m, logs));
    for (int64_t j = 0; j < lines; j++)
        logs[j] = m.variances[j] > 0 ? log(m.variances[j]) : NAN;
    return WEYL_OK;
}
