#include "denoise/result/factors.h"

#include <math.h>

#include "linalg/basis.h"
#include "linalg/product.h"
#include "linalg/svd.h"
#include "operator/finite.h"
#include "operator/profile.h"
#include "operator/stream/stream.h"

weyl_status weyl_alloc_factors(weyl_problem *p, int64_t count, int64_t length, weyl_factors *f) {
    weyl_error *error = p->job->error;
    double *room = NULL;
    WEYL_ALLOC(room, p->keep, 4, count, error);
    f->weights = weyl_weights_in(room, count);
    f->weights.rank = count;
    f->skewed = f->refactored = f->lazy = false;
    WEYL_TRY(weyl_alloc_lines(p->scratch, WEYL_FLOAT64, count, length, &f->left, error));
    WEYL_TRY(weyl_alloc_lines(p->scratch, WEYL_FLOAT64, count, p->a.cols, &f->right, error));
    return weyl_alloc_lines(p->scratch, WEYL_FLOAT64, count, p->a.cols, &f->projection, error);
}

weyl_status weyl_project_by_weights(weyl_problem *p, weyl_factors *f) {
    const weyl_weights *w = &f->weights;
    WEYL_TRY(weyl_alloc_lines(p->scratch, WEYL_FLOAT64, w->rank, p->a.cols, &f->projection,
                              p->job->error));
    weyl_copy(p->job, f->projection, f->right);
    for (int64_t i = 0; i < w->rank; i++)
        weyl_scale(weyl_row(f->projection, i), p->a.cols,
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

/// The centred matrix, with no line set aside.
static weyl_operator whole_of(const weyl_problem *p) {
    weyl_operator whole = p->a;
    whole.adjust = (weyl_adjust){.scale = p->a.adjust.scale, .col_shift = p->a.adjust.col_shift};
    return whole;
}

static weyl_status observe_input(weyl_problem *p, weyl_factors *f) {
    WEYL_SCRATCH(scratch);
    const weyl_operator whole = whole_of(p);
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
    WEYL_TRY(whole.backend->multiply(&whole, p->job, &f->right, &image, NULL));
    for (int64_t i = 0; i < image.rows; i++)
        f->weights.observed[i] = sqrt(weyl_dot(weyl_row(image, i), weyl_row(image, i), image.cols));
    return WEYL_OK;
}

weyl_status weyl_refactor(weyl_problem *p, bool observe, weyl_factors *f) {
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
        weyl_min(k, p->options->rank >= 0 ? p->options->rank : weyl_min(p->a.rows, p->a.cols));
    const double *mean = p->a.adjust.col_shift;
    const double means = mean ? sqrt((double)p->a.rows * weyl_dot(mean, mean, p->a.cols)) : 0;
    while (p->options->rank < 0 && rank > 0 &&
           values[rank - 1] <= 32 * weyl_epsilon(WEYL_FLOAT64) * fmax(values[0], means))
        rank--;
    weyl_factors new;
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
    new.refactored = true;
    new.lazy = f->lazy;
    weyl_copy(job, weyl_doubles(new.weights.observed, 1, rank),
              weyl_doubles(f->weights.observed, 1, rank));
    *f = new;
    return observe || rank != k ? observe_input(p, f) : WEYL_OK;
}

typedef struct {
    const weyl_job *job;
    const double *signs;
    weyl_matrix to, from;
} signed_copy;

static void copy_part(void *context, int part, int parts) {
    const signed_copy *c = context;
    const int64_t first = weyl_split(c->to.cols, WEYL_MOST_LANES, part, parts);
    const int64_t count = weyl_split(c->to.cols, WEYL_MOST_LANES, part + 1, parts) - first;
    const weyl_matrix from = weyl_block_of(c->from, 0, first, c->from.rows, count);
    weyl_kernels_for(c->job, c->to.type)
        ->pack(weyl_address(&c->to, 0, first), c->to.row_stride, &from,
               &(weyl_adjust){.row_scale = c->signs});
}

static weyl_status publish_vectors(weyl_problem *p, const double *signs, weyl_matrix from,
                                   weyl_matrix *to) {
    WEYL_TRY(weyl_alloc_matrix(p->keep, p->a.data.type, from.rows, from.cols, to, p->job->error));
    signed_copy copy = {p->job, signs, *to, from};
    if (from.rows > 0)
        weyl_parallel(p->job, weyl_parts(p->job, 16 * (double)(from.rows * from.cols)), copy_part,
                      &copy);
    return WEYL_OK;
}

/// Lazy left vectors, from the rows' scores.
static weyl_status publish_scores(weyl_problem *p, const weyl_factors *f, const double *signs,
                                  weyl_matrix *to) {
    WEYL_SCRATCH(scratch);
    const weyl_operator whole = whole_of(p);
    const bool direct = whole.data.type == WEYL_FLOAT64;
    const int64_t rank = f->weights.rank;
    weyl_matrix weights;
    weyl_matrix image;
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, rank, whole.cols, &weights, p->job->error));
    WEYL_TRY(weyl_alloc_matrix(direct ? p->keep : &scratch, WEYL_FLOAT64, rank, whole.rows, &image,
                               p->job->error));
    weyl_copy(p->job, weights, f->projection);
    for (int64_t k = 0; k < rank; k++)
        weyl_scale(weyl_row(weights, k), whole.cols,
                   signs[k] / weyl_scale_of(&whole) / f->weights.s[k]);
    WEYL_TRY(whole.backend->multiply(&whole, p->job, &weights, &image, NULL));
    *to = image;
    return direct ? WEYL_OK : publish_vectors(p, NULL, image, to);
}

/// In place of lazy left vectors, a view that repeats their means: all that new rows need of them.
static weyl_status publish_average(weyl_problem *p, const weyl_factors *f, const double *signs,
                                   weyl_matrix *to) {
    const double *mean = p->a.adjust.col_shift;
    WEYL_TRY(weyl_alloc_matrix(p->keep, p->a.data.type, f->weights.rank, 1, to, p->job->error));
    for (int64_t k = 0; k < to->rows; k++) {
        double score = 0;
        for (int64_t j = 0; j < p->a.cols; j++)
            score += (p->totals[j] / (double)p->a.rows - (mean ? mean[j] : 0)) *
                     weyl_row(f->projection, k)[j];
        weyl_set(to, k, 0, signs[k] * score / weyl_scale_of(&p->a) / f->weights.s[k]);
    }
    to->cols = p->a.rows;
    to->col_stride = 0;
    return WEYL_OK;
}

weyl_status weyl_publish(weyl_problem *p, weyl_factors *f, weyl_denoise_result *result) {
    const weyl_weights *w = &f->weights;
    const double scale = weyl_scale_of(&p->a);
    double *signs = NULL;
    WEYL_ALLOC(signs, p->scratch, w->rank, 1, p->job->error);
    for (int64_t i = 0; i < w->rank; i++) {
        const double *right = weyl_row(f->right, i);
        signs[i] = copysign(1, right[weyl_peak(right, f->right.cols)]);
        w->observed[i] /= scale;
        w->s[i] /= scale;
        if (isinf(w->observed[i]) || isinf(w->s[i]))
            return weyl_fail(p->job->error, WEYL_ERR_DATA,
                             "the largest singular value is past 1.8e308; use smaller units");
    }
    WEYL_TRY(!f->lazy                ? publish_vectors(p, signs, f->left, &result->u)
             : weyl_is_remote(&p->a) ? publish_average(p, f, signs, &result->u)
                                     : publish_scores(p, f, signs, &result->u));
    WEYL_TRY(publish_vectors(p, signs, f->right, &result->vt));
    WEYL_TRY(publish_vectors(p, signs, f->projection, &result->projection));
    result->u = weyl_transposed(result->u);
    result->projection = weyl_transposed(result->projection);
    if (p->a.adjust.col_shift) {
        WEYL_ALLOC(result->mean, p->keep, p->a.cols, 1, p->job->error);
        for (int64_t j = 0; j < p->a.cols; j++)
            result->mean[j] = p->a.adjust.col_shift[j] / scale;
    }
    result->rank = w->rank;
    result->threshold = w->threshold / scale;
    result->expected_mse = w->loss / ((double)p->a.rows * (double)p->a.cols) / scale / scale;
    result->observed = w->observed;
    result->s = w->s;
    result->left_cosines = w->left_cosines;
    result->right_cosines = w->right_cosines;
    return WEYL_OK;
}
