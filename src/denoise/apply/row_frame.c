#include "denoise/apply/row_frame.h"

#include <math.h>

#include "linalg/basis.h"

int64_t weyl_frame_rank(const weyl_denoise_result *model) {
    int64_t rank =
        model->floorless ? weyl_max(weyl_min(model->useful_rank, model->rank), 0) : model->rank;
    while (rank > 0 && model->s[rank - 1] == 0)
        rank--;
    return rank;
}

double weyl_sum_of_column(const weyl_matrix *u, int64_t k) {
    enum { SUMS = 8 }; // Independent, so that no addition waits for the last.
    double sums[SUMS] = {0};
    int64_t i = 0;
    for (; i + SUMS <= u->rows; i += SUMS)
        for (int lane = 0; lane < SUMS; lane++)
            sums[lane] += weyl_get(u, i + lane, k);
    for (; i < u->rows; i++)
        sums[0] += weyl_get(u, i, k);
    for (int lane = 1; lane < SUMS; lane++)
        sums[0] += sums[lane];
    return sums[0];
}

static double mean_total(const weyl_denoise_result *model, const weyl_row_frame *frame) {
    double total = 0;
    for (int64_t j = 0; model->mean && j < model->cols; j++)
        total += model->mean[j];
    for (int64_t k = 0; k < frame->rank; k++)
        for (int64_t j = 0; j < model->cols; j++)
            total += frame->average[k] * model->s[k] * weyl_get(&model->vt, k, j);
    return total;
}

/// Of an entry of the estimate, with the allowance that the fit makes for it.
static double rounding_of(const weyl_denoise_result *model) {
    double size = model->rank > 0 ? model->s[0] / sqrt((double)(model->rows * model->cols)) : 0;
    for (int64_t j = 0; model->mean && j < model->cols; j++)
        size = fmax(size, fabs(model->mean[j]));
    return size > 0 ? 32 * weyl_epsilon(model->vt.type) * size : 1;
}

weyl_status weyl_frame_rows(weyl_job *job, const weyl_denoise_result *model, weyl_scratch *keep,
                            weyl_row_frame *frame) {
    const int64_t rank = weyl_frame_rank(model);
    const bool noisy = model->sigma > 0;
    *frame =
        (weyl_row_frame){rank, (double)-rank, .unit = noisy ? model->sigma : rounding_of(model)};
    frame->rows = (double)weyl_max(model->rows - weyl_max(model->empty_row_count, 0), 1);
    WEYL_ALLOC(frame->weights, keep, model->cols + rank, 1, job->error);
    frame->average = frame->weights + model->cols;
    for (int64_t j = 0; j < model->cols; j++) {
        const double level = model->col_noise && noisy ? model->col_noise[j] : frame->unit;
        frame->weights[j] = level > 0 ? 1 / level : 0;
        frame->freedom += level > 0;
    }
    for (int64_t i = 0; model->empty_cols && i < model->empty_col_count; i++) {
        const int64_t j = model->empty_cols[i];
        if (j < 0 || j >= model->cols)
            return weyl_fail(job->error, WEYL_ERR_DATA, "empty_cols has an impossible value");
        frame->freedom -= frame->weights[j] > 0;
        frame->weights[j] = 0;
    }
    for (int64_t k = 0; k < rank; k++)
        frame->average[k] =
            model->mean && !model->row_noise ? 0 : weyl_sum_of_column(&model->u, k) / frame->rows;
    if (model->noise == WEYL_NOISE_POISSON ||
        (model->support == WEYL_SUPPORT_COUNTS && model->noise == WEYL_NOISE_COUNTS))
        frame->mean_total = mean_total(model, frame);
    return WEYL_OK;
}

weyl_status weyl_frame_basis(weyl_job *job, const weyl_denoise_result *model,
                             const weyl_row_frame *frame, weyl_scratch *keep, weyl_matrix *basis) {
    WEYL_TRY(weyl_alloc_lines(keep, WEYL_FLOAT64, frame->rank, model->cols, basis, job->error));
    for (int64_t k = 0; k < frame->rank; k++)
        for (int64_t j = 0; j < model->cols; j++)
            weyl_row(*basis, k)[j] = weyl_get(&model->vt, k, j) * (frame->weights[j] * frame->unit);
    return frame->rank > 0 ? weyl_orthonormalize(job, *basis, NULL) : WEYL_OK;
}
