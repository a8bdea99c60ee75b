#include "operator/symmetry.h"

#include <math.h>

#include "base/random.h"
#include "linalg/basis.h"
#include "linalg/eigen.h"
#include "linalg/product.h"
#include "os/threads.h"

enum {
    TILE = 64,  // A tile and its mirror image stay in the cache.
    CORNER = 4, // The side of the block that is compared first.
    PROBES = 2,
};

typedef struct {
    weyl_matrix y;
    double scale, allowed;
    double sums[WEYL_MOST_THREADS];
    atomic_bool differs;
} comparison;

/// The squared distance between the part of a tile above the diagonal and its mirror image.
static double asymmetry(const weyl_matrix *y, double scale, int64_t row, int64_t col) {
    double sum = 0;
    for (int64_t i = row; i < weyl_min(row + TILE, y->rows); i++)
        for (int64_t j = weyl_max(col, i + 1); j < weyl_min(col + TILE, y->cols); j++)
            sum += weyl_mirror_distance(weyl_get(y, i, j), weyl_get(y, j, i), scale);
    return sum;
}

static void compare_part(void *context, int part, int parts) {
    comparison *c = context;
    double sum = 0;
    for (int64_t row = (int64_t)part * TILE; row < c->y.rows; row += (int64_t)parts * TILE) {
        for (int64_t col = row; col < c->y.cols && !c->differs; col += TILE) {
            sum += asymmetry(&c->y, c->scale, row, col);
            if (!(sum <= c->allowed))
                c->differs = true;
        }
    }
    c->sums[part] = sum;
}

static double dense_asymmetry(weyl_job *job, weyl_matrix y, double scale, double allowed) {
    comparison c = {.y = y, .scale = scale, .allowed = allowed};
    const int parts = weyl_parts(job, 16 * (double)y.rows * (double)y.cols);
    weyl_parallel(job, parts, compare_part, &c);
    for (int part = 1; part < parts; part++)
        c.sums[0] += c.sums[part];
    return c.sums[0];
}

bool weyl_is_symmetric(weyl_job *job, weyl_matrix y, double scale, double total) {
    weyl_operator a = weyl_dense(y);
    bool symmetric = false;
    a.adjust.scale = scale;
    return weyl_test_symmetry(job, &a, total, &symmetric) == WEYL_OK && symmetric;
}

/// Compares A x with A'x for random x. `a` is square and not adjusted.
static weyl_status acts_symmetric(weyl_job *job, weyl_operator a, bool *symmetric) {
    WEYL_SCRATCH(scratch);
    const int64_t length = PROBES * a.rows;
    double *numbers = NULL;
    WEYL_ALLOC(numbers, &scratch, 3, length, job->error);
    const weyl_matrix x = weyl_doubles(numbers, PROBES, a.rows);
    const weyl_matrix image = weyl_doubles(numbers + length, PROBES, a.rows);
    const weyl_matrix back = weyl_doubles(numbers + 2 * length, PROBES, a.rows);
    weyl_random_normals(0, length, numbers);
    WEYL_TRY(weyl_multiply(job, &a, &x, &image, NULL));
    WEYL_TRY(weyl_multiply(job, &a, NULL, &x, &back));
    double largest = 0;
    double worst = 0;
    for (int64_t i = length; i < 2 * length; i++) {
        largest = fmax(largest, fabs(numbers[i]));
        worst = fmax(worst, fabs(numbers[i] - numbers[i + length]));
    }
    // For doubles, the rounding of the products outweighs that of the entries.
    *symmetric =
        worst <= (a.data_type == WEYL_FLOAT32 ? 4 : 1024) * weyl_epsilon(a.data_type) * largest;
    return WEYL_OK;
}

weyl_status weyl_test_symmetry(weyl_job *job, const weyl_operator *a, double total,
                               bool *symmetric) {
    WEYL_SCRATCH(scratch);
    *symmetric = false;
    if (a->rows != a->cols)
        return WEYL_OK;
    // Doubles may have been through text with 15 digits.
    const double relative = (a->data_type == WEYL_FLOAT32 ? 4 : 32) * weyl_epsilon(a->data_type);
    const double allowed = relative * relative * total;
    const double scale = weyl_scale_of(a);
    if (a->backend->asymmetry) {
        *symmetric = a->backend->asymmetry(a, scale, allowed) <= allowed;
        return WEYL_OK;
    }
    weyl_operator data = weyl_operator_unadjusted(*a);
    double entries[CORNER * CORNER];
    const int64_t side = weyl_min(CORNER, a->rows);
    const weyl_matrix corner = weyl_doubles(entries, side, side);
    WEYL_TRY(weyl_read(job, &data, 0, 0, corner));
    if (!(asymmetry(&corner, scale, 0, 0) <= allowed))
        return WEYL_OK;
    if (!a->data.data) { // Two passes rule out nearly every other matrix, without a copy.
        WEYL_TRY(acts_symmetric(job, data, symmetric));
        if (!*symmetric || !weyl_costs_of(a).may_materialize)
            return WEYL_OK;
        WEYL_TRY(weyl_materialize(job, &data, &scratch, &data));
    }
    *symmetric = dense_asymmetry(job, data.data, scale, allowed) <= allowed;
    return WEYL_OK;
}

weyl_status weyl_eigen_all(weyl_job *job, const weyl_operator *symmetric, double *values,
                           const weyl_matrix *vectors) {
    WEYL_SCRATCH(scratch);
    weyl_eigen eigen;
    WEYL_TRY(weyl_eigen_alloc(job, &scratch, symmetric->rows, &eigen));
    WEYL_TRY(weyl_read(job, symmetric, 0, 0, eigen.a));
    WEYL_TRY(weyl_eigen_reduce(job, &eigen));
    WEYL_TRY(weyl_eigen_values(job, &eigen, 0, symmetric->rows, values));
    return vectors ? weyl_eigen_vectors(job, &eigen, values, *vectors) : WEYL_OK;
}

/// The eigenvectors of the matrix seen through `right`, by descending magnitude of their values.
static weyl_status ritz_rotation(weyl_job *job, const double *values, weyl_matrix left,
                                 weyl_matrix right, weyl_matrix rotation) {
    WEYL_SCRATCH(scratch);
    const int64_t k = right.rows;
    double *seen = NULL;
    WEYL_ALLOC(seen, &scratch, 2 * k + 1, k, job->error);
    const weyl_matrix by_sign = weyl_doubles(seen + k * k, k, k);
    double *signed_values = seen + 2 * k * k;
    weyl_dots(job, right, left, seen);
    for (int64_t i = 0; i < k; i++) // The smaller value of a pair carries the smaller error.
        for (int64_t j = 0; j <= i; j++)
            seen[j * k + i] = seen[i * k + j] *= values[i];
    const weyl_operator small = weyl_dense(weyl_doubles(seen, k, k));
    WEYL_TRY(weyl_eigen_all(job, &small, signed_values, &by_sign));
    for (int64_t i = 0, top = 0, bottom = k - 1; i < k; i++) {
        const int64_t from = signed_values[top] >= -signed_values[bottom] ? top++ : bottom--;
        weyl_copy(job, weyl_rows_of(rotation, i, 1), weyl_rows_of(by_sign, from, 1));
    }
    return WEYL_OK;
}

static weyl_status rotate(weyl_job *job, weyl_matrix rotation, weyl_matrix vectors,
                          weyl_matrix room) {
    weyl_copy(job, room, vectors);
    return weyl_product(job, WEYL_FLOAT64, vectors, rotation, room, NULL);
}

// Values of equal size and opposite sign mix in an SVD. The rotation parts those that were both
// kept. Where the cut falls between them, v + u and v - u are still eigenvectors.
weyl_status weyl_to_eigenvectors(weyl_job *job, const double *values, weyl_matrix left,
                                 weyl_matrix right, const weyl_matrix *follower) {
    WEYL_SCRATCH(scratch);
    const int64_t k = right.rows;
    const int64_t n = right.cols;
    if (k == 0)
        return WEYL_OK;
    weyl_matrix rotation;
    weyl_matrix room;
    double *signs = NULL;
    WEYL_ALLOC(signs, &scratch, k, 1, job->error);
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, k, k, &rotation, job->error));
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, k, n, &room, job->error));
    WEYL_TRY(ritz_rotation(job, values, left, right, rotation));
    WEYL_TRY(rotate(job, rotation, left, room));
    WEYL_TRY(rotate(job, rotation, right, room));
    if (follower)
        WEYL_TRY(rotate(job, rotation, *follower, room));
    for (int64_t i = 0; i < k; i++) {
        const double *u = weyl_row(left, i);
        double *v = weyl_row(right, i);
        signs[i] = weyl_dot(u, v, n) < -0x1p-26 ? -1 : 1; // A tie goes to the positive value.
        for (int64_t j = 0; j < n; j++)
            v[j] += signs[i] * u[j];
    }
    WEYL_TRY(weyl_orthonormalize(job, right, NULL));
    weyl_copy(job, left, right);
    for (int64_t i = 0; i < k; i++)
        weyl_scale(weyl_row(left, i), n, signs[i]);
    return WEYL_OK;
}
