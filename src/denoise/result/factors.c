#include "denoise/result/factors.h"

#include "linalg/basis.h"
#include "linalg/product.h"
#include "linalg/svd.h"
#include "operator/profile.h"

weyl_status weyl_alloc_factors(const weyl_problem *p, int64_t count, int64_t length,
                               weyl_factors *f) {
    weyl_error *error = p->job->error;
    double *room = NULL;
    WEYL_ALLOC(room, p->keep, 4, count, error);
    f->weights = weyl_weights_in(room, count);
    f->weights.rank = count;
    f->not_orthonormal = f->reorthogonalized = f->lazy = false;
    WEYL_TRY(weyl_alloc_lines(p->scratch, WEYL_FLOAT64, count, length, &f->left, error));
    WEYL_TRY(weyl_alloc_lines(p->scratch, WEYL_FLOAT64, count, p->y.cols, &f->right, error));
    return weyl_alloc_lines(p->scratch, WEYL_FLOAT64, count, p->y.cols, &f->projection, error);
}

weyl_status weyl_project_by_weights(const weyl_problem *p, weyl_factors *f) {
    const weyl_weights *w = &f->weights;
    WEYL_TRY(weyl_alloc_lines(p->scratch, WEYL_FLOAT64, w->rank, p->y.cols, &f->projection,
                              p->job->error));
    weyl_copy(p->job, f->projection, f->right);
    for (int64_t i = 0; i < w->rank; i++)
        weyl_scale(weyl_row(f->projection, i), p->y.cols,
                   w->s[i] > 0 ? w->s[i] / w->observed[i] : 0);
    return WEYL_OK;
}

/// The root mean square of `cosines`, weighted by each old vector's share in each new one.
static void blend_cosines(const double *cosines, const double *triangle, const double *rotation,
                          int64_t count, int64_t rank, double *blended) {
    for (int64_t i = 0; i < rank; i++) {
        double sum = 0;
        for (int64_t j = 0; j < count; j++) {
            const double share = triangle[j * count + j] > 0 ? rotation[i * count + j] : 0;
            sum += share * share * (1 - cosines[j] * cosines[j]);
        }
        blended[i] = sum > 1 ? 0 : sqrt(1 - sum);
    }
}

static weyl_status observe_input(const weyl_problem *p, weyl_factors *f) {
    WEYL_SCRATCH(scratch);
    const weyl_operator whole = f->source;
    if (f->lazy) {
        weyl_profile profile;
        WEYL_TRY(weyl_profile_image(p->job, &whole, f->right, NULL, 0, true, &scratch, &profile));
        for (int64_t i = 0; i < f->right.rows; i++)
            f->weights.observed[i] = sqrt(weyl_row(profile.gram, i)[i]);
        return WEYL_OK;
    }
    weyl_matrix image;
    WEYL_TRY(
        weyl_alloc_lines(&scratch, WEYL_FLOAT64, f->right.rows, whole.rows, &image, p->job->error));
    WEYL_TRY(weyl_multiply(p->job, &whole, &f->right, &image, NULL));
    for (int64_t i = 0; i < image.rows; i++)
        f->weights.observed[i] = sqrt(weyl_dot(weyl_row(image, i), weyl_row(image, i), image.cols));
    return WEYL_OK;
}

weyl_status weyl_reorthogonalize_svd(const weyl_problem *p, bool observe, weyl_factors *f) {
    WEYL_SCRATCH(scratch);
    weyl_job *job = p->job;
    const int64_t k = f->weights.rank;
    double *room = NULL;
    WEYL_ALLOC(room, &scratch, 6 * k + 1, k, job->error);
    weyl_matrix square[6];
    for (int64_t i = 0; i < 6; i++)
        square[i] = weyl_doubles(room + i * k * k, k, k);
    const weyl_matrix left_triangle = square[0];
    const weyl_matrix right_triangle = square[1];
    const weyl_matrix weighted = square[2];
    const weyl_matrix core = square[3];
    const weyl_matrix right_rotation = square[4];
    const weyl_matrix left_rotation = square[5];
    double *values = room + 6 * k * k;

    WEYL_TRY(weyl_orthonormalize(job, f->left, left_triangle.data));
    WEYL_TRY(weyl_orthonormalize(job, f->right, right_triangle.data));
    weyl_copy(job, weighted, right_triangle);
    for (int64_t i = 0; i < k; i++)
        weyl_scale(weyl_row(weighted, i), k, f->weights.s[i]);
    WEYL_TRY(weyl_product(job, WEYL_FLOAT64, core, weyl_transposed(left_triangle), weighted, NULL));
    WEYL_TRY(weyl_svd(job, core, weighted.data, values, right_rotation.data));
    weyl_copy(job, left_rotation, weyl_transposed(weighted));

    int64_t rank =
        weyl_min(k, p->options->rank >= 0 ? p->options->rank : weyl_min(p->y.rows, p->y.cols));
    const double *mean = f->source.adjust.col_shift;
    const double means = mean ? sqrt((double)p->y.rows * weyl_dot(mean, mean, p->y.cols)) : 0;
    while (p->options->rank < 0 && rank > 0 &&
           values[rank - 1] <= 32 * weyl_epsilon(WEYL_FLOAT64) * fmax(values[0], means))
        rank--;
    weyl_factors new = *f;
    WEYL_TRY(weyl_alloc_factors(p, rank, f->left.cols, &new));
    const weyl_matrix to_right = weyl_rows_of(right_rotation, 0, rank);
    const weyl_matrix to_scores = weyl_rows_of(core, 0, rank);
    WEYL_TRY(weyl_product(job, WEYL_FLOAT64, new.left, weyl_rows_of(left_rotation, 0, rank),
                          f->left, NULL));
    WEYL_TRY(weyl_product(job, WEYL_FLOAT64, new.right, to_right, f->right, NULL));
    WEYL_TRY(weyl_product(job, WEYL_FLOAT64, to_scores, to_right, weyl_transposed(right_triangle),
                          NULL));
    WEYL_TRY(weyl_product(job, WEYL_FLOAT64, new.projection, to_scores, f->projection, NULL));
    weyl_copy(job, weyl_doubles(new.weights.s, 1, rank), weyl_doubles(values, 1, rank));
    blend_cosines(f->weights.left_cosines, left_triangle.data, left_rotation.data, k, rank,
                  new.weights.left_cosines);
    blend_cosines(f->weights.right_cosines, right_triangle.data, right_rotation.data, k, rank,
                  new.weights.right_cosines);
    new.weights.threshold = f->weights.threshold;
    new.weights.loss = f->weights.loss;
    new.reorthogonalized = true;
    new.lazy = f->lazy;
    weyl_copy(job, weyl_doubles(new.weights.observed, 1, rank),
              weyl_doubles(f->weights.observed, 1, rank));
    *f = new;
    return observe || rank != k ? observe_input(p, f) : WEYL_OK;
}
