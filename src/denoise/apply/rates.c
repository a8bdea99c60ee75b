// Each count's own rate. Real counts vary more than Poisson about any estimate of low rank, and a
// second sample repeats that excess. So the rate gets a gamma prior whose mean mu is the estimate
// without that entry, and whose variance is d mu with one d for each column (after Huang et al.
// 2018). Its posterior mean is (mu + d y) / (1 + d).
#include <math.h>

#include "denoise/apply/model.h"
#include "denoise/apply/range.h"
#include "laws/special.h"
#include "linalg/basis.h"
#include "linalg/product.h"
#include "operator/operator.h"

enum {
    GRID = WEYL_DISPERSIONS,
    PRIOR_STEPS = 30,    // Of EM. More would only sharpen a prior that is used for its mean.
    LONGEST_PRODUCT = 8, // Up to this count, a product is quicker than two log-gammas.
};

static const double LEAST_MEAN = 1e-12; // Keeps the likelihood of a count finite.

/// Nearly Poisson, and then geometric steps from 0.03 to 100.
static double dispersion_at(int point) {
    return point == 0 ? 1e-3 : 0.03 * pow(100 / 0.03, (point - 1.0) / (GRID - 2));
}

/// The logarithm of Gamma(shape + count) / Gamma(shape).
static double log_rising(double shape, double count) {
    if (count > LONGEST_PRODUCT || count != floor(count))
        return weyl_log_gamma(shape + count) - weyl_log_gamma(shape);
    double product = shape;
    for (int i = 1; i < (int)count; i++)
        product *= shape + i;
    return log(product);
}

/// Sets `means`, doubles, to the estimate of each entry of `y` from the other entries.
static weyl_status leave_one_out(weyl_job *job, const weyl_denoise_result *model, weyl_matrix y,
                                 int64_t first_row, weyl_matrix means) {
    WEYL_SCRATCH(scratch);
    weyl_matrix scores;
    const weyl_matrix mean = {model->mean, WEYL_FLOAT64, y.rows, y.cols, 0, 1};
    const bool counts = model->support == WEYL_SUPPORT_COUNTS;
    WEYL_TRY(
        weyl_alloc_matrix(&scratch, WEYL_FLOAT64, y.rows, model->vt.rows, &scores, job->error));
    WEYL_TRY(weyl_scores(model, &y, &scores, &(weyl_run){.threads = job->run.threads}, job->error));
    WEYL_TRY(weyl_product(job, WEYL_FLOAT64, means, scores, model->vt, model->mean ? &mean : NULL));
    for (int64_t i = 0; i < y.rows; i++) {
        double *x = weyl_row(means, i);
        for (int64_t j = 0; j < y.cols; j++) {
            const double count = weyl_get(&y, i, j);
            const double h = model->col_leverage[j];
            if (count < 0)
                return weyl_fail_at(job->error, first_row + i, j,
                                    "a negative count at row %" PRId64 ", column %" PRId64
                                    "; rates need counts of 0 or more",
                                    first_row + i + 1, j + 1);
            x[j] -= counts && count >= 0 ? h / (1 - h) * (count - x[j]) : 0;
        }
    }
    return weyl_keep_in_range(job, model, scores, NULL, means);
}

typedef struct {
    weyl_matrix y, means;
    weyl_matrix evidence;
    double *totals[2]; ///< Of each column's counts, and of their means.
} weighing;

/// The negative binomial's log-likelihood, but for the terms that are free of d.
static void weigh_part(void *context, int part, int parts) {
    const weighing *w = context;
    const int64_t first = weyl_split(w->y.cols, 8, part, parts);
    const int64_t end = weyl_split(w->y.cols, 8, part + 1, parts);
    double inverses[GRID];
    for (int g = 0; g < GRID; g++)
        inverses[g] = 1 / dispersion_at(g);
    for (int64_t j = first; j < end; j++)
        w->totals[0][j] = w->totals[1][j] = 0;
    for (int64_t i = 0; i < w->y.rows; i++) {
        for (int64_t j = first; j < end; j++) {
            const double count = weyl_get(&w->y, i, j);
            const double mean = weyl_row(w->means, i)[j];
            if (isnan(count))
                continue;
            w->totals[0][j] += count;
            w->totals[1][j] += mean;
            for (int g = 0; count > 0 && g < GRID; g++)
                weyl_row(w->evidence, g)[j] +=
                    log_rising(fmax(mean, LEAST_MEAN) * inverses[g], count);
        }
    }
    for (int g = 0; g < GRID; g++) {
        const double per_count = log1p(inverses[g]);
        const double per_mean = log1p(1 / inverses[g]) * inverses[g];
        for (int64_t j = first; j < end; j++)
            weyl_row(w->evidence, g)[j] -= w->totals[0][j] * per_count + w->totals[1][j] * per_mean;
    }
}

static weyl_status alloc_block(weyl_job *job, weyl_matrix y, weyl_scratch *keep,
                               weyl_matrix *room) {
    const int64_t rows = weyl_min(WEYL_BLOCK_BYTES / (int64_t)sizeof(double) / y.cols + 1, y.rows);
    return weyl_alloc_matrix(keep, WEYL_FLOAT64, rows, y.cols, room, job->error);
}

static weyl_status weigh(weyl_job *job, const weyl_denoise_result *model, weyl_matrix y,
                         weyl_scratch *keep, weyl_matrix *evidence) {
    WEYL_SCRATCH(scratch);
    weighing w;
    weyl_matrix room;
    WEYL_TRY(weyl_alloc_blank(job, keep, GRID, y.cols, evidence));
    WEYL_TRY(alloc_block(job, y, &scratch, &room));
    WEYL_ALLOC(w.totals[0], &scratch, 2, y.cols, job->error);
    w.totals[1] = w.totals[0] + y.cols;
    w.evidence = *evidence;
    for (int64_t row = 0; row < y.rows && model->support == WEYL_SUPPORT_COUNTS; row += room.rows) {
        w.y = weyl_rows_of(y, row, weyl_min(room.rows, y.rows - row));
        w.means = weyl_rows_of(room, 0, w.y.rows);
        WEYL_TRY(leave_one_out(job, model, w.y, row, w.means));
        weyl_parallel(job, weyl_parts(job, 200 * (double)(w.y.rows * y.cols)), weigh_part, &w);
    }
    return WEYL_OK;
}

/// Fits one prior on the grid to all columns, and gives each the posterior mean of its log d.
static weyl_status choose_dispersions(weyl_job *job, weyl_matrix evidence, double *dispersions) {
    WEYL_SCRATCH(scratch);
    double *likelihoods = NULL;
    double prior[GRID];
    double logs[GRID];
    WEYL_ALLOC(likelihoods, &scratch, evidence.cols, GRID, job->error);
    for (int g = 0; g < GRID; g++) {
        prior[g] = 1;
        logs[g] = log(dispersion_at(g));
    }
    for (int64_t j = 0; j < evidence.cols; j++) {
        double most = -INFINITY;
        for (int g = 0; g < GRID; g++)
            most = fmax(most, weyl_get(&evidence, g, j));
        for (int g = 0; g < GRID; g++)
            likelihoods[j * GRID + g] = exp(weyl_get(&evidence, g, j) - most);
    }
    for (int step = 0; step < PRIOR_STEPS; step++) {
        double next[GRID] = {0};
        for (int64_t j = 0; j < evidence.cols; j++) {
            const double *own = likelihoods + j * GRID;
            const double inverse = 1 / weyl_dot(own, prior, GRID);
            dispersions[j] = 0;
            for (int g = 0; g < GRID; g++) {
                next[g] += own[g] * prior[g] * inverse;
                dispersions[j] += own[g] * prior[g] * inverse * logs[g];
            }
        }
        for (int g = 0; g < GRID; g++)
            prior[g] = next[g] / (double)evidence.cols;
    }
    for (int64_t j = 0; j < evidence.cols; j++)
        dispersions[j] = exp(dispersions[j]);
    return WEYL_OK;
}

static weyl_status start(weyl_job *job, const weyl_denoise_result *model, const weyl_matrix *y,
                         const weyl_run *run, weyl_error *error) {
    WEYL_TRY(weyl_start(job, run, error));
    WEYL_TRY(weyl_check_model(model, error));
    job->stage = "estimating rates";
    if (!weyl_has_range(model) || !model->col_leverage)
        return weyl_fail(error, WEYL_ERR_DATA,
                         "rates need a model of counts; fit one to whole numbers of 0 or more, "
                         "with the noise model auto, poisson or counts");
    return weyl_check_new_rows(model, y, error);
}

weyl_status weyl_dispersion_evidence(const weyl_denoise_result *model, const weyl_matrix *y,
                                     const weyl_matrix *out, const weyl_run *run,
                                     weyl_error *error) {
    WEYL_SCRATCH(scratch);
    weyl_job job;
    weyl_matrix evidence;
    WEYL_TRY(start(&job, model, y, run, error));
    WEYL_TRY(weyl_check_shape(out, "the output", GRID, y->cols, error));
    WEYL_TRY(weigh(&job, model, *y, &scratch, &evidence));
    weyl_copy(&job, *out, evidence);
    return WEYL_OK;
}

weyl_status weyl_rates(const weyl_denoise_result *model, const weyl_matrix *y,
                       const weyl_matrix *evidence, const weyl_matrix *out, const weyl_run *run,
                       weyl_error *error) {
    WEYL_SCRATCH(scratch);
    weyl_job job;
    weyl_matrix own;
    weyl_matrix room;
    double *dispersions = NULL;
    WEYL_TRY(start(&job, model, y, run, error));
    WEYL_TRY(weyl_check_shape(out, "the output", y->rows, y->cols, error));
    WEYL_TRY(evidence ? weyl_check_shape(evidence, "the evidence", GRID, y->cols, error)
                      : weigh(&job, model, *y, &scratch, &own));
    WEYL_ALLOC_ZEROS(dispersions, &scratch, y->cols, 1, error);
    if (model->support == WEYL_SUPPORT_COUNTS) // One draw of 0, 1 or 2 shows no excess.
        WEYL_TRY(choose_dispersions(&job, evidence ? *evidence : own, dispersions));
    WEYL_TRY(alloc_block(&job, *y, &scratch, &room));
    for (int64_t row = 0; row < y->rows; row += room.rows) {
        const weyl_matrix block = weyl_rows_of(*y, row, weyl_min(room.rows, y->rows - row));
        const weyl_matrix rates = weyl_rows_of(room, 0, block.rows);
        WEYL_TRY(leave_one_out(&job, model, block, row, rates));
        for (int64_t i = 0; i < block.rows; i++) {
            double *x = weyl_row(rates, i);
            for (int64_t j = 0; j < block.cols; j++) {
                const double count = weyl_get(&block, i, j);
                x[j] = isnan(count) ? x[j] : (x[j] + dispersions[j] * count) / (1 + dispersions[j]);
            }
        }
        weyl_copy(&job, weyl_rows_of(*out, row, block.rows), rates);
    }
    return WEYL_OK;
}
