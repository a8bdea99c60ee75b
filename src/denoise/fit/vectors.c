#include "denoise/fit/vectors.h"

#include <math.h>

#include "linalg/basis.h"
#include "linalg/product.h"
#include "operator/stream/stream.h"
#include "operator/symmetry.h"

enum {
    LAZY_ASPECT = 4, // Nearer to square, the left vectors are hardly larger than the right ones.
    LAZY_ENTRIES = 1 << 21,
};

// Up to this, A v / s is orthonormal to within a thousand roundings.
static const double WIDEST_EXACT_SPREAD = 1e6;

static weyl_status store_vectors(weyl_job *job, weyl_candidate *t) {
    t->left_weights = (weyl_matrix){0};
    return weyl_fit_vectors(job, &t->fit, t->fit.level.rank, &t->fit_memory, t->vectors + WEYL_ROWS,
                            t->vectors + WEYL_COLS);
}

int64_t weyl_tested_step(const weyl_candidate *t, int side) {
    return (t->sides[side].length - 1) / WEYL_LINES_TESTED + 1;
}

static double spread_of_squares(const weyl_candidate *t) {
    const double *squares = t->fit.found.spectrum.squares;
    return t->fit.level.rank > 0 ? squares[0] / squares[t->fit.level.rank - 1] : 1;
}

bool weyl_left_stays_lazy(const weyl_candidate *t) {
    // Mapping them back would copy them three times, and a stream's memory is short.
    return weyl_is_remote(&t->a) ||
           (t->a.stream && weyl_is_whitened(t) && spread_of_squares(t) < WIDEST_EXACT_SPREAD);
}

static weyl_status profile_left(weyl_job *job, const weyl_candidate *t, int64_t step,
                                weyl_scratch *keep, weyl_profile *profile) {
    job->stage = "singular vectors";
    return weyl_profile_image(job, &t->a, t->left_weights, t->fit.found.spectrum.squares, step,
                              !t->model.rough && weyl_left_stays_lazy(t), keep, profile);
}

static bool is_better_lazy(const weyl_problem *p, const weyl_candidate *t) {
    const int64_t rank = t->fit.level.rank;
    const bool needed = p->gaps.count > 0 || weyl_trial_mixes(t); // Those steps read the vectors.
    const bool large = t->a.stream || (t->a.data.data && rank * t->a.rows >= LAZY_ENTRIES);
    if (needed || !large || t->a.rows < LAZY_ASPECT * t->a.cols || rank == 0)
        return false;
    // A v / s is a unit vector only while s stands well above the rounding of the largest value.
    if (!(spread_of_squares(t) * pow(weyl_epsilon(t->a.type), 2) < 1e-6))
        return false;
    const bool passing = t->model.rough || 4 * rank > t->a.cols; // Unlikely to be the last fit.
    return passing || weyl_left_stays_lazy(t);
}

weyl_status weyl_find_vectors(const weyl_problem *p, weyl_candidate *t) {
    weyl_job *job = p->job;
    const int64_t rank = t->fit.level.rank;
    const double *squares = t->fit.found.spectrum.squares;
    if (!is_better_lazy(p, t))
        return store_vectors(job, t);
    t->vectors[WEYL_ROWS] = weyl_doubles(NULL, rank, t->a.rows);
    t->vectors[WEYL_COLS] = weyl_rows_of(t->fit.found.vectors, 0, rank);
    WEYL_TRY(weyl_alloc_lines(&t->fit_memory, WEYL_FLOAT64, rank, t->a.cols, &t->left_weights,
                              job->error));
    weyl_copy(job, t->left_weights, t->vectors[WEYL_COLS]);
    for (int64_t k = 0; k < rank; k++)
        weyl_scale(weyl_row(t->left_weights, k), t->a.cols, 1 / sqrt(squares[k]));
    return profile_left(job, t, t->model.rough ? 1 : weyl_tested_step(t, WEYL_ROWS), &t->fit_memory,
                        &t->left_profile);
}

weyl_status weyl_gather_left(weyl_job *job, weyl_candidate *t) {
    return weyl_has_lazy_left(t) ? store_vectors(job, t) : WEYL_OK;
}

weyl_status weyl_line_energies(weyl_job *job, const weyl_candidate *t, int side, int64_t step,
                               weyl_scratch *keep, weyl_matrix *energies) {
    const weyl_matrix vectors = t->vectors[side];
    if (side == WEYL_ROWS && weyl_has_lazy_left(t)) {
        weyl_profile profile = t->left_profile;
        if (profile.step != step)
            WEYL_TRY(profile_left(job, t, step, keep, &profile));
        *energies = profile.energies;
        return WEYL_OK;
    }
    WEYL_TRY(weyl_alloc_matrix(keep, WEYL_FLOAT64, WEYL_ENERGIES, (vectors.cols - 1) / step + 1,
                               energies, job->error));
    weyl_sum_energies(vectors, t->fit.found.spectrum.squares, step, *energies);
    return WEYL_OK;
}

int64_t weyl_dominant_line(const weyl_candidate *t, int side, int64_t index, double share) {
    if (side == WEYL_ROWS && weyl_has_lazy_left(t))
        return t->left_profile.peak_squares[index] > share
                   ? (int64_t)t->left_profile.peak_places[index]
                   : -1;
    const double *x = weyl_row(t->vectors[side], index);
    double seen = 0;
    for (int64_t i = 0; i < t->vectors[side].cols && seen < 1 - share; i++) {
        if (x[i] * x[i] > share)
            return i;
        seen += x[i] * x[i];
    }
    return -1;
}

weyl_status weyl_stand_in(weyl_job *job, const weyl_candidate *t, const double *row_scale,
                          int64_t count, weyl_scratch *keep, weyl_matrix *vectors) {
    WEYL_SCRATCH(scratch);
    weyl_operator a = t->a;
    weyl_profile profile = t->left_profile;
    a.adjust.row_scale = row_scale;
    if (row_scale != t->a.adjust.row_scale)
        WEYL_TRY(weyl_profile_image(job, &a, t->left_weights, NULL, 0, true, &scratch, &profile));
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
