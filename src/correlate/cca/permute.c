// Permutation tests. Step k's statistic is -ln det(I - M M'), where M holds the products of the
// permuted variates of X from k on with those of Y. That is a principal minor of [I M; M' I], so
// one Cholesky factorisation, with the last pairs first, gives every step without an SVD.
#include <math.h>
#include <string.h>

#include "correlate/affine.h"
#include "correlate/algebra.h"
#include "correlate/cca/blocks.h"
#include "correlate/cca/resample.h"
#include "linalg/cosine.h"

enum {
    BLOCK_ROWS = 64, // Of permuted rows, gathered into the first cache.
    // The signs of a series are only nearly symmetric. Measured on EEG: counted once, up to 14% of
    // unrelated stretches reach 5%.
    SERIES_WEIGHT = 2,
    ROW_WORK = 50, // Drawing and fetching a row takes about as long as this many products.
};
// Chosen above rounding: some thousand epsilons for a pivot, a thousand times that for their sum.
static const double TIE = 1e-12;
static const double RELATIVE_TIE = 1e-9;

typedef struct {
    int64_t *order, *reached;
    double *statistics, *signs;
    weyl_matrix block, products, joint;
} part_room;

typedef struct {
    weyl_job *job;
    weyl_matrix moved, fixed; ///< The variates of X and of Y, as columns.
    /// For changes of sign: the blocks' products, with `fixed` followed by `nuisance` columns.
    weyl_matrix blocks;
    int64_t nuisance;
    weyl_matrix gram; ///< Of `moved`, or no data for the identity.
    int64_t weight;   ///< What a draw that reaches the observed statistic counts for.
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

/// Draw -1 leaves the rows as they are.
static void draw_products(const test *t, const part_room *room, int64_t draw) {
    const uint64_t seed = weyl_draw_seed(t->job, WEYL_DRAW_PERMUTATION, draw);
    if (t->blocks.data) {
        for (int64_t b = 0; b < t->blocks.rows; b++)
            room->signs[b] = draw >= 0 && weyl_random_bits(seed, (uint64_t)b) >> 63 ? -1 : 1;
        const weyl_matrix signs = weyl_doubles(room->signs, 1, t->blocks.rows);
        weyl_kernels_for(t->job, WEYL_FLOAT64)
            ->combine((weyl_lines){room->products.data, 1, 0}, &signs, weyl_lines_of(t->blocks),
                      t->blocks.cols, false, NULL);
        return;
    }
    for (int64_t i = 0; draw < 0 && i < t->moved.rows; i++)
        room->order[i] = i;
    if (draw >= 0)
        weyl_permute(seed, t->moved.rows, room->order);
    multiply_permuted(t, room);
}

/** Changes of sign bring the mean and the confounds back into X. Taking them out again (Freedman
 * and Lane 1983) leaves X the products `gram` - N N', with N its products with them. With the last
 * variates first, their Cholesky factor makes every step's variates orthonormal. */
static void renormalise(const test *t, weyl_job *job, const part_room *room) {
    const weyl_matrix m = room->products;
    const weyl_matrix u = weyl_block_of(room->joint, 0, 0, m.rows, m.rows);
    const int64_t last = m.rows - 1;
    for (int64_t i = 0; i < m.rows; i++) {
        const double *own = weyl_row(m, last - i) + t->fixed.cols;
        for (int64_t j = i; j < m.rows; j++) {
            double product = t->gram.data ? weyl_row(t->gram, last - i)[last - j] : i == j;
            for (int64_t k = 0; k < t->nuisance; k++)
                product -= own[k] * weyl_row(m, last - j)[t->fixed.cols + k];
            weyl_row(u, i)[j] = product;
        }
    }
    int64_t pivots = 0;
    (void)weyl_cholesky(job, u, TIE, &pivots);
    for (int64_t i = 0; i < m.rows; i++) {
        const weyl_matrix own = weyl_rows_of(m, last - i, 1);
        const weyl_matrix weights = {weyl_row(u, i) + i - 1, WEYL_FLOAT64, 1, i, 0, -1};
        if (i > 0)
            weyl_kernels_for(job, WEYL_FLOAT64)
                ->combine(weyl_lines_of(own), &weights,
                          weyl_lines_of(weyl_rows_of(m, m.rows - i, i)), t->fixed.cols, true, NULL);
        weyl_scale(own.data, t->fixed.cols, weyl_row(u, i)[i] > 0 ? 1 / weyl_row(u, i)[i] : 0);
    }
}

/// Where a variate stands in the joint matrix: the unpaired ones, then the pairs from the last.
static int64_t place_of(const test *t, int64_t variate, int side) {
    const int64_t size = t->moved.cols + t->fixed.cols;
    return variate >= t->steps ? variate - t->steps : size - 2 * (variate + 1) + side;
}

static void find_statistics(const test *t, weyl_job *job, const part_room *room, int64_t draw,
                            double *out) {
    draw_products(t, room, draw);
    const weyl_matrix m = weyl_cols_of(room->products, 0, t->fixed.cols);
    if (!t->stepwise) {
        *out = 0;
        for (int64_t i = 0; i < m.rows; i++)
            *out += weyl_dot(weyl_row(m, i), weyl_row(m, i), m.cols);
        return;
    }
    if (t->nuisance > 0)
        renormalise(t, job, room);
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
        find_statistics(t, &job, room, i, room->statistics);
        for (int64_t k = 0; k < t->steps; k++)
            room->reached[k] += room->statistics[k] >= t->observed[k] * (1 - RELATIVE_TIE) - TIE;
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

/// Fills `out` with orthonormal columns: a constant if the tables are centred, then the confounds.
static weyl_status write_nuisance(const weyl_cca_fit *fit, weyl_matrix out) {
    WEYL_SCRATCH(scratch);
    const weyl_reduced *d = &fit->reduced;
    const int64_t first = d->first[WEYL_CONFOUNDS];
    const int64_t rank = d->confounds.weights.cols;
    for (int64_t i = 0; fit->data.center && i < out.rows; i++)
        *weyl_row(out, i) = 1 / sqrt((double)out.rows);
    if (rank == 0)
        return WEYL_OK;
    weyl_affine basis = {.shift = d->columns.mean + first};
    WEYL_TRY(weyl_scaled(fit->job, &scratch, WEYL_FLOAT64, d->confounds.weights,
                         d->columns.scale + first, NULL, &basis.weights));
    return weyl_map_rows(fit->job, &fit->data.tables[WEYL_CONFOUNDS], &basis,
                         weyl_cols_of(out, fit->data.center, rank));
}

/// Residuals from confounds cannot be exchanged, but their coordinates in the complement can.
static weyl_status leave_confounds(const weyl_cca_fit *fit, weyl_scratch *keep, weyl_matrix *side) {
    WEYL_SCRATCH(scratch);
    weyl_job *job = fit->job;
    const int64_t count = fit->reduced.confounds.weights.cols + fit->data.center;
    weyl_matrix all;
    WEYL_TRY(weyl_alloc_blank(job, &scratch, side->rows, count + side->cols, &all));
    WEYL_TRY(write_nuisance(fit, weyl_cols_of(all, 0, count)));
    weyl_copy(job, weyl_cols_of(all, count, side->cols), *side);
    WEYL_TRY(reflect(job, all, count));
    WEYL_TRY(weyl_alloc_blank(job, keep, all.rows - count, side->cols, side));
    weyl_copy(job, *side, weyl_block_of(all, count, count, side->rows, side->cols));
    return WEYL_OK;
}

/// One side's variates with length 1, and room for `spare` more columns after them.
static weyl_status variates_of(const weyl_cca_fit *fit, weyl_scratch *keep, const weyl_pairs *pairs,
                               int side, int64_t spare, weyl_matrix *out) {
    WEYL_TRY(weyl_alloc_lines(keep, WEYL_FLOAT64, fit->data.tables->data.rows,
                              pairs->sides[side].rank + spare, out, fit->job->error));
    out->cols -= spare;
    WEYL_TRY(weyl_score_side(fit->job, &fit->reduced, pairs, &fit->data, side, *out));
    for (int64_t i = 0; i < out->rows; i++)
        weyl_scale(weyl_row(*out, i), out->cols, 1 / sqrt(fit->reduced.freedom));
    const bool permuted = !weyl_rows_depend(&fit->data);
    return permuted && fit->reduced.confounds.weights.cols > 0 ? leave_confounds(fit, keep, out)
                                                               : WEYL_OK;
}

static weyl_status alloc_room(const test *t, weyl_scratch *scratch, part_room *room) {
    weyl_job *job = t->job;
    const int64_t size = t->stepwise ? t->moved.cols + t->fixed.cols : 0;
    WEYL_ALLOC_ZEROS(room->reached, scratch, t->steps, 1, job->error);
    WEYL_ALLOC(room->statistics, scratch, t->steps, 1, job->error);
    WEYL_TRY(weyl_alloc_blank(job, scratch, size, size, &room->joint));
    if (t->blocks.data) {
        WEYL_ALLOC(room->signs, scratch, t->blocks.rows, 1, job->error);
        return weyl_alloc_matrix(scratch, WEYL_FLOAT64, t->moved.cols, t->fixed.cols + t->nuisance,
                                 &room->products, job->error);
    }
    WEYL_ALLOC(room->order, scratch, t->moved.rows, 1, job->error);
    WEYL_TRY(weyl_alloc_blank(job, scratch, BLOCK_ROWS, t->moved.cols, &room->block));
    return weyl_alloc_blank(job, scratch, t->moved.cols, t->fixed.cols, &room->products);
}

/// Raises each of `count` p-values to that of this test.
static weyl_status run_test(test *t, int64_t count, double *p_values) {
    WEYL_SCRATCH(scratch);
    weyl_job *job = t->job;
    const int64_t terms = t->blocks.data ? t->blocks.rows : t->moved.rows;
    const int parts = weyl_parts(job, (double)t->permutations * (double)terms *
                                          (double)(t->moved.cols * t->fixed.cols + ROW_WORK));
    WEYL_ALLOC(t->rooms, &scratch, parts, 1, job->error);
    WEYL_ALLOC(t->observed, &scratch, t->steps, 1, job->error);
    for (int part = 0; part < parts; part++)
        WEYL_TRY(alloc_room(t, &scratch, t->rooms + part));
    find_statistics(t, job, t->rooms, -1, t->observed);
    t->next = 0;
    weyl_parallel(job, parts, permute_part, t);
    for (int64_t k = 0; k < count; k++) {
        int64_t reached = 1;
        for (int part = 0; k < t->steps && part < parts; part++)
            reached += t->weight * t->rooms[part].reached[k];
        const double p =
            fmax(fmin(1, (double)reached / (double)(t->permutations + 1)), p_values[k]);
        p_values[k] = k >= t->steps ? NAN : fmax(p, k > 0 ? p_values[k - 1] : 0);
    }
    return weyl_poll(job, 1);
}

/// `others` has been through the cosine transform, and `t->moved` now goes through it.
static weyl_status test_bands(test *t, weyl_matrix others, int64_t count, double *p_values) {
    WEYL_SCRATCH(scratch);
    WEYL_TRY(weyl_cosine_transform(t->job, weyl_transposed(t->moved), false));
    WEYL_TRY(weyl_multiply_bands(t->job, &scratch, t->moved, others, &t->blocks));
    return run_test(t, count, p_values);
}

weyl_status weyl_permutation_test(const weyl_cca_fit *fit, const weyl_pairs *whiteners,
                                  int64_t permutations, int64_t count, double *p_values) {
    WEYL_SCRATCH(scratch);
    const weyl_pairs *pairs = whiteners ? whiteners : &fit->pairs;
    const bool in_blocks = weyl_rows_depend(&fit->data);
    test t = {.job = fit->job,
              .weight = fit->data.series ? SERIES_WEIGHT : 1,
              .stepwise = !whiteners,
              .permutations = permutations,
              .steps = whiteners ? 1 : pairs->count};
    if (in_blocks && t.stepwise)
        t.nuisance = fit->reduced.confounds.weights.cols + fit->data.center;
    memset(p_values, 0, (size_t)count * sizeof *p_values);
    WEYL_TRY(variates_of(fit, &scratch, pairs, WEYL_SIDE_X, 0, &t.moved));
    WEYL_TRY(variates_of(fit, &scratch, pairs, WEYL_SIDE_Y, t.nuisance, &t.fixed));
    if (!in_blocks)
        return run_test(&t, count, p_values);
    const weyl_matrix others = weyl_cols_of(t.fixed, 0, t.fixed.cols + t.nuisance);
    if (t.nuisance > 0)
        WEYL_TRY(write_nuisance(fit, weyl_cols_of(others, t.fixed.cols, t.nuisance)));
    WEYL_TRY(weyl_multiply_units(t.job, &scratch, &fit->data, t.moved, others, &t.blocks));
    WEYL_TRY(run_test(&t, count, p_values));
    if (!fit->data.series)
        return WEYL_OK;
    // Stretches allow for bursts but not for long memory, and bands the reverse: both must agree.
    WEYL_TRY(weyl_cosine_transform(t.job, weyl_transposed(others), false));
    WEYL_TRY(test_bands(&t, others, count, p_values));
    if (t.nuisance <= fit->data.center)
        return WEYL_OK;
    // Smooth confounds leave like patterns in both residuals, which X as it came does not have.
    weyl_pairs unadjusted = *pairs;
    unadjusted.sides[WEYL_SIDE_X].confound_weights.rows = 0;
    WEYL_TRY(variates_of(fit, &scratch, &unadjusted, WEYL_SIDE_X, 0, &t.moved));
    WEYL_TRY(weyl_row_products(t.job, &scratch, weyl_transposed(t.moved), &t.gram));
    return test_bands(&t, others, count, p_values);
}
