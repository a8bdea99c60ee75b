// With V and P the model's components and projection on a row's gaps, and z0 the scores of its
// other entries, the scores solve z = z0 + z V P. Shrinkage makes that a ridge regression.
#include "denoise/apply/score_missing.h"

#include <math.h>
#include <string.h>

#include "denoise/apply/row_frame.h"
#include "linalg/basis.h"
#include "linalg/product.h"
#include "linalg/solve.h"

void weyl_complete_row(const weyl_completion *c, int part, const int64_t *cols, int64_t count,
                       weyl_matrix scores) {
    const int64_t rank = scores.rows;
    double *room = weyl_row(c->rooms, part);
    const weyl_matrix system = weyl_doubles(room, rank, rank + 1);
    const weyl_matrix components = weyl_doubles(room + rank * (rank + 1), count, rank);
    const weyl_matrix projection = weyl_doubles(weyl_row(components, count), count, rank);
    const size_t bytes = (size_t)rank * sizeof *room;
    for (int64_t gap = 0; gap < count; gap++) {
        memcpy(weyl_row(components, gap), weyl_row(c->components, cols[gap]), bytes);
        memcpy(weyl_row(projection, gap), weyl_row(c->projection, cols[gap]), bytes);
    }
    const weyl_matrix weights = weyl_transposed(projection);
    weyl_kernels_for(c->job, WEYL_FLOAT64)
        ->combine(weyl_lines_of(system), &weights, weyl_lines_of(components), rank, false, NULL);
    for (int64_t k = 0; k < rank; k++) {
        weyl_row(system, k)[k] -= 1 + c->ridges[k];
        weyl_row(system, k)[rank] = -*weyl_row(scores, k);
    }
    (void)weyl_solve_small(system); // The ridge keeps it regular.
    for (int64_t k = 0; k < rank; k++)
        *weyl_row(scores, k) = weyl_row(system, k)[rank];
}

typedef struct {
    weyl_completion completion;
    const weyl_mask *gaps;
    weyl_matrix scores;
} completing;

static void complete_part(void *context, int part, int parts) {
    const completing *c = context;
    const int64_t rows = c->scores.cols;
    const int64_t *starts = c->gaps->starts;
    const int64_t end = weyl_split(rows, 1, part + 1, parts);
    for (int64_t i = weyl_split(rows, 1, part, parts);
         i < end && weyl_proceed(c->completion.job, NAN); i++)
        if (starts[i + 1] > starts[i])
            weyl_complete_row(&c->completion, part, c->gaps->cols + starts[i],
                              starts[i + 1] - starts[i], weyl_cols_of(c->scores, i, 1));
}

/** A rule that does not shrink leaves a row with too few values many solutions. A trace of a ridge
 * picks the one that is most like the fitted rows. */
static void choose_ridges(const weyl_denoise_result *model, double *ridges) {
    const int64_t rank = model->vt.rows;
    const double epsilon = weyl_epsilon(model->vt.type);
    double weakest = INFINITY;
    for (int64_t k = 0; k < rank; k++)
        weakest = model->s[k] > 0 ? fmin(weakest, model->s[k]) : weakest;
    for (int64_t k = 0; k < rank; k++)
        ridges[k] = 8 * epsilon + sqrt(epsilon) * pow(fmin(weakest / model->s[k], 1), 2);
}

/// A row with no values gets the fitted rows' average. That reads all of u, so it waits for one.
static void score_empty_rows(const weyl_denoise_result *model, const weyl_mask *gaps,
                             weyl_matrix scores) {
    int64_t first = -1;
    for (int64_t i = 0; i < scores.cols; i++) {
        if (gaps->starts[i + 1] - gaps->starts[i] < model->vt.cols)
            continue;
        first = first < 0 ? i : first;
        for (int64_t k = 0; k < scores.rows; k++)
            weyl_row(scores, k)[i] = i > first
                                         ? weyl_row(scores, k)[first]
                                         : weyl_sum_of_column(&model->u, k) /
                                               (double)weyl_max(model->u.rows, 1) * model->s[k];
    }
}

weyl_status weyl_start_completion(weyl_job *job, const weyl_denoise_result *model, int parts,
                                  weyl_scratch *keep, weyl_completion *c) {
    const int64_t rank = model->projection.cols;
    const int64_t length = model->projection.rows;
    if (!model->s || model->vt.rows != rank || model->vt.cols != length || model->u.cols != rank)
        return weyl_fail(job->error, WEYL_ERR_ARGUMENT,
                         "rows with missing values need the model's u, s and vt; pass all of it");
    double *ridges = NULL;
    WEYL_ALLOC(ridges, keep, rank, 1, job->error);
    choose_ridges(model, ridges);
    *c = (weyl_completion){job, .ridges = ridges};
    WEYL_TRY(weyl_alloc_matrix(keep, WEYL_FLOAT64, length, rank, &c->components, job->error));
    WEYL_TRY(weyl_alloc_matrix(keep, WEYL_FLOAT64, length, rank, &c->projection, job->error));
    WEYL_TRY(weyl_alloc_lines(keep, WEYL_FLOAT64, parts, rank * (rank + 1 + 2 * length), &c->rooms,
                              job->error));
    weyl_copy(job, c->components, weyl_transposed(model->vt));
    weyl_copy(job, c->projection, model->projection);
    return WEYL_OK;
}

weyl_status weyl_score_missing(weyl_job *job, const weyl_denoise_result *model,
                               const weyl_mask *gaps, weyl_matrix scores) {
    WEYL_SCRATCH(scratch);
    if (scores.rows == 0)
        return WEYL_OK;
    const int parts =
        weyl_parts(job, 8 * (double)gaps->count * (double)(scores.rows * scores.rows));
    completing c = {.gaps = gaps, .scores = scores};
    WEYL_TRY(weyl_start_completion(job, model, parts, &scratch, &c.completion));
    job->stage = "filling gaps";
    weyl_parallel(job, parts, complete_part, &c);
    score_empty_rows(model, gaps, scores);
    return weyl_poll(job, NAN);
}
