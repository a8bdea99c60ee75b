// Filling new rows with a fitted model.
#include "fill/new_rows.h"
#include "linalg/basis.h"
#include "linalg/product.h"
#include "operator/mask.h"

typedef struct {
    weyl_job *job;
    const weyl_fill_result *model;
    weyl_matrix y, out;
    bool wants_errors;
    weyl_scratch *scratch;
    weyl_matrix x; ///< The rows in the model's units.
    weyl_pattern gaps;
    double *values[WEYL_FILL_METHODS], *variances[WEYL_FILL_METHODS];
} transforming;

/// Gives the gaps, and the columns that the model never saw, the values in `centre`.
static void start_at(const transforming *t, const double *centre) {
    const weyl_fill_result *r = t->model;
    for (int64_t i = 0; i < t->x.rows; i++) {
        for (int64_t j = 0; j < t->x.cols; j++) {
            const double value = weyl_get(&t->y, i, j) * r->unit;
            weyl_row(t->x, i)[j] = isnan(value) || isnan(r->mean[j]) ? centre[j] : value;
        }
    }
}

/// The low-rank model with its columns' side known, and the rows' side to be solved.
static weyl_status predict_by_factors(const transforming *t) {
    const weyl_fill_result *r = t->model;
    double *scales = NULL;
    WEYL_ALLOC(scales, t->scratch, r->cols, 1, t->job->error);
    for (int64_t j = 0; j < r->cols; j++)
        scales[j] = 1 / r->noise[j];
    start_at(t, r->intercepts);
    WEYL_LOW_RANK(m) = {.job = t->job, .a = weyl_dense(t->x)};
    m.a.adjust = (weyl_adjust){.col_shift = r->intercepts, .col_scale = scales};
    WEYL_TRY(weyl_start_low_rank(&m, &t->gaps));
    WEYL_TRY(weyl_reserve_factors(&m, r->rank));
    m.count = r->rank;
    m.noise = 1;
    for (int64_t k = 0; k < r->rank; k++) {
        m.sides[0].centres[k] = 0;
        m.sides[0].priors[k] = 1;
        for (int64_t j = 0; j < r->cols; j++)
            weyl_row(m.sides[1].factors, j)[k] = weyl_get(&r->loadings, k, j) * scales[j];
    }
    WEYL_TRY(weyl_solve_side(&m, 0));
    weyl_predict_low_rank(&m, t->values[WEYL_FILL_LOW_RANK], t->variances[WEYL_FILL_LOW_RANK]);
    for (int64_t at = 0; at < t->gaps.sides[0].count; at++)
        t->values[WEYL_FILL_LOW_RANK][at] += r->intercepts[t->gaps.sides[0].cols[at]];
    return WEYL_OK;
}

static weyl_status predict_by_gaussian(const transforming *t) {
    weyl_gaussian g;
    start_at(t, t->model->centre);
    WEYL_TRY(weyl_start_gaussian(t->job, t->x, t->gaps.sides, t->scratch, &g));
    WEYL_TRY(weyl_alloc_matrix(t->scratch, WEYL_FLOAT64, t->x.rows, t->x.cols, &g.variances,
                               t->job->error));
    g.mean = t->model->centre;
    weyl_copy(t->job, g.precision, t->model->precision);
    WEYL_TRY(weyl_condition_gaussian(&g, false));
    weyl_gather_gaps(&t->gaps, t->x, t->values[WEYL_FILL_GAUSSIAN]);
    weyl_gather_gaps(&t->gaps, g.variances, t->variances[WEYL_FILL_GAUSSIAN]);
    return WEYL_OK;
}

static weyl_status write_gaps(const transforming *t) {
    const weyl_fill_result *r = t->model;
    const weyl_mask *gaps = t->gaps.sides;
    const double weights[WEYL_FILL_METHODS] = {1 - r->low_rank_weight - r->gaussian_weight,
                                               r->low_rank_weight, r->gaussian_weight};
    int64_t *last_seen = NULL; // For each block: the last row, from 1, that observed it.
    WEYL_ALLOC_ZEROS(last_seen, t->scratch, r->cols, 1, t->job->error);
    for (int64_t i = 0; i < t->y.rows; i++) {
        for (int64_t j = 0; weyl_gaps_in(gaps, i) > 0 && j < r->cols; j++)
            if (!isnan(weyl_get(&t->y, i, j)) && !isnan(r->mean[j]))
                last_seen[r->blocks[j]] = i + 1;
        if (t->wants_errors)
            weyl_start_errors(weyl_rows_of(t->y, i, 1), weyl_rows_of(t->out, i, 1));
        const int64_t end = weyl_gaps_in(gaps, i) < r->cols ? gaps->starts[i + 1] : 0;
        for (int64_t at = gaps->starts[i]; at < end; at++) {
            const int64_t j = gaps->cols[at];
            if (isnan(r->mean[j]))
                continue;
            t->values[WEYL_FILL_MEAN][at] = r->mean[j] * r->unit;
            t->variances[WEYL_FILL_MEAN][at] = r->spread[j] * r->spread[j];
            const weyl_prediction p = weyl_finish_prediction(
                r, j, last_seen[r->blocks[j]] == i + 1,
                (weyl_prediction){weyl_mixed(weights, t->values, at),
                                  r->calibration * sqrt(weyl_mixed(weights, t->variances, at))},
                t->out.type);
            weyl_set(&t->out, i, j, t->wants_errors ? p.error : p.value);
        }
    }
    return WEYL_OK;
}

static weyl_status transform(void *context) {
    transforming *t = context;
    const weyl_operator a = weyl_dense(t->y);
    weyl_mask gaps;
    t->job->stage = "filling gaps";
    WEYL_TRY(weyl_find_missing(t->job, &a, (weyl_names){0}, t->scratch, &gaps));
    WEYL_TRY(weyl_pattern_of(t->job, gaps, a.rows, a.cols, t->scratch, &t->gaps));
    WEYL_TRY(weyl_alloc_matrix(t->scratch, WEYL_FLOAT64, a.rows, a.cols, &t->x, t->job->error));
    for (int method = 0; method <= WEYL_FILL_GAUSSIAN; method++) {
        WEYL_ALLOC(t->values[method], t->scratch, 2, gaps.count, t->job->error);
        t->variances[method] = t->values[method] + gaps.count;
    }
    if (gaps.count > 0 && t->model->low_rank_weight > 0)
        WEYL_TRY(predict_by_factors(t));
    if (gaps.count > 0 && t->model->gaussian_weight > 0)
        WEYL_TRY(predict_by_gaussian(t));
    if (!t->wants_errors)
        weyl_copy(t->job, t->out, t->y);
    return write_gaps(t);
}

static weyl_status run_on_rows(const weyl_fill_result *model, const weyl_matrix *y,
                               const weyl_matrix *out, bool wants_errors, const weyl_run *run,
                               weyl_error *error) {
    WEYL_SCRATCH(scratch);
    weyl_job job;
    WEYL_TRY(weyl_start(&job, run, error));
    if (!model || !model->mean)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "the model is empty; pass a result of weyl_fill");
    WEYL_TRY(weyl_check_matrix(y, "the matrix", error));
    WEYL_TRY(weyl_check_matrix(out, "the output", error));
    if (y->cols != model->cols)
        return weyl_fail(error, WEYL_ERR_DATA,
                         "the matrix has %" PRId64 " columns, but the model was fitted to %" PRId64,
                         y->cols, model->cols);
    if (out->rows != y->rows || out->cols != y->cols)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "the output is %" PRId64 " x %" PRId64 "; it must be %" PRId64
                         " x %" PRId64,
                         out->rows, out->cols, y->rows, y->cols);
    transforming t = {&job, model, *y, *out, wants_errors, .scratch = &scratch};
    return weyl_with_team(&job, 100 * (double)y->rows * (double)y->cols, transform, &t);
}

weyl_status weyl_fill_transform(const weyl_fill_result *model, const weyl_matrix *y,
                                const weyl_matrix *out, const weyl_run *run, weyl_error *error) {
    return run_on_rows(model, y, out, false, run, error);
}

weyl_status weyl_fill_standard_errors(const weyl_fill_result *model, const weyl_matrix *y,
                                      const weyl_matrix *out, const weyl_run *run,
                                      weyl_error *error) {
    return run_on_rows(model, y, out, true, run, error);
}
