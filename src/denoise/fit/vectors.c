#include "denoise/fit/vectors.h"

#include <math.h>

#include "linalg/basis.h"
#include "linalg/product.h"

#include "operator/symmetry.h"

enum {
    LAZY_ASPECT = 4, // Nearer to square, the left vectors are hardly larger than the right ones.
    LAZY_ENTRIES = 1 << 21, // 16 MB of vectors.
};

// Up to this, A v / s is orthonormal to within a thousand roundings.
static const double WIDEST_EXACT_SPREAD = 1e6;

static weyl_status store_vectors(weyl_job *job, weyl_candidate *c) {
    c->left_weights = (weyl_matrix){0};
    const int64_t rank = c->fit.estimate.rank;
    // A fit that has no floor goes on to need the further vectors that the solver has kept.
    c->stored_vectors = weyl_costs_of(&c->a).row_vectors_costly || weyl_has_low_rank(c)
                            ? rank
                            : weyl_max(rank, c->fit.estimate.demand.keep);
    WEYL_TRY(weyl_fit_vectors(job, &c->fit, c->stored_vectors, &c->fit_memory,
                              c->vectors + WEYL_ROWS, c->vectors + WEYL_COLS));
    c->vectors[WEYL_ROWS].rows = c->vectors[WEYL_COLS].rows = rank;
    return WEYL_OK;
}

int64_t weyl_tested_step(const weyl_candidate *c, int side) {
    return (c->cov[side].length - 1) / WEYL_LINES_TESTED + 1;
}

static double spread_of_squares(const weyl_candidate *c) {
    const double *squares = c->fit.found.spectrum.squares;
    return c->fit.estimate.rank > 0 ? squares[0] / squares[c->fit.estimate.rank - 1] : 1;
}

bool weyl_left_stays_lazy(const weyl_candidate *c) {
    // Mapping them back would copy them three times, and a stream's memory is short.
    const weyl_costs costs = weyl_costs_of(&c->a);
    return costs.row_vectors_remote || (costs.row_vectors_costly && weyl_is_whitened(c) &&
                                        spread_of_squares(c) < WIDEST_EXACT_SPREAD);
}

static weyl_status profile_left(weyl_job *job, const weyl_candidate *c, int64_t step,
                                weyl_scratch *keep, weyl_profile *profile) {
    job->stage = "singular vectors";
    return weyl_profile_image(job, &c->a, c->left_weights, c->fit.found.spectrum.squares, step,
                              !c->settings.rough && weyl_left_stays_lazy(c), keep, profile);
}

static bool is_better_lazy(const weyl_candidate *c) {
    const int64_t rank = c->fit.estimate.rank;
    const bool needed =
        c->input->mask.count > 0 || weyl_candidate_mixes(c); // Those steps read the vectors.
    const weyl_costs costs = weyl_costs_of(&c->a);
    const bool large =
        costs.row_vectors_costly ||
        (rank * c->a.rows >= LAZY_ENTRIES && costs.stored >= (double)c->a.rows * (double)c->a.cols);
    if (needed || !large || c->a.rows < LAZY_ASPECT * c->a.cols || rank == 0)
        return false;
    // A v / s is a unit vector only while s stands well above the rounding of the largest value.
    if (!(spread_of_squares(c) * pow(weyl_epsilon(c->a.type), 2) < 1e-6))
        return false;
    const bool passing = c->settings.rough || 4 * rank > c->a.cols; // Unlikely to be the last fit.
    return passing || weyl_left_stays_lazy(c);
}

weyl_status weyl_find_vectors(const weyl_problem *p, weyl_candidate *c) {
    weyl_job *job = p->job;
    const int64_t rank = c->fit.estimate.rank;
    const double *squares = c->fit.found.spectrum.squares;
    if (!is_better_lazy(c))
        return store_vectors(job, c);
    c->stored_vectors = 0;
    c->vectors[WEYL_ROWS] = weyl_doubles(NULL, rank, c->a.rows);
    c->vectors[WEYL_COLS] = weyl_rows_of(c->fit.found.vectors, 0, rank);
    WEYL_TRY(weyl_alloc_lines(&c->fit_memory, WEYL_FLOAT64, rank, c->a.cols, &c->left_weights,
                              job->error));
    weyl_copy(job, c->left_weights, c->vectors[WEYL_COLS]);
    for (int64_t k = 0; k < rank; k++)
        weyl_scale(weyl_row(c->left_weights, k), c->a.cols, 1 / sqrt(squares[k]));
    // Under white noise, the same pass then also serves the search for far rows.
    const bool every_row = c->settings.rough || (weyl_left_stays_lazy(c) && !weyl_is_whitened(c));
    return profile_left(job, c, every_row ? 1 : weyl_tested_step(c, WEYL_ROWS), &c->fit_memory,
                        &c->left_profile);
}

weyl_status weyl_change_rank(const weyl_problem *p, weyl_candidate *c) {
    if (c->fit.estimate.rank > c->stored_vectors || weyl_has_lazy_left(c))
        return weyl_find_vectors(p, c);
    c->vectors[WEYL_ROWS].rows = c->vectors[WEYL_COLS].rows = c->fit.estimate.rank;
    return WEYL_OK;
}

weyl_status weyl_gather_left(weyl_job *job, weyl_candidate *c) {
    return weyl_has_lazy_left(c) ? store_vectors(job, c) : WEYL_OK;
}

weyl_status weyl_line_energies(weyl_job *job, const weyl_candidate *c, int side, int64_t step,
                               weyl_scratch *keep, weyl_matrix *energies) {
    const weyl_matrix vectors = c->vectors[side];
    if (side == WEYL_ROWS && weyl_has_lazy_left(c)) {
        weyl_profile profile = c->left_profile;
        if (profile.step != step && profile.step != 1)
            WEYL_TRY(profile_left(job, c, step, keep, &profile));
        *energies = profile.energies;
        if (profile.step == step)
            return WEYL_OK;
        profile.energies.cols = weyl_multiples_below(c->a.rows, step);
        profile.energies.col_stride *= step;
        WEYL_TRY(weyl_alloc_matrix(keep, WEYL_FLOAT64, WEYL_ENERGIES, profile.energies.cols,
                                   energies, job->error));
        weyl_copy(job, *energies, profile.energies);
        return WEYL_OK;
    }
    WEYL_TRY(weyl_alloc_matrix(keep, WEYL_FLOAT64, WEYL_ENERGIES, (vectors.cols - 1) / step + 1,
                               energies, job->error));
    weyl_sum_energies(vectors, c->fit.found.spectrum.squares, step, *energies);
    return WEYL_OK;
}

int64_t weyl_dominant_line(const weyl_candidate *c, int side, int64_t index, double share) {
    if (side == WEYL_ROWS && weyl_has_lazy_left(c))
        return c->left_profile.peak_squares[index] > share
                   ? (int64_t)c->left_profile.peak_places[index]
                   : -1;
    const double *x = weyl_row(c->vectors[side], index);
    double seen = 0;
    for (int64_t i = 0; i < c->vectors[side].cols && seen < 1 - share; i++) {
        if (x[i] * x[i] > share)
            return i;
        seen += x[i] * x[i];
    }
    return -1;
}

weyl_status weyl_left_gram_root(weyl_job *job, const weyl_candidate *c, const double *row_scale,
                                int64_t count, weyl_scratch *keep, weyl_matrix *vectors) {
    WEYL_SCRATCH(scratch);
    weyl_operator a = c->a;
    weyl_profile profile = c->left_profile;
    a.adjust.row_scale = row_scale;
    if (row_scale != c->a.adjust.row_scale)
        WEYL_TRY(weyl_profile_image(job, &a, c->left_weights, NULL, 0, true, &scratch, &profile));
    double *values = NULL;
    weyl_matrix axes;
    WEYL_ALLOC(values, &scratch, count, 1, job->error);
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, count, count, &axes, job->error));
    WEYL_TRY(weyl_alloc_lines(keep, WEYL_FLOAT64, count, count, vectors, job->error));
    const weyl_operator gram = weyl_dense(weyl_block_of(profile.gram, 0, 0, count, count));
    WEYL_TRY(weyl_eigen_all(job, &gram, values, &axes));
    for (int64_t k = 0; k < count; k++)
        weyl_scale(weyl_row(axes, k), count, sqrt(fmax(values[k], 0)));
    weyl_copy(job, *vectors, weyl_transposed(axes));
    return WEYL_OK;
}
