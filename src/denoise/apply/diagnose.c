// How far a row is along the components (Hotelling's T2) and off them (Q).
#include <math.h>

#include "denoise/apply/model.h"
#include "denoise/apply/row_laws.h"
#include "linalg/basis.h"
#include "linalg/product.h"

enum { BLOCK_ENTRIES = 1 << 18 }; // 2 MB, which stays in the cache between the two products.

typedef struct {
    weyl_job *job;
    const weyl_denoise_result *model;
    weyl_row_frame frame;
    weyl_row_laws laws;
    weyl_matrix y, out, basis, scores;
    weyl_matrix block, along; ///< Some weighted rows, and their products with the basis.
} diagnosis;

/** With d the scores over `s`, less their fitted mean a, T2 = (n - 1) d' (I - n a a')^-1 d, as `u`
 * is orthonormal. A direction in which the fitted rows do not vary is left out. */
static void measure_along(const diagnosis *d) {
    const weyl_row_frame *f = &d->frame;
    const double n = f->rows;
    const double length = weyl_dot(f->average, f->average, f->rank);
    const double spread = 1 - n * length;
    const double gain = spread > 64 * weyl_epsilon(d->model->u.type) ? n / spread : -1 / length;
    for (int64_t i = 0; i < d->y.rows; i++) {
        double square = 0;
        double with_mean = 0;
        for (int64_t k = 0; k < f->rank; k++) {
            const double off = weyl_row(d->scores, i)[k] / d->model->s[k] - f->average[k];
            square += off * off;
            with_mean += off * f->average[k];
        }
        const double t2 = (n - 1) * fmax(square + gain * with_mean * with_mean, 0);
        weyl_set(&d->out, i, WEYL_T2, t2);
        weyl_set(&d->out, i, WEYL_T2_P_VALUE, weyl_row_tail(&d->laws.t2, t2, 1));
    }
}

/// The row less the means, over its noise. A gap gets its estimate, and so leaves no residual.
static void weigh_row(const diagnosis *d, int64_t row, double *z) {
    const weyl_denoise_result *model = d->model;
    for (int64_t j = 0; j < d->y.cols; j++) {
        z[j] = weyl_get(&d->y, row, j) - (model->mean ? model->mean[j] : 0);
        if (isnan(z[j])) {
            z[j] = 0;
            for (int64_t k = 0; k < d->frame.rank; k++)
                z[j] += weyl_row(d->scores, row)[k] * weyl_get(&model->vt, k, j);
        }
        z[j] *= d->frame.weights[j];
    }
}

static void measure_residual(const diagnosis *d, int64_t row, const double *residual) {
    const weyl_row_frame *f = &d->frame;
    double freedom = f->freedom;
    double square = 0;
    double total = 0;
    int64_t seen = 0;
    for (int64_t j = 0; j < d->y.cols; j++) {
        const double entry = weyl_get(&d->y, row, j);
        const bool gap = isnan(entry);
        freedom -= gap && f->weights[j] > 0;
        square += gap ? 0 : residual[j] * residual[j];
        total += gap ? 0 : entry;
        seen += !gap;
    }
    const double share = freedom > 0 ? freedom / f->freedom : 0;
    const double depth = weyl_row_depth(f, total * (double)d->y.cols / (double)weyl_max(seen, 1));
    const double q = share > 0 ? square / share / depth : 0;
    weyl_set(&d->out, row, WEYL_Q, q);
    weyl_set(&d->out, row, WEYL_Q_P_VALUE, weyl_row_tail(&d->laws.q, q, share));
}

static void weigh_part(void *context, int part, int parts) {
    const diagnosis *d = context;
    for (int64_t i = part; i < d->block.rows; i += parts)
        weigh_row(d, i, weyl_row(d->block, i));
}

static void measure_part(void *context, int part, int parts) {
    const diagnosis *d = context;
    for (int64_t i = part; i < d->block.rows; i += parts)
        measure_residual(d, i, weyl_row(d->block, i));
}

static weyl_status measure_off(diagnosis d, int64_t first, int64_t count) {
    weyl_matrix *const parts[] = {&d.y, &d.out, &d.scores};
    for (int i = 0; i < 3; i++)
        *parts[i] = weyl_rows_of(*parts[i], first, count);
    d.block.rows = d.along.rows = count;
    const int threads = weyl_parts(d.job, 32 * (double)(count * d.y.cols));
    weyl_parallel(d.job, threads, weigh_part, &d);
    if (d.frame.rank > 0) {
        WEYL_TRY(
            weyl_product(d.job, WEYL_FLOAT64, d.along, d.block, weyl_transposed(d.basis), NULL));
        weyl_scale(d.along.data, count * d.frame.rank, -1);
        WEYL_TRY(weyl_product(d.job, WEYL_FLOAT64, d.block, d.along, d.basis, &d.block));
    }
    weyl_parallel(d.job, threads, measure_part, &d);
    return WEYL_OK;
}

weyl_status weyl_diagnose(const weyl_denoise_result *model, const weyl_matrix *y,
                          const weyl_matrix *out, const weyl_run *run, weyl_error *error) {
    WEYL_SCRATCH(scratch);
    weyl_job job;
    WEYL_TRY(weyl_start(&job, run, error));
    WEYL_TRY(weyl_check_model(model, error));
    WEYL_TRY(weyl_check_new_rows(model, y, error));
    WEYL_TRY(weyl_check_shape(out, "the output", y->rows, WEYL_DIAGNOSTICS, error));
    diagnosis d = {&job, model, .y = *y, .out = *out};
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, y->rows, model->rank, &d.scores, error));
    WEYL_TRY(weyl_scores(model, y, &d.scores, run, error));
    WEYL_TRY(weyl_frame_rows(&job, model, &scratch, &d.frame));
    WEYL_TRY(weyl_frame_basis(&job, model, &d.frame, &scratch, &d.basis));
    d.laws = weyl_laws_of_rows(model, &d.frame);
    measure_along(&d);
    const int64_t step = weyl_min(BLOCK_ENTRIES / y->cols + 16, y->rows);
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, step, y->cols, &d.block, error));
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, step, d.frame.rank, &d.along, error));
    job.stage = "residuals";
    for (int64_t first = 0; first < y->rows; first += step) {
        WEYL_TRY(measure_off(d, first, weyl_min(step, y->rows - first)));
        WEYL_TRY(weyl_poll(&job, (double)first / (double)y->rows));
    }
    return WEYL_OK;
}
