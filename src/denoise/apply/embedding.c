// Coordinates of rows in which distances can be compared: the principal coordinates of the
// estimate, once each column is divided by its noise.
#include <math.h>

#include "denoise/apply/model.h"
#include "denoise/options.h"
#include "linalg/basis.h"
#include "linalg/product.h"
#include "linalg/svd.h"
#include "operator/profile.h"

static bool has_depth(const weyl_denoise_result *model) {
    return weyl_is_count_noise(model->noise);
}

/** Counts are compared by their ratios: 1 / (m + c) is the slope of log(x + c) at a column's mean
 * m. The average of all means for c keeps rare columns, whose estimates are poor, from weighing the
 * most. */
static void weigh_columns(const weyl_denoise_result *model, double *weights) {
    const int64_t n = model->vt.cols;
    double average = 0;
    for (int64_t j = 0; j < n; j++) {
        const double level = model->col_noise[j] / model->sigma;
        weights[j] = !has_depth(model)  ? level
                     : model->col_means ? model->col_means[j]
                                        : level * level;
        average += has_depth(model) ? weights[j] / (double)n : 0;
    }
    for (int64_t j = 0; j < n; j++)
        weights[j] = weights[j] + average > 0 ? 1 / (weights[j] + average) : 0;
}

/// Coordinates are the scores times the first `rank` rows of `map`, plus its last row.
static weyl_status find_map(weyl_job *job, const weyl_denoise_result *model, weyl_matrix map) {
    WEYL_SCRATCH(scratch);
    const int64_t rank = model->vt.rows;
    const int64_t n = model->vt.cols;
    double *weights = NULL;
    weyl_matrix weighted;
    weyl_matrix signal;
    weyl_matrix axes;
    WEYL_ALLOC(weights, &scratch, n + rank, 1, job->error);
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, rank + 1, n, &weighted, job->error));
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, rank, n, &signal, job->error));
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, rank, n, &axes, job->error));
    weigh_columns(model, weights);
    for (int64_t j = 0; j < n; j++)
        weyl_row(weighted, rank)[j] =
            has_depth(model) && model->mean ? model->mean[j] * weights[j] : 0;
    for (int64_t k = 0; k < rank; k++) {
        for (int64_t j = 0; j < n; j++) {
            weyl_row(weighted, k)[j] = weyl_get(&model->vt, k, j) * weights[j];
            weyl_row(signal, k)[j] = weyl_row(weighted, k)[j] * (model->s[k] / model->s[0]);
        }
    }
    WEYL_TRY(weyl_svd(job, signal, NULL, weights + n, axes.data));
    for (int64_t k = 0; k < rank; k++) {
        double *axis = weyl_row(axes, k);
        weyl_scale(axis, n, copysign(1, axis[weyl_peak(axis, n)]));
    }
    return weyl_product(job, WEYL_FLOAT64, map, weighted, weyl_transposed(axes), NULL);
}

static void normalize_rows(weyl_matrix out) {
    for (int64_t i = 0; i < out.rows; i++) {
        double square = 0;
        for (int64_t k = 0; k < out.cols; k++)
            square += weyl_get(&out, i, k) * weyl_get(&out, i, k);
        const double factor = square > 0 ? 1 / sqrt(square) : 0;
        for (int64_t k = 0; k < out.cols; k++)
            weyl_set(&out, i, k, weyl_get(&out, i, k) * factor);
    }
}

weyl_status weyl_embedding(const weyl_denoise_result *model, const weyl_matrix *scores,
                           const weyl_matrix *out, const weyl_run *run, weyl_error *error) {
    WEYL_SCRATCH(scratch);
    weyl_job job;
    WEYL_TRY(weyl_start(&job, run, error));
    WEYL_TRY(weyl_check_model(model, error));
    const int64_t rank = model->vt.rows;
    const weyl_matrix rows = scores ? *scores : model->u;
    WEYL_TRY(weyl_check_shape(&rows, "the matrix of scores", rows.rows, rank, error));
    WEYL_TRY(weyl_check_shape(out, "the output", rows.rows, rank, error));
    if (rank == 0 || rows.rows == 0)
        return WEYL_OK;
    weyl_matrix map;
    WEYL_TRY(weyl_alloc_blank(&job, &scratch, rank + 1, rank, &map));
    if (model->col_noise && model->sigma > 0 && model->s[0] > 0)
        WEYL_TRY(find_map(&job, model, map));
    else
        for (int64_t k = 0; k < rank; k++)
            weyl_row(map, k)[k] = 1;
    const double unit = model->sigma > 0 ? model->sigma : 1;
    for (int64_t k = 0; k <= rank; k++)
        weyl_scale(weyl_row(map, k), rank, (scores || k == rank ? 1 : model->s[k]) / unit);
    const weyl_matrix offset = {weyl_row(map, rank), WEYL_FLOAT64, rows.rows, rank, 0, 1};
    WEYL_TRY(weyl_product(&job, WEYL_FLOAT64, *out, rows, weyl_rows_of(map, 0, rank), &offset));
    if (has_depth(model))
        normalize_rows(*out);
    return WEYL_OK;
}
