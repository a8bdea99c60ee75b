// Using a fitted model: its estimate, and new rows.
#include "denoise/apply/model.h"

#include <math.h>

#include "denoise/apply/constant_rows.h"
#include "denoise/apply/empty.h"
#include "denoise/apply/range.h"
#include "denoise/apply/score_missing.h"
#include "denoise/apply/score_outliers.h"
#include "linalg/product.h"
#include "operator/finite.h"

weyl_status weyl_check_shape(const weyl_matrix *a, const char *name, int64_t rows, int64_t cols,
                             weyl_error *error) {
    if (a && (a->rows != rows || a->cols != cols))
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "%s is %" PRId64 " x %" PRId64 "; it must be %" PRId64 " x %" PRId64, name,
                         a->rows, a->cols, rows, cols);
    return a && (rows == 0 || cols == 0) ? WEYL_OK : weyl_check_matrix(a, name, error);
}

weyl_status weyl_check_model(const weyl_denoise_result *model, weyl_error *error) {
    if (model && model->vt.cols > 0)
        return WEYL_OK;
    return weyl_fail(error, WEYL_ERR_ARGUMENT, "the model is empty; pass a result of weyl_denoise");
}

/// out = scores components + mean.
static weyl_status rebuild(weyl_job *job, const weyl_denoise_result *model, weyl_type type,
                           weyl_matrix scores, weyl_matrix components, weyl_matrix out) {
    const weyl_matrix mean = {model->mean, WEYL_FLOAT64, out.rows, out.cols, 0, 1};
    return weyl_product(job, type, out, scores, components, model->mean ? &mean : NULL);
}

/// With the root of each weight on either side, an entry and its mirror image round alike.
static weyl_status estimate_symmetric(weyl_job *job, const weyl_denoise_result *model,
                                      weyl_type type, weyl_matrix left, weyl_matrix out) {
    WEYL_SCRATCH(scratch);
    const weyl_matrix sides[2] = {weyl_transposed(left), model->vt};
    weyl_matrix weighted[2];
    double *roots = NULL;
    WEYL_ALLOC(roots, &scratch, model->vt.rows, 1, job->error);
    for (int64_t i = 0; i < model->vt.rows; i++)
        roots[i] = sqrt(model->s[i]);
    for (int side = 0; side < 2; side++) {
        WEYL_TRY(weyl_alloc_lines(&scratch, type, sides[side].rows, sides[side].cols,
                                  weighted + side, job->error));
        weyl_kernels_for(job, type)->pack(weighted[side].data, weighted[side].row_stride,
                                          sides + side, &(weyl_adjust){.row_scale = roots});
    }
    return rebuild(job, model, type, weyl_transposed(weighted[0]), weighted[1], out);
}

static weyl_status estimate_general(weyl_job *job, const weyl_denoise_result *model, weyl_type type,
                                    weyl_matrix left, weyl_matrix out) {
    WEYL_SCRATCH(scratch);
    const bool wide = out.rows < out.cols; // The weights go on the smaller factor.
    const weyl_matrix smaller = wide ? weyl_transposed(left) : model->vt;
    weyl_matrix weighted;
    WEYL_TRY(weyl_alloc_lines(&scratch, type, model->vt.rows, smaller.cols, &weighted, job->error));
    weyl_kernels_for(job, type)->pack(weighted.data, weighted.row_stride, &smaller,
                                      &(weyl_adjust){.row_scale = model->s});
    return rebuild(job, model, type, wide ? weyl_transposed(weighted) : left,
                   wide ? model->vt : weighted, out);
}

weyl_status weyl_estimate(const weyl_denoise_result *model, int64_t first_row,
                          const weyl_matrix *out, const weyl_run *run, weyl_error *error) {
    weyl_job job;
    WEYL_TRY(weyl_start(&job, run, error));
    WEYL_TRY(weyl_check_model(model, error));
    WEYL_TRY(weyl_check_shape(out, "the output", out ? out->rows : 0, model->vt.cols, error));
    if (first_row < 0 || first_row > model->u.rows - out->rows)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "%" PRId64 " rows from row %" PRId64 " do not fit an estimate of %" PRId64,
                         out->rows, first_row + (first_row < INT64_MAX), model->u.rows);
    if (model->unchanged.data) {
        weyl_copy(&job, *out, weyl_rows_of(model->unchanged, first_row, out->rows));
        weyl_blank_empty_lines(model, first_row, *out);
        return WEYL_OK;
    }
    const int64_t rank = model->vt.rows;
    // Singular values can be past the range of a float even though the entries are not.
    const bool single = out->type == WEYL_FLOAT32 && (rank == 0 || fabs(log2(model->s[0])) < 100);
    const weyl_type type = single ? WEYL_FLOAT32 : WEYL_FLOAT64;
    const weyl_matrix left = weyl_rows_of(model->u, first_row, out->rows);
    job.stage = "building the estimate";
    WEYL_TRY(
        (model->symmetric ? estimate_symmetric : estimate_general)(&job, model, type, left, *out));
    WEYL_TRY(weyl_keep_in_range(&job, model, left, model->s, *out));
    weyl_blank_empty_lines(model, first_row, *out);
    return WEYL_OK;
}

/// The scores of `y`, one component in each row of doubles.
static weyl_status score(weyl_job *job, const weyl_denoise_result *model, const weyl_matrix *y,
                         weyl_scratch *keep, weyl_matrix *scores) {
    WEYL_SCRATCH(scratch);
    const weyl_matrix projection = weyl_transposed(model->projection);
    weyl_operator a = weyl_dense(*y);
    weyl_scan scan;
    weyl_mask gaps = {0};
    bool missing = false;
    WEYL_TRY(weyl_open_operator(job, (weyl_names){0}, &scratch, &a, &scan, &missing));
    if (missing) { // In doubles, so that the mean cancels exactly.
        weyl_matrix copy;
        WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, y->rows, y->cols, &copy, job->error));
        weyl_copy(job, copy, *y);
        a = weyl_dense(copy);
        WEYL_TRY(weyl_find_missing(job, &a, (weyl_names){0}, &scratch, &gaps));
        for (int64_t gap = 0; gap < gaps.count; gap++)
            gaps.values[gap] = model->mean ? model->mean[gaps.cols[gap]] : 0;
        weyl_rewrite_overlay(&a, &gaps);
    }
    if (a.adjust.scale != 0 || model->mean)
        a.type = WEYL_FLOAT64;
    a.adjust = (weyl_adjust){.col_shift = model->mean};
    WEYL_TRY(weyl_alloc_lines(keep, WEYL_FLOAT64, projection.rows, y->rows, scores, job->error));
    job->stage = "projecting";
    WEYL_TRY(weyl_multiply(job, &a, &projection, scores, NULL));
    if (missing)
        WEYL_TRY(weyl_score_missing(job, model, &gaps, *scores));
    WEYL_TRY(weyl_score_outliers(job, model, *y, *scores));
    weyl_score_constant_rows(model, y, *scores);
    return WEYL_OK;
}

weyl_status weyl_check_new_rows(const weyl_denoise_result *model, const weyl_matrix *y,
                                weyl_error *error) {
    if (!model || model->projection.rows < 1)
        return weyl_check_model(NULL, error);
    WEYL_TRY(weyl_check_matrix(y, "the matrix", error));
    if (y->cols == model->projection.rows)
        return WEYL_OK;
    return weyl_fail(error, WEYL_ERR_DATA,
                     "the matrix has %" PRId64 " columns, but the model was fitted to %" PRId64,
                     y->cols, model->projection.rows);
}

weyl_status weyl_fitted_scores(const weyl_denoise_result *model, const weyl_matrix *out,
                               const weyl_run *run, weyl_error *error) {
    weyl_job job;
    WEYL_TRY(weyl_start(&job, run, error));
    WEYL_TRY(weyl_check_model(model, error));
    WEYL_TRY(weyl_check_shape(out, "the output", model->u.rows, model->u.cols, error));
    for (int64_t i = 0; i < out->rows; i++)
        for (int64_t k = 0; k < out->cols; k++)
            weyl_set(out, i, k, weyl_get(&model->u, i, k) * model->s[k]);
    return WEYL_OK;
}

weyl_status weyl_scores(const weyl_denoise_result *model, const weyl_matrix *y,
                        const weyl_matrix *out, const weyl_run *run, weyl_error *error) {
    WEYL_SCRATCH(scratch);
    weyl_job job;
    weyl_matrix scores;
    WEYL_TRY(weyl_start(&job, run, error));
    WEYL_TRY(weyl_check_new_rows(model, y, error));
    WEYL_TRY(weyl_check_shape(out, "the output", y->rows, model->projection.cols, error));
    WEYL_TRY(score(&job, model, y, &scratch, &scores));
    weyl_copy(&job, *out, weyl_transposed(scores));
    return WEYL_OK;
}

weyl_status weyl_transform(const weyl_denoise_result *model, const weyl_matrix *y,
                           const weyl_matrix *out, const weyl_run *run, weyl_error *error) {
    WEYL_SCRATCH(scratch);
    weyl_job job;
    weyl_matrix scores;
    WEYL_TRY(weyl_start(&job, run, error));
    WEYL_TRY(weyl_check_model(model, error));
    WEYL_TRY(weyl_check_new_rows(model, y, error));
    WEYL_TRY(weyl_check_shape(out, "the output", y->rows, y->cols, error));
    WEYL_TRY(score(&job, model, y, &scratch, &scores));
    bool *empty = NULL;
    WEYL_ALLOC(empty, &scratch, y->rows, 1, error);
    weyl_find_empty_rows(*y, empty);
    WEYL_TRY(rebuild(&job, model, WEYL_FLOAT64, weyl_transposed(scores), model->vt, *out));
    WEYL_TRY(weyl_keep_in_range(&job, model, weyl_transposed(scores), NULL, *out));
    weyl_finish_new_rows(model, empty, *out);
    return WEYL_OK;
}
