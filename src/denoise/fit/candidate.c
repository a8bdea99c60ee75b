#include "denoise/fit/candidate.h"

#include "denoise/fit/diagnostics.h"
#include "denoise/fit/missing_correction.h"
#include "denoise/fit/vectors.h"
#include "linalg/basis.h"
#include "operator/stream/stream.h"

// Up to this side the Gram solver is quick, and makes a rough fit the same on every machine.
enum { SMALL_SIDE = 256 };

void weyl_trial_free(weyl_candidate *t) {
    weyl_release(&t->side_memory);
    weyl_release(&t->matrix_memory);
    weyl_release(&t->fit_memory);
}

void weyl_begin_trial(const weyl_problem *p, weyl_noise noise, weyl_candidate *t) {
    weyl_trial_free(t);
    *t = (weyl_candidate){
        .noise = noise,
        .sides = {weyl_white_side(&p->rows, p->a.rows), weyl_white_side(&p->cols, p->a.cols)}};
}

void weyl_move_trial(weyl_candidate *to, weyl_candidate *from) {
    weyl_trial_free(to);
    *to = *from;
    *from = (weyl_candidate){0};
}

/// A plain mean would spread the noise of the noisiest rows over the others, as a false component.
static weyl_status weigh_means(const weyl_problem *p, weyl_candidate *t) {
    weyl_job *job = p->job;
    const weyl_noise_side *rows = t->sides + WEYL_ROWS;
    double *mean = NULL;
    WEYL_ALLOC(mean, &t->matrix_memory, p->a.cols + p->a.rows, 1, job->error);
    const weyl_matrix change = weyl_doubles(mean, 1, p->a.cols);
    const weyl_matrix weights = weyl_doubles(mean + p->a.cols, 1, p->a.rows);
    for (int64_t i = 0; i < p->a.rows; i++)
        weyl_row(weights, 0)[i] = weyl_side_uses(rows, i);
    WEYL_TRY(weyl_map_side(job, rows, WEYL_WHITEN, weights));
    weyl_scale(weights.data, p->a.rows, 1 / weyl_dot(weights.data, weights.data, p->a.rows));
    WEYL_TRY(weyl_map_side(job, rows, WEYL_WHITEN_TRANSPOSED, weights));
    WEYL_TRY(p->a.backend->multiply(&p->a, job, NULL, &weights, &change));
    for (int64_t j = 0; j < p->a.cols; j++)
        mean[j] += t->mean[j];
    for (int64_t j = 0; p->cols.source && j < p->a.cols; j++)
        if (p->cols.source[j] >= 0)
            mean[j] = mean[p->cols.source[j]];
    t->mean = mean;
    return WEYL_OK;
}

static weyl_status read_copy(weyl_job *job, const weyl_operator *a, const weyl_noise_side *rows,
                             weyl_scratch *keep, weyl_matrix *copy) {
    const bool turned = rows->kind == WEYL_SIDE_SERIAL; // A filter runs along memory.
    WEYL_TRY(weyl_alloc_matrix(keep, WEYL_FLOAT64, turned ? a->cols : a->rows,
                               turned ? a->rows : a->cols, copy, job->error));
    *copy = turned ? weyl_transposed(*copy) : *copy;
    a->backend->read(a, job, 0, 0, copy);
    return WEYL_OK;
}

weyl_status weyl_read_for_sides(const weyl_problem *p, const weyl_candidate *t, weyl_scratch *keep,
                                weyl_matrix *copy) {
    weyl_operator a = p->a;
    a.adjust.col_shift = t->mean;
    return read_copy(p->job, &a, t->sides + WEYL_ROWS, keep, copy);
}

static weyl_status whiten_copy(const weyl_problem *p, const bool mixes[2], weyl_candidate *t) {
    weyl_matrix copy;
    WEYL_TRY(weyl_require_whole(&p->a, "correlated noise", p->job->error));
    WEYL_TRY(read_copy(p->job, &t->a, t->sides + WEYL_ROWS, &t->matrix_memory, &copy));
    if (mixes[WEYL_COLS])
        WEYL_TRY(weyl_map_side(p->job, t->sides + WEYL_COLS, WEYL_WHITEN, copy));
    if (mixes[WEYL_ROWS])
        WEYL_TRY(weyl_map_side(p->job, t->sides + WEYL_ROWS, WEYL_WHITEN, weyl_transposed(copy)));
    t->a = weyl_dense(copy);
    return WEYL_OK;
}

weyl_status weyl_whiten_trial(const weyl_problem *p, weyl_candidate *t) {
    weyl_release(&t->matrix_memory);
    t->a = p->a;
    t->mean = p->a.adjust.col_shift;
    t->scan = p->scan;
    t->model = p->model;
    t->model.sigma = WEYL_UNKNOWN;
    t->model.rank = WEYL_UNKNOWN;
    if (!weyl_is_whitened(t))
        return WEYL_OK;
    if (t->mean && t->sides[WEYL_ROWS].kind != WEYL_SIDE_WHITE)
        WEYL_TRY(weigh_means(p, t));
    const bool mixes[2] = {weyl_side_mixes(t->sides + WEYL_ROWS),
                           weyl_side_mixes(t->sides + WEYL_COLS)};
    t->a.adjust.col_shift = t->mean;
    t->a.adjust.row_scale = mixes[WEYL_ROWS] ? p->rows.mask : t->sides[WEYL_ROWS].scales;
    t->a.adjust.col_scale = mixes[WEYL_COLS] ? p->cols.mask : t->sides[WEYL_COLS].scales;
    if (mixes[WEYL_ROWS] || mixes[WEYL_COLS])
        WEYL_TRY(whiten_copy(p, mixes, t));
    WEYL_TRY(t->a.backend->scan(&t->a, p->job, &t->matrix_memory, &t->scan));
    t->model.rows =
        (double)(t->sides[WEYL_ROWS].used - p->dependent[WEYL_ROWS] - (t->mean != NULL));
    t->model.cols = (double)(t->sides[WEYL_COLS].used - p->dependent[WEYL_COLS]);
    t->model.rounding *= p->scan.total > 0 ? t->scan.total / p->scan.total : 1;
    return WEYL_OK;
}

weyl_status weyl_fit_trial(const weyl_problem *p, weyl_candidate *t) {
    const bool small = weyl_model_size(&t->model) <= SMALL_SIDE;
    // After a round with this many components, Lanczos would only give up.
    const bool crowded = 4 * t->fit.level.rank > weyl_model_size(&t->model) &&
                         !weyl_is_too_large_for_gram(&t->fit.tall);
    const weyl_solver asked = !t->model.rough ? p->options->solver
                              : small         ? WEYL_SOLVER_GRAM
                                              : WEYL_SOLVER_AUTO;
    const weyl_solver solver =
        asked == WEYL_SOLVER_AUTO && crowded && t->model.rank < 0 ? WEYL_SOLVER_GRAM : asked;
    weyl_release(&t->fit_memory);
    t->doubts = (weyl_doubts){0};
    WEYL_TRY(weyl_fit_white(p->job, &t->a, &t->scan, &t->model, solver, &t->fit_memory, &t->fit));
    WEYL_TRY(weyl_find_vectors(p, t));
    const weyl_leftover left = t->fit.level.left;
    if (t->model.rough || left == WEYL_LEFT_NOTHING || left == WEYL_LEFT_TOO_LITTLE)
        return WEYL_OK;
    if (p->gaps.many && !t->model.empirical)
        weyl_judge_diluted(p, t);
    return weyl_find_doubts(p, t, &t->doubts);
}

weyl_status weyl_fit_freely(const weyl_problem *p, weyl_candidate *t) {
    WEYL_TRY(weyl_whiten_trial(p, t));
    return weyl_fit_trial(p, t);
}

weyl_status weyl_fit_roughly(const weyl_problem *p, double lift, int64_t most, weyl_candidate *t) {
    WEYL_TRY(weyl_whiten_trial(p, t));
    t->model.rough = true;
    t->model.guard = lift;
    if (weyl_model_size(&t->model) > SMALL_SIDE)
        t->model.most = weyl_min(t->model.most, most);
    return weyl_fit_trial(p, t);
}
