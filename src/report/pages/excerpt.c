#include "report/pages/excerpt.h"

#include <math.h>

static weyl_status choose(weyl_page *page, int64_t chosen, int64_t count, int64_t **lines) {
    WEYL_ALLOC(*lines, page->scratch, chosen, 1, page->job->error);
    for (int64_t i = 0; i < chosen; i++)
        (*lines)[i] = (2 * i + 1) * count / (2 * chosen);
    return WEYL_OK;
}

/// A NULL list of lines stands for the first ones.
static void pick(const weyl_matrix *from, const int64_t *rows, const int64_t *cols,
                 const weyl_matrix *to) {
    for (int64_t i = 0; i < to->rows; i++)
        for (int64_t j = 0; j < to->cols; j++)
            weyl_set(to, i, j, weyl_get(from, rows ? rows[i] : i, cols ? cols[j] : j));
}

static weyl_status sample_estimate(weyl_page *page, const weyl_denoise_result *model,
                                   const weyl_excerpt *s) {
    if (model->unchanged.data) {
        pick(&model->unchanged, s->row_of, s->col_of, &s->estimate);
        return WEYL_OK;
    }
    WEYL_SCRATCH(scratch);
    weyl_error *error = page->job->error;
    const int64_t rank = model->vt.rows;
    weyl_denoise_result part = {.s = model->s};
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, s->estimate.rows, rank, &part.u, error));
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, rank, s->estimate.cols, &part.vt, error));
    pick(&model->u, s->row_of, NULL, &part.u);
    pick(&model->vt, NULL, s->col_of, &part.vt);
    if (model->mean) {
        WEYL_ALLOC(part.mean, &scratch, part.vt.cols, 1, error);
        for (int64_t j = 0; j < part.vt.cols; j++)
            part.mean[j] = model->mean[s->col_of[j]];
    }
    return weyl_estimate(&part, 0, &s->estimate, &page->job->run, error);
}

weyl_status weyl_sample_excerpt(weyl_page *page, const weyl_denoise_result *model,
                                int64_t most_rows, int64_t most_cols, weyl_excerpt *s) {
    weyl_error *error = page->job->error;
    *s = (weyl_excerpt){.rows = model->u.rows, .cols = model->vt.cols};
    const int64_t rows = weyl_min(s->rows, most_rows);
    const int64_t cols = weyl_min(s->cols, most_cols);
    WEYL_TRY(choose(page, rows, s->rows, &s->row_of));
    WEYL_TRY(choose(page, cols, s->cols, &s->col_of));
    WEYL_TRY(weyl_alloc_matrix(page->scratch, WEYL_FLOAT64, rows, cols, &s->estimate, error));
    WEYL_TRY(sample_estimate(page, model, s));
    const weyl_operator *a = &page->source;
    if (!a->backend)
        return WEYL_OK;
    WEYL_TRY(weyl_alloc_matrix(page->scratch, WEYL_FLOAT64, rows, cols, &s->input, error));
    WEYL_TRY(weyl_alloc_matrix(page->scratch, WEYL_FLOAT64, rows, cols, &s->removed, error));
    for (int64_t i = 0; i < rows; i++) {
        for (int64_t j = 0; j < cols; j++) {
            const weyl_matrix entry = weyl_block_of(s->input, i, j, 1, 1);
            WEYL_TRY(weyl_read(page->job, a, s->row_of[i], s->col_of[j], entry));
            weyl_set(&s->removed, i, j, weyl_get(&entry, 0, 0) - weyl_get(&s->estimate, i, j));
        }
    }
    return WEYL_OK;
}

double weyl_root_mean_square(const weyl_matrix *a, int64_t row) {
    double largest = 0;
    double sum = 0;
    int64_t count = 0;
    for (int64_t j = 0; j < a->cols; j++)
        largest = fabs(weyl_get(a, row, j)) > largest ? fabs(weyl_get(a, row, j)) : largest;
    for (int64_t j = 0; j < a->cols; j++) {
        const double share = weyl_get(a, row, j) / (largest > 0 ? largest : 1);
        count += !isnan(share);
        sum += isnan(share) ? 0 : share * share;
    }
    return largest * sqrt(sum / (double)count);
}

weyl_status weyl_pick_evenly(weyl_page *page, const weyl_matrix *a, int64_t most,
                             weyl_matrix *out) {
    int64_t *rows = NULL;
    int64_t *cols = NULL;
    WEYL_TRY(weyl_alloc_matrix(page->scratch, WEYL_FLOAT64, weyl_min(a->rows, most),
                               weyl_min(a->cols, most), out, page->job->error));
    WEYL_TRY(choose(page, out->rows, a->rows, &rows));
    WEYL_TRY(choose(page, out->cols, a->cols, &cols));
    pick(a, rows, cols, out);
    return WEYL_OK;
}
