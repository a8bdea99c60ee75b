// Eigenvalues and eigenvectors of a matrix that has been reduced to tridiagonal form.
#include "linalg/eigen.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "linalg/basis.h"
#include "linalg/lapack.h"

enum { VALUES_AT_ONCE = 32, SEPARATED_AT_ONCE = 24 };

// Against the norm of the matrix. Vectors of values further apart come out orthogonal to 1e-12.
static const double CLUSTER_GAP = 1e-3;

typedef struct {
    weyl_job *job;
    const weyl_eigen *eigen;
    int64_t first, count;
    double *values;
    weyl_matrix vectors;
    char *work;
    int64_t work_bytes; ///< Of each part.
} task;

static weyl_status run(task *t, double work, int64_t vectors_of_room, weyl_part_function *part) {
    WEYL_SCRATCH(scratch);
    const int parts = (int)weyl_min(weyl_parts(t->job, work), (t->count - 1) / 8 + 1);
    t->work_bytes = vectors_of_room * WEYL_MOST_LANES * (int64_t)sizeof(float);
    t->work = weyl_alloc_vectors(&scratch, vectors_of_room * parts);
    if (!t->work)
        return weyl_no_memory(t->job->error);
    weyl_parallel(t->job, parts, part, t);
    return weyl_poll(t->job, NAN);
}

static void values_part(void *context, int part, int parts) {
    const task *t = context;
    const int64_t end = weyl_split(t->count, VALUES_AT_ONCE, part + 1, parts);
    for (int64_t i = weyl_split(t->count, VALUES_AT_ONCE, part, parts);
         i < end && weyl_proceed(t->job, NAN); i += VALUES_AT_ONCE)
        weyl_tables(t->job)->eigen.eigenvalues(&t->eigen->t, t->first + i,
                                               weyl_min(VALUES_AT_ONCE, end - i), t->values + i,
                                               t->work + part * t->work_bytes);
}

weyl_status weyl_eigen_values(weyl_job *job, const weyl_eigen *eigen, int64_t first, int64_t count,
                              double *values) {
    task t = {.job = job, .eigen = eigen, .first = first, .count = count, .values = values};
    const double work = count > VALUES_AT_ONCE ? 500 * (double)count * (double)eigen->t.n : 0;
    WEYL_TRY(run(&t, work, eigen->t.n / 8 + 1, values_part));
    weyl_scale(values, count, 1 / eigen->scale);
    return WEYL_OK;
}

static weyl_matrix share_of(const task *t, int part, int parts, int64_t *first) {
    *first = weyl_split(t->count, 8, part, parts);
    return weyl_rows_of(t->vectors, *first, weyl_split(t->count, 8, part + 1, parts) - *first);
}

static void twist_part(void *context, int part, int parts) {
    const task *t = context;
    int64_t first = 0;
    const weyl_matrix vectors = share_of(t, part, parts, &first);
    weyl_tables(t->job)->eigen.eigenvectors(&t->eigen->t, t->values + first, weyl_lines_of(vectors),
                                            t->work + part * t->work_bytes);
}

/** Makes each vector orthogonal to those of nearby values, a block at a time. `*apart` is false if
 * two values are so close that their vectors came out nearly parallel. */
static weyl_status separate_clusters(const task *t, bool *apart) {
    WEYL_SCRATCH(scratch);
    const weyl_tridiagonal *matrix = &t->eigen->t;
    double *taken = NULL;
    double norm = 0;
    WEYL_ALLOC(taken, &scratch, SEPARATED_AT_ONCE, t->count, t->job->error);
    for (int64_t i = 0; i < matrix->n; i++)
        norm = fmax(norm, fabs(matrix->diagonal[i]) + (i > 0 ? fabs(matrix->off[i - 1]) : 0));
    *apart = true;
    for (int64_t i = 0, first = 0; i < t->count && *apart; i++) {
        const int64_t top = i - i % SEPARATED_AT_ONCE;
        while (t->values[first] - t->values[i] > CLUSTER_GAP * norm)
            first++;
        if (i == top && first < top)
            WEYL_TRY(weyl_project_out_together(
                t->job, weyl_rows_of(t->vectors, first, top - first),
                weyl_rows_of(t->vectors, top, weyl_min(SEPARATED_AT_ONCE, t->count - top)), taken));
        *apart = weyl_orthonormalize_one(t->job, t->vectors, weyl_max(first, top), i, taken) > 0.5;
    }
    return WEYL_OK;
}

/// Divide and conquer computes every vector, but is safe with repeated values.
static weyl_status divide_and_conquer(const task *t) {
    WEYL_SCRATCH(scratch);
    weyl_error *error = t->job->error;
    const int64_t size = t->eigen->t.n;
    if (size * (size + 4) >= INT_MAX)
        return weyl_fail(error, WEYL_ERR_DATA,
                         "a matrix with repeated values and %" PRId64
                         " columns is past LAPACK's limit of 46338; use the lanczos solver",
                         size);
    int n = (int)size;
    int reals = n * (n + 4) + 1;
    int integers = 5 * n + 3;
    int info = 0;
    double *z = NULL;
    double *work = NULL;
    int *integer_work = NULL;
    WEYL_ALLOC(z, &scratch, size + 2, size, error);
    WEYL_ALLOC(work, &scratch, reals, 1, error);
    WEYL_ALLOC(integer_work, &scratch, integers, 1, error);
    double *diagonal = memcpy(z + size * size, t->eigen->t.diagonal, (size_t)size * sizeof *z);
    double *off = memcpy(diagonal + size, t->eigen->t.off, (size_t)(size - 1) * sizeof *z);
    WEYL_USE_LAPACK(t->job);
    weyl_lapack.dstedc("I", &n, diagonal, off, z, &n, work, &reals, integer_work, &integers, &info);
    if (info != 0)
        return weyl_fail(error, WEYL_ERR_CONVERGENCE,
                         "LAPACK's dstedc did not converge; use the exact solver");
    for (int64_t i = 0; i < t->count; i++)
        memcpy(weyl_row(t->vectors, i), z + (size - 1 - i) * size, (size_t)size * sizeof *z);
    return WEYL_OK;
}

/// Applies the reflectors a block at a time, as two matrix products.
static void reflect_part(void *context, int part, int parts) {
    const task *t = context;
    const int64_t n = t->eigen->t.n;
    int64_t first_vector = 0;
    weyl_matrix vectors = share_of(t, part, parts, &first_vector);
    double *overlaps = (double *)(t->work + part * t->work_bytes);
    double *weights = overlaps + (int64_t)WEYL_REFLECTORS_AT_ONCE * WEYL_REFLECTORS_AT_ONCE;
    for (int64_t first = 1; first < n && weyl_proceed(t->job, NAN);
         first += WEYL_REFLECTORS_AT_ONCE) {
        const int64_t count = weyl_min(WEYL_REFLECTORS_AT_ONCE, n - first);
        vectors.cols = first + count - 1;
        const weyl_matrix reflectors = weyl_block_of(t->eigen->a, first, 0, count, vectors.cols);
        weyl_dots(t->job, reflectors, reflectors, overlaps);
        weyl_dots(t->job, reflectors, vectors, weights);
        for (double *w = weights; w < weights + vectors.rows * count; w += count) {
            for (int64_t i = 0; i < count; i++) {
                w[i] = -w[i];
                for (int64_t j = i + 1; j < count; j++)
                    w[j] += w[i] * overlaps[i * count + j];
            }
        }
        const weyl_matrix view = weyl_doubles(weights, vectors.rows, count);
        weyl_kernels_for(t->job, WEYL_FLOAT64)
            ->combine(weyl_lines_of(vectors), &view, weyl_lines_of(reflectors), vectors.cols, true,
                      NULL);
    }
}

weyl_status weyl_eigen_vectors(weyl_job *job, const weyl_eigen *eigen, const double *values,
                               weyl_matrix vectors) {
    WEYL_SCRATCH(scratch);
    const int64_t n = eigen->t.n;
    task t = {.job = job, .eigen = eigen, .count = vectors.rows, .vectors = vectors};
    if (t.count == 0)
        return WEYL_OK;
    WEYL_ALLOC(t.values, &scratch, 1, t.count, job->error);
    for (int64_t i = 0; i < t.count; i++)
        t.values[i] = values[i] * eigen->scale;
    WEYL_TRY(run(&t, 100 * (double)n * (double)t.count, 5 * n, twist_part));
    bool apart = false;
    WEYL_TRY(separate_clusters(&t, &apart));
    if (!apart)
        WEYL_TRY(divide_and_conquer(&t));
    return run(&t, 2 * (double)n * (double)n * (double)t.count,
               (WEYL_REFLECTORS_AT_ONCE + t.count) * WEYL_REFLECTORS_AT_ONCE / 8, reflect_part);
}

bool weyl_gram_resolves(weyl_type arithmetic, weyl_type data, int64_t size, double total,
                        double largest, double smallest) {
    // An estimate of how far rounding moves an eigenvalue: errors of entries add up at random.
    const double error = weyl_epsilon(arithmetic) * (8 * total / sqrt((double)size) + 4 * largest);
    return error <= (data == WEYL_FLOAT32 ? 5e-4 : 1e-8) * smallest;
}
