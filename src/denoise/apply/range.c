// A rate of exactly 0 would call a count impossible, so the floor of a thin matrix is smooth:
// x becomes (x + sqrt(x^2 + w)) / 2, where w follows the variance of the estimate itself.
#include "denoise/apply/range.h"

#include <float.h>
#include <math.h>

#include "linalg/basis.h"

enum { RUN = 256 }; // Entries that are worked on at once, as doubles.

// Measured on held-out counts of single cells, words and ratings; from 0.2 to 0.8 matters little.
static const double FLOOR_WIDTH = 0.4;
// Near 0, the smooth ceiling must not undo the floor.
static const double LEAST_KEPT = 1e-3;

/// The estimate of a mean `expected` has the variance `leverage` times that, and at most its
/// square.
static inline double above_zero(double x, double leverage, double expected) {
    const double w = FLOOR_WIDTH * leverage * expected * expected / (leverage + expected + DBL_MIN);
    return (x + fabs(x)) / 2 + w / (2 * (sqrt(x * x + w) + fabs(x)) + DBL_MIN);
}

typedef struct {
    weyl_job *job;
    const weyl_denoise_result *model;
    weyl_matrix scores, estimate;
    const double *weights;
    double top;
} limiting;

/// A row's total over that of the average row.
static double depth_of(const limiting *l, int64_t row) {
    double depth = l->model->mean != NULL;
    for (int64_t k = 0; l->model->depth_weights && k < l->scores.cols; k++)
        depth += weyl_get(&l->scores, row, k) * (l->weights ? l->weights[k] : 1) *
                 l->model->depth_weights[k];
    return fabs(depth);
}

static void limit_run(const limiting *l, double depth, int64_t first, int64_t count, double *x) {
    const double top = l->top;
    if (l->model->col_means && l->model->col_leverage) {
        const double *leverage = l->model->col_leverage + first;
        const double *means = l->model->col_means + first;
        for (int64_t j = 0; j < count; j++)
            x[j] = above_zero(x[j], leverage[j], depth * means[j]);
        for (int64_t j = 0; isfinite(top) && j < count; j++) {
            const double lowered = top - above_zero(top - x[j], leverage[j], fabs(top - means[j]));
            x[j] = lowered > LEAST_KEPT * x[j] ? lowered : LEAST_KEPT * x[j];
        }
    }
    for (int64_t j = 0; j < count; j++)
        x[j] = x[j] < 0 ? 0 : x[j] > top ? top : x[j];
}

static void limit_part(void *context, int part, int parts) {
    const limiting *l = context;
    const weyl_matrix out = l->estimate;
    const weyl_kernels *kernels = weyl_kernels_for(l->job, WEYL_FLOAT64);
    const int64_t end = weyl_split(out.rows, 1, part + 1, parts);
    for (int64_t i = weyl_split(out.rows, 1, part, parts); i < end && weyl_proceed(l->job, NAN);
         i++) {
        const double depth = depth_of(l, i);
        for (int64_t first = 0; first < out.cols; first += RUN) {
            const weyl_matrix run =
                weyl_block_of(out, i, first, 1, weyl_min(RUN, out.cols - first));
            if (run.type == WEYL_FLOAT64 && run.col_stride == 1) {
                limit_run(l, depth, first, run.cols, run.data);
                continue;
            }
            double x[RUN];
            kernels->pack(x, RUN, &run, NULL);
            limit_run(l, depth, first, run.cols, x);
            for (int64_t j = 0; j < run.cols; j++)
                weyl_set(&run, 0, j, x[j]);
        }
    }
}

weyl_status weyl_keep_in_range(weyl_job *job, const weyl_denoise_result *model, weyl_matrix scores,
                               const double *weights, weyl_matrix estimate) {
    if (!weyl_has_range(model))
        return WEYL_OK;
    limiting l = {job,
                  model,
                  scores,
                  estimate,
                  weights,
                  .top = model->support == WEYL_SUPPORT_BINARY    ? 1
                         : model->support == WEYL_SUPPORT_TERNARY ? 2
                                                                  : INFINITY};
    weyl_parallel(job, weyl_parts(job, 50 * (double)estimate.rows * (double)estimate.cols),
                  limit_part, &l);
    return weyl_poll(job, NAN);
}
