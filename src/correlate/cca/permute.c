// Permutation tests. Step k's statistic is -ln det(I - M M'), where M holds the products of the
// permuted variates of X from k on with those of Y. That is a principal minor of [I M; M' I], so
// one Cholesky factorisation, with the last pairs first, gives every step without an SVD.
#include <math.h>
#include <string.h>

#include "correlate/affine.h"
#include "correlate/algebra.h"
#include "correlate/cca/resample.h"

enum { BLOCK_ROWS = 64 };
static const double TIE = 1e-12; // Statistics this close differ by rounding only.

typedef struct {
    int64_t *order, *reached;
    double *statistics;
    weyl_matrix block, products, joint;
} part_room;

typedef struct {
    weyl_job *job;
    weyl_matrix moved, fixed; ///< The variates of X and of Y, as columns.
    bool stepwise;
    int64_t permutations, steps;
    double *observed;
    part_room *rooms;
    atomic_llong next;
} test;

static void multiply_permuted(const test *t, const part_room *room) {
    const int64_t rows = t->moved.rows;
    for (int64_t first = 0; first < rows; first += BLOCK_ROWS) {
        const int64_t count = weyl_min(BLOCK_ROWS, rows - first);
        for (int64_t i = 0; i < count; i++)
            memcpy(weyl_row(room->block, i), weyl_row(t->moved, room->order[first + i]),
                   (size_t)t->moved.cols * sizeof(double));
        const weyl_matrix weights = weyl_transposed(weyl_rows_of(room->block, 0, count));
        weyl_kernels_for(t->job, WEYL_FLOAT64)
            ->combine(weyl_lines_of(room->products), &weights,
                      weyl_lines_of(weyl_rows_of(t->fixed, first, count)), t->fixed.cols, first > 0,
                      NULL);
    }
}

/// Where a variate stands in the joint matrix: the unpaired ones, then the pairs from the last.
static int64_t place_of(const test *t, int64_t variate, int side) {
    const int64_t size = t->moved.cols + t->fixed.cols;
    return variate >= t->steps ? variate - t->steps : size - 2 * (variate + 1) + side;
}

static void find_statistics(const test *t, weyl_job *job, const part_room *room, double *out) {
    multiply_permuted(t, room);
    const weyl_matrix m = room->products;
    if (!t->stepwise) {
        *out = 0;
        for (int64_t i = 0; i < m.rows; i++)
            *out += weyl_dot(weyl_row(m, i), weyl_row(m, i), m.cols);
        return;
    }
    const weyl_matrix joint = room->joint;
    memset(joint.data, 0, (size_t)(joint.rows * joint.row_stride) * sizeof(double));
    for (int64_t i = 0; i < joint.rows; i++)
        weyl_row(joint, i)[i] = 1;
    for (int64_t i = 0; i < m.rows; i++) {
        const int64_t a = place_of(t, i, WEYL_SIDE_X);
        for (int64_t j = 0; j < m.cols; j++) {
            const int64_t b = place_of(t, j, WEYL_SIDE_Y);
            weyl_row(joint, weyl_min(a, b))[weyl_max(a, b)] = weyl_row(m, i)[j];
        }
    }
    int64_t pivots = 0;
    (void)weyl_cholesky(job, joint, 0, &pivots); // The caller sees a cancellation.
    double sum = 0;
    for (int64_t k = t->steps - 1; k >= 0; k--) {
        const int64_t at = place_of(t, k, WEYL_SIDE_X);
        const double product =
            at + 1 < pivots ? weyl_row(joint, at)[at] * weyl_row(joint, at + 1)[at + 1] : 0;
        sum -= product * product > TIE ? 2 * log(product) : -INFINITY;
        out[k] = sum;
    }
}

static void permute_part(void *context, int part, int parts) {
    (void)parts;
    test *t = context;
    const part_room *room = t->rooms + part;
    weyl_job job = weyl_inner_job(t->job, NULL);
    for (int64_t i = t->next++;
         i < t->permutations && weyl_proceed(t->job, (double)i / (double)t->permutations);
         i = t->next++) {
        weyl_shuffle(weyl_draw_seed(&job, WEYL_DRAW_PERMUTATION, i), t->moved.rows, room->order);
        find_statistics(t, &job, room, room->statistics);
        for (int64_t k = 0; k < t->steps; k++)
            room->reached[k] += room->statistics[k] >= t->observed[k] * (1 - 1000 * TIE) - TIE;
    }
}

/// Reflects the rows of `a` so that its first `count` columns vanish below row `count`.
static weyl_status reflect(weyl_job *job, weyl_matrix a, int64_t count) {
    for (int64_t k = 0; k < count; k++) {
        WEYL_SCRATCH(scratch);
        const weyl_matrix rest = weyl_block_of(a, k, k, a.rows - k, a.cols - k);
        weyl_matrix normal;
        weyl_matrix shares;
        WEYL_TRY(weyl_scaled(job, &scratch, WEYL_FLOAT64, weyl_transposed(weyl_cols_of(rest, 0, 1)),
                             NULL, NULL, &normal));
        double *v = normal.data;
        v[0] += copysign(sqrt(weyl_dot(v, v, rest.rows)), v[0]);
        WEYL_TRY(weyl_times(job, &scratch, normal, rest, &shares));
        weyl_scale(shares.data, shares.cols, -2 / weyl_dot(v, v, rest.rows));
        WEYL_TRY(weyl_product(job, WEYL_FLOAT64, rest, weyl_transposed(normal), shares, &rest));
    }
    return WEYL_OK;
}

/// Residuals from confounds cannot be exchanged, but their coordinates in the complement can.
static weyl_status leave_confounds(const weyl_cca_fit *fit, weyl_scratch *keep, weyl_matrix *side) {
    WEYL_SCRATCH(scratch);
    weyl_job *job = fit->job;
    const weyl_reduced *d = &fit->reduced;
    const int64_t first = d->first[WEYL_CONFOUNDS];
    const int64_t rank = d->confounds.weights.cols;
    const int64_t count = rank + fit->data.center;
    weyl_matrix all;
    weyl_affine basis = {.shift = d->columns.mean + first};
    WEYL_TRY(weyl_alloc_blank(job, &scratch, side->rows, count + side->cols, &all));
    WEYL_TRY(weyl_scaled(job, &scratch, WEYL_FLOAT64, d->confounds.weights,
                         d->columns.scale + first, NULL, &basis.weights));
    WEYL_TRY(weyl_map_rows(job, &fit->data.tables[WEYL_CONFOUNDS], &basis,
                           weyl_cols_of(all, count - rank, rank)));
    for (int64_t i = 0; fit->data.center && i < all.rows; i++)
        *weyl_row(all, i) = 1;
    weyl_copy(job, weyl_cols_of(all, count, side->cols), *side);
    WEYL_TRY(reflect(job, all, count));
    WEYL_TRY(weyl_alloc_blank(job, keep, all.rows - count, side->cols, side));
    weyl_copy(job, *side, weyl_block_of(all, count, count, side->rows, side->cols));
    return WEYL_OK;
}

static weyl_status variates_of(const weyl_cca_fit *fit, weyl_scratch *keep, const weyl_pairs *pairs,
                               int side, weyl_matrix *out) {
    WEYL_TRY(weyl_alloc_lines(keep, WEYL_FLOAT64, fit->data.tables->data.rows,
                              pairs->sides[side].rank, out, fit->job->error));
    WEYL_TRY(weyl_score_side(fit->job, &fit->reduced, pairs, &fit->data, side, *out));
    for (int64_t i = 0; i < out->rows; i++)
        weyl_scale(weyl_row(*out, i), out->cols, 1 / sqrt(fit->reduced.freedom));
    return fit->reduced.confounds.weights.cols > 0 ? leave_confounds(fit, keep, out) : WEYL_OK;
}

static weyl_status take_room(const test *t, weyl_scratch *scratch, part_room *room) {
    const int64_t size = t->stepwise ? t->moved.cols + t->fixed.cols : 0;
    WEYL_ALLOC(room->order, scratch, t->moved.rows, 1, t->job->error);
    WEYL_ALLOC_ZEROS(room->reached, scratch, t->steps, 1, t->job->error);
    WEYL_ALLOC(room->statistics, scratch, t->steps, 1, t->job->error);
    WEYL_TRY(weyl_alloc_blank(t->job, scratch, BLOCK_ROWS, t->moved.cols, &room->block));
    WEYL_TRY(weyl_alloc_blank(t->job, scratch, t->moved.cols, t->fixed.cols, &room->products));
    return weyl_alloc_blank(t->job, scratch, size, size, &room->joint);
}

weyl_status weyl_permutation_test(const weyl_cca_fit *fit, const weyl_pairs *whiteners,
                                  int64_t permutations, int64_t count, double *p_values) {
    WEYL_SCRATCH(scratch);
    weyl_job *job = fit->job;
    const weyl_pairs *pairs = whiteners ? whiteners : &fit->pairs;
    test t = {.job = job,
              .stepwise = !whiteners,
              .permutations = permutations,
              .steps = whiteners ? 1 : pairs->count};
    WEYL_TRY(variates_of(fit, &scratch, pairs, WEYL_SIDE_X, &t.moved));
    WEYL_TRY(variates_of(fit, &scratch, pairs, WEYL_SIDE_Y, &t.fixed));
    const int parts = weyl_parts(job, (double)permutations * (double)t.moved.rows *
                                          (double)(t.moved.cols * t.fixed.cols + 50));
    WEYL_ALLOC(t.rooms, &scratch, parts, 1, job->error);
    WEYL_ALLOC(t.observed, &scratch, t.steps, 1, job->error);
    for (int part = 0; part < parts; part++)
        WEYL_TRY(take_room(&t, &scratch, t.rooms + part));
    for (int64_t i = 0; i < t.moved.rows; i++)
        t.rooms->order[i] = i;
    find_statistics(&t, job, t.rooms, t.observed);
    weyl_parallel(job, parts, permute_part, &t);
    for (int64_t k = 0; k < count; k++) {
        int64_t reached = 1;
        for (int part = 0; k < t.steps && part < parts; part++)
            reached += t.rooms[part].reached[k];
        const double p = (double)reached / (double)(permutations + 1);
        p_values[k] = k >= t.steps ? NAN : fmax(p, k > 0 ? p_values[k - 1] : 0);
    }
    return weyl_poll(job, 1);
}
