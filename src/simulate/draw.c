#include <math.h>

#include "base/random.h"
#include "linalg/basis.h"
#include "linalg/product.h"
#include "simulate/trial.h"

static uint64_t next_stream(weyl_trial *t) {
    return weyl_random_bits(t->seed, t->drawn++);
}

double weyl_draw_log_uniform(weyl_trial *t, double low, double high) {
    return low * pow(high / low, weyl_random_uniform(next_stream(t), 0));
}

static void mirror_lower_triangle(weyl_matrix a) {
    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t j = 0; j < i; j++)
            weyl_row(a, j)[i] = weyl_row(a, i)[j];
}

static weyl_status alloc_input(weyl_trial *t, weyl_matrix *a) {
    return weyl_alloc_matrix(t->scratch, WEYL_FLOAT64, t->options->rows, t->options->cols, a,
                             t->job->error);
}

weyl_status weyl_draw_noise(weyl_trial *t, weyl_matrix *noise) {
    WEYL_TRY(alloc_input(t, noise));
    const uint64_t stream = next_stream(t);
    const weyl_dist dist = t->options->dist;
    const int64_t count = noise->rows * noise->cols;
    double *x = noise->data;
    if (dist == WEYL_DIST_GAUSSIAN)
        weyl_random_normals(stream, count, x);
    for (int64_t i = 0; dist != WEYL_DIST_GAUSSIAN && i < count; i++) {
        const double centred = weyl_random_uniform(stream, (uint64_t)i) - 0.5;
        x[i] = dist == WEYL_DIST_UNIFORM ? sqrt(12) * centred : copysign(1, centred);
    }
    if (t->symmetric)
        mirror_lower_triangle(*noise);
    return WEYL_OK;
}

static weyl_status draw_basis(weyl_trial *t, int64_t count, int64_t length, weyl_matrix *basis) {
    WEYL_TRY(weyl_alloc_matrix(t->scratch, WEYL_FLOAT64, count, length, basis, t->job->error));
    weyl_random_normals(next_stream(t), count * length, basis->data);
    return weyl_orthonormalize(t->job, *basis, NULL);
}

weyl_status weyl_draw_signal(weyl_trial *t, const double *values, int64_t count, weyl_signal *s) {
    const int64_t cols = t->options->cols;
    weyl_matrix weighted;
    WEYL_TRY(draw_basis(t, count, cols, &s->right));
    s->left = s->right;
    if (!t->symmetric)
        WEYL_TRY(draw_basis(t, count, t->options->rows, &s->left));
    WEYL_TRY(alloc_input(t, &s->matrix));
    WEYL_TRY(weyl_alloc_matrix(t->scratch, WEYL_FLOAT64, count, cols, &weighted, t->job->error));
    weyl_copy(t->job, weighted, s->right);
    for (int64_t i = 0; i < count; i++)
        weyl_scale(weyl_row(weighted, i), cols, values[i]);
    WEYL_TRY(
        weyl_product(t->job, WEYL_FLOAT64, s->matrix, weyl_transposed(s->left), weighted, NULL));
    if (t->symmetric)
        mirror_lower_triangle(s->matrix);
    return WEYL_OK;
}

void weyl_scale_and_add(weyl_matrix y, double factor, weyl_matrix x) {
    double *to = y.data;
    const double *from = x.data;
    for (int64_t i = 0; i < y.rows * y.cols; i++)
        to[i] = factor * to[i] + from[i];
}
