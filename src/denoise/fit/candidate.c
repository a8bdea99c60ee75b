#include "denoise/fit/candidate.h"

#include "linalg/basis.h"

void weyl_candidate_free(weyl_candidate *c) {
    weyl_release(&c->cov_memory);
    weyl_release(&c->matrix_memory);
    weyl_release(&c->fit_memory);
    weyl_drop_input(&c->input);
    *c = (weyl_candidate){0};
}

void weyl_branch_candidate(const weyl_problem *p, const weyl_candidate *from, weyl_noise noise,
                           weyl_candidate *to) {
    weyl_input *input = weyl_share_input(from->input);
    weyl_candidate_free(to);
    *to = (weyl_candidate){
        input,
        noise,
        p->options->rule,
        {weyl_white_covariance(&p->rows, p->y.rows), weyl_white_covariance(&p->cols, p->y.cols)},
        .implied_sigma = NAN};
}

void weyl_reset_candidate(const weyl_problem *p, weyl_noise noise, weyl_candidate *c) {
    weyl_branch_candidate(p, c, noise, c);
}

void weyl_move_candidate(weyl_candidate *to, weyl_candidate *from) {
    weyl_candidate_free(to);
    *to = *from;
    *from = (weyl_candidate){0};
}

/// A plain mean would spread the noise of the noisiest rows over the others, as a false component.
static weyl_status weigh_means(const weyl_problem *p, weyl_candidate *c) {
    weyl_job *job = p->job;
    const weyl_noise_covariance *rows = c->cov + WEYL_ROWS;
    double *mean = NULL;
    WEYL_ALLOC(mean, &c->matrix_memory, p->y.cols + p->y.rows, 1, job->error);
    const weyl_matrix change = weyl_doubles(mean, 1, p->y.cols);
    const weyl_matrix weights = weyl_doubles(mean + p->y.cols, 1, p->y.rows);
    for (int64_t i = 0; i < p->y.rows; i++)
        weyl_row(weights, 0)[i] = weyl_uses_line(rows, i);
    WEYL_TRY(weyl_apply_covariance(job, rows, WEYL_WHITEN, weights));
    weyl_scale(weights.data, p->y.rows, 1 / weyl_dot(weights.data, weights.data, p->y.rows));
    WEYL_TRY(weyl_apply_covariance(job, rows, WEYL_WHITEN_TRANSPOSED, weights));
    WEYL_TRY(weyl_multiply(job, &c->input->a, NULL, &weights, &change));
    for (int64_t j = 0; j < p->y.cols; j++)
        mean[j] += c->mean[j];
    for (int64_t j = 0; p->cols.source && j < p->y.cols; j++)
        if (p->cols.source[j] >= 0)
            mean[j] = mean[p->cols.source[j]];
    c->mean = mean;
    return WEYL_OK;
}

static weyl_status read_copy(weyl_job *job, const weyl_operator *a, bool transposed,
                             weyl_scratch *keep, weyl_matrix *copy) {
    WEYL_TRY(weyl_alloc_matrix(keep, WEYL_FLOAT64, transposed ? a->cols : a->rows,
                               transposed ? a->rows : a->cols, copy, job->error));
    *copy = transposed ? weyl_transposed(*copy) : *copy;
    return weyl_read(job, a, 0, 0, *copy);
}

weyl_status weyl_read_centred(const weyl_problem *p, const weyl_candidate *c, weyl_scratch *keep,
                              weyl_matrix *copy) {
    weyl_operator a = c->input->a;
    a.adjust.col_shift = c->mean;
    // Colouring runs along memory.
    return read_copy(p->job, &a, c->cov[WEYL_ROWS].kind == WEYL_COVARIANCE_SERIAL, keep, copy);
}

static weyl_status whiten_copy(const weyl_problem *p, const bool mixes[2], weyl_candidate *c) {
    weyl_matrix copy;
    const weyl_costs costs = weyl_costs_of(&c->a);
    if (!costs.may_materialize && !costs.cheap_reads)
        return weyl_refuse_copy(p->job, &c->a, "correlated noise");
    WEYL_TRY(read_copy(p->job, &c->a, false, &c->matrix_memory, &copy));
    if (mixes[WEYL_COLS])
        WEYL_TRY(weyl_apply_covariance(p->job, c->cov + WEYL_COLS, WEYL_WHITEN, copy));
    if (mixes[WEYL_ROWS])
        WEYL_TRY(
            weyl_apply_covariance(p->job, c->cov + WEYL_ROWS, WEYL_WHITEN, weyl_transposed(copy)));
    c->a = weyl_dense(copy);
    c->law.nonzeros = INFINITY;
    return WEYL_OK;
}

weyl_status weyl_whiten_candidate(const weyl_problem *p, weyl_candidate *c) {
    weyl_release(&c->matrix_memory);
    c->a = c->input->a;
    c->mean = c->input->a.adjust.col_shift;
    c->scan = c->input->scan;
    c->law = p->law;
    c->settings = weyl_rank_defaults();
    if (!weyl_is_whitened(c))
        return WEYL_OK;
    if (c->mean && c->cov[WEYL_ROWS].kind != WEYL_COVARIANCE_WHITE)
        WEYL_TRY(weigh_means(p, c));
    const bool mixes[2] = {weyl_mixes_lines(c->cov + WEYL_ROWS),
                           weyl_mixes_lines(c->cov + WEYL_COLS)};
    c->a.adjust.col_shift = c->mean;
    c->a.adjust.row_scale = mixes[WEYL_ROWS] ? p->rows.mask : c->cov[WEYL_ROWS].scales;
    c->a.adjust.col_scale = mixes[WEYL_COLS] ? p->cols.mask : c->cov[WEYL_COLS].scales;
    if (mixes[WEYL_ROWS] || mixes[WEYL_COLS])
        WEYL_TRY(whiten_copy(p, mixes, c));
    WEYL_TRY(weyl_scan_lines(p->job, &c->a, &c->matrix_memory, &c->scan));
    c->law.rows = (double)(c->cov[WEYL_ROWS].used - p->dependent[WEYL_ROWS] - (c->mean != NULL));
    c->law.cols = (double)(c->cov[WEYL_COLS].used - p->dependent[WEYL_COLS]);
    c->law.excess_kurtosis *= !weyl_is_levelled(c); // Its scales allow for that.
    c->law.rounding *= c->input->scan.total > 0 ? c->scan.total / c->input->scan.total : 1;
    return WEYL_OK;
}

weyl_status weyl_level_copy(const weyl_problem *p, int side, weyl_candidate *c) {
    if (c->mean && side == WEYL_ROWS) // The means are weighted by these levels.
        return weyl_whiten_candidate(p, c);
    const double before = c->scan.total;
    *(side == WEYL_ROWS ? &c->a.adjust.row_scale : &c->a.adjust.col_scale) = c->cov[side].scales;
    c->settings = weyl_rank_defaults();
    WEYL_TRY(weyl_scan_lines(p->job, &c->a, &c->matrix_memory, &c->scan));
    c->law.rounding *= c->scan.total / before;
    return WEYL_OK;
}
