#include "linalg/basis.h"

#include <math.h>
#include <string.h>

#include "base/random.h"

double weyl_dot(const double *x, const double *y, int64_t length) {
    enum { WAYS = 8 };
    double sums[WAYS] = {0};
    int64_t i = 0;
    for (; i + WAYS <= length; i += WAYS)
        for (int way = 0; way < WAYS; way++)
            sums[way] += x[i + way] * y[i + way];
    double sum =
        ((sums[0] + sums[4]) + (sums[1] + sums[5])) + ((sums[2] + sums[6]) + (sums[3] + sums[7]));
    for (; i < length; i++)
        sum += x[i] * y[i];
    return sum;
}

void weyl_scale(double *x, int64_t length, double factor) {
    for (int64_t i = 0; i < length; i++)
        x[i] *= factor;
}

void weyl_dots(const weyl_job *job, weyl_matrix basis, weyl_matrix vectors, double *products) {
    memset(products, 0, (size_t)(basis.rows * vectors.rows) * sizeof *products);
    weyl_kernels_for(job, WEYL_FLOAT64)
        ->dots(weyl_lines_of(basis), weyl_lines_of(vectors), vectors.cols, products, basis.rows,
               NULL);
}

void weyl_project_out(const weyl_job *job, weyl_matrix basis, weyl_matrix vectors, double *taken) {
    if (basis.rows == 0)
        return;
    const weyl_matrix weights = weyl_doubles(taken, vectors.rows, basis.rows);
    weyl_dots(job, basis, vectors, taken);
    weyl_scale(taken, weights.rows * weights.cols, -1);
    weyl_kernels_for(job, WEYL_FLOAT64)
        ->combine(weyl_lines_of(vectors), &weights, weyl_lines_of(basis), vectors.cols, true, NULL);
    weyl_scale(taken, weights.rows * weights.cols, -1);
}

double weyl_orthonormalize_one(const weyl_job *job, weyl_matrix vectors, int64_t first,
                               int64_t index, double *taken) {
    const int64_t count = index - first;
    double *x = weyl_row(vectors, index);
    double *latest = taken + count;
    memset(taken, 0, (size_t)count * sizeof *taken);
    // A projection that keeps most of the length leaves a vector orthogonal to rounding error.
    for (int round = 0; round < 2; round++) {
        weyl_project_out(job, weyl_rows_of(vectors, first, count), weyl_rows_of(vectors, index, 1),
                         latest);
        for (int64_t i = 0; i < count; i++)
            taken[i] += latest[i];
        const double square = weyl_dot(x, x, vectors.cols);
        if (square > weyl_dot(latest, latest, count) / 4 && square > 0x1p-900) {
            weyl_scale(x, vectors.cols, 1 / sqrt(square));
            return sqrt(square);
        }
    }
    memset(x, 0, (size_t)vectors.cols * sizeof *x);
    return 0;
}

weyl_status weyl_orthonormalize(weyl_job *job, weyl_matrix vectors, double *weights) {
    WEYL_SCRATCH(scratch);
    const int64_t count = vectors.rows;
    double *taken = NULL;
    WEYL_TAKE(taken, &scratch, 2, count, job->error);
    for (int64_t i = 0; i < count; i++) {
        const double length = weyl_orthonormalize_one(job, vectors, 0, i, taken);
        for (int64_t j = 0; weights && j < count; j++)
            weights[i * count + j] = j < i ? taken[j] : j == i ? length : 0;
        if (length == 0 && i < vectors.cols) {
            weyl_random_normals(weyl_random_bits(job->run.seed, (uint64_t)~i), vectors.cols,
                                weyl_row(vectors, i));
            weyl_orthonormalize_one(job, vectors, 0, i, taken);
        }
        WEYL_TRY(weyl_poll(job, NAN));
    }
    return WEYL_OK;
}

typedef struct {
    const weyl_job *job;
    weyl_matrix basis, vectors;
    double *shares;
} projection;

static weyl_matrix share_of(weyl_matrix a, int part, int parts) {
    const int64_t first = weyl_split(a.cols, WEYL_MOST_LANES, part, parts);
    return weyl_block_of(a, 0, first, a.rows,
                         weyl_split(a.cols, WEYL_MOST_LANES, part + 1, parts) - first);
}

static void dots_part(void *context, int part, int parts) {
    const projection *p = context;
    weyl_dots(p->job, share_of(p->basis, part, parts), share_of(p->vectors, part, parts),
              p->shares + part * weyl_padded(p->basis.rows * p->vectors.rows, WEYL_FLOAT64));
}

static void subtract_part(void *context, int part, int parts) {
    const projection *p = context;
    const weyl_matrix weights = weyl_doubles(p->shares, p->vectors.rows, p->basis.rows);
    const weyl_matrix vectors = share_of(p->vectors, part, parts);
    weyl_kernels_for(p->job, WEYL_FLOAT64)
        ->combine(weyl_lines_of(vectors), &weights, weyl_lines_of(share_of(p->basis, part, parts)),
                  vectors.cols, true, NULL);
}

weyl_status weyl_project_out_together(weyl_job *job, weyl_matrix basis, weyl_matrix vectors,
                                      double *taken) {
    WEYL_SCRATCH(scratch);
    const int64_t count = basis.rows * vectors.rows;
    const int64_t stride = weyl_padded(count, WEYL_FLOAT64);
    const int parts = weyl_parts(job, (double)count * (double)vectors.cols * 3);
    if (parts == 1) {
        weyl_project_out(job, basis, vectors, taken);
        return WEYL_OK;
    }
    projection p = {job, basis, vectors, NULL};
    WEYL_TAKE(p.shares, &scratch, parts, stride, job->error);
    weyl_parallel(job, parts, dots_part, &p);
    for (int64_t i = 0; i < count; i++) {
        taken[i] = 0;
        for (int part = 0; part < parts; part++)
            taken[i] += p.shares[part * stride + i];
        p.shares[i] = -taken[i];
    }
    weyl_parallel(job, parts, subtract_part, &p);
    return WEYL_OK;
}
