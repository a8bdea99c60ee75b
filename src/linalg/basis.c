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

double weyl_sum_of(const double *x, int64_t length) {
    double sum = 0;
    for (int64_t i = 0; i < length; i++)
        sum += x[i];
    return sum;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

void weyl_sort(double *x, int64_t length) {
    qsort(x, (size_t)length, sizeof *x, ascending);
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

/// vectors += weights basis, in pieces that stay in the cache and read each line along its length.
static void add_combination(const weyl_job *job, weyl_matrix vectors, weyl_matrix weights,
                            weyl_matrix basis) {
    enum { LINES_AT_ONCE = 16, PIECE_ENTRIES = 1 << 15, SHORTEST_PIECE = 256, FEW_VECTORS = 8 };
    const int64_t length =
        weyl_max(weyl_round_up(PIECE_ENTRIES / (vectors.rows + 1), 96), SHORTEST_PIECE);
    const int64_t depth =
        weyl_max(LINES_AT_ONCE, vectors.rows > FEW_VECTORS ? weyl_min(vectors.rows, 128) : 0);
    for (int64_t col = 0; col < vectors.cols; col += length) {
        const int64_t cols = weyl_min(length, vectors.cols - col);
        for (int64_t row = 0; row < basis.rows; row += depth) {
            const int64_t rows = weyl_min(depth, basis.rows - row);
            const weyl_matrix some = weyl_block_of(weights, 0, row, weights.rows, rows);
            weyl_kernels_for(job, WEYL_FLOAT64)
                ->combine(weyl_lines_of(weyl_block_of(vectors, 0, col, vectors.rows, cols)), &some,
                          weyl_lines_of(weyl_block_of(basis, row, col, rows, cols)), cols, true,
                          NULL);
        }
    }
}

void weyl_project_out(const weyl_job *job, weyl_matrix basis, weyl_matrix vectors, double *taken) {
    if (basis.rows == 0)
        return;
    const weyl_matrix weights = weyl_doubles(taken, vectors.rows, basis.rows);
    weyl_dots(job, basis, vectors, taken);
    weyl_scale(taken, weights.rows * weights.cols, -1);
    add_combination(job, vectors, weights, basis);
    weyl_scale(taken, weights.rows * weights.cols, -1);
}

/// A projection that keeps most of the length leaves a vector orthogonal to rounding error.
static bool kept_its_length(double square, double lost) {
    return square > lost / 4 && square > 0x1p-900;
}

double weyl_orthonormalize_one(const weyl_job *job, weyl_matrix vectors, int64_t first,
                               int64_t index, double *taken) {
    const int64_t count = index - first;
    double *x = weyl_row(vectors, index);
    double *latest = taken + count;
    memset(taken, 0, (size_t)count * sizeof *taken);
    for (int round = 0; round < 2; round++) {
        weyl_project_out(job, weyl_rows_of(vectors, first, count), weyl_rows_of(vectors, index, 1),
                         latest);
        for (int64_t i = 0; i < count; i++)
            taken[i] += latest[i];
        const double square = weyl_dot(x, x, vectors.cols);
        if (kept_its_length(square, weyl_dot(latest, latest, count))) {
            weyl_scale(x, vectors.cols, 1 / sqrt(square));
            return sqrt(square);
        }
    }
    memset(x, 0, (size_t)vectors.cols * sizeof *x);
    return 0;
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
    add_combination(p->job, share_of(p->vectors, part, parts), weights,
                    share_of(p->basis, part, parts));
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
    WEYL_ALLOC(p.shares, &scratch, parts, stride, job->error);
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

typedef struct {
    weyl_job *job;
    weyl_matrix vectors;
    double *weights; ///< May be NULL.
    double *lost;    ///< The squared length that projections have taken from each vector.
    double *taken;
} gram_schmidt;

/// Ends the work on a vector from which all earlier ones have been taken out once.
static void finish_vector(const gram_schmidt *g, int64_t i) {
    const weyl_matrix vectors = g->vectors;
    double *x = weyl_row(vectors, i);
    double *weights = g->weights ? g->weights + i * vectors.rows : NULL;
    const double square = weyl_dot(x, x, vectors.cols);
    double length = sqrt(square);
    if (kept_its_length(square, g->lost[i])) {
        weyl_scale(x, vectors.cols, 1 / length);
    } else {
        length = weyl_orthonormalize_one(g->job, vectors, 0, i, g->taken);
        for (int64_t j = 0; weights && j < i; j++)
            weights[j] += g->taken[j];
    }
    if (weights)
        weights[i] = length;
    if (length == 0 && i < vectors.cols) {
        weyl_random_normals(weyl_random_bits(g->job->run.seed, (uint64_t)~i), vectors.cols, x);
        weyl_orthonormalize_one(g->job, vectors, 0, i, g->taken);
    }
}

/// Halving the vectors turns nearly all the work into matrix products.
static weyl_status orthonormalize_range(const gram_schmidt *g, int64_t first, int64_t count) {
    if (count == 1) {
        finish_vector(g, first);
        return weyl_poll(g->job, NAN);
    }
    const int64_t half = count / 2;
    const int64_t middle = first + half;
    WEYL_TRY(orthonormalize_range(g, first, half));
    WEYL_TRY(weyl_project_out_together(g->job, weyl_rows_of(g->vectors, first, half),
                                       weyl_rows_of(g->vectors, middle, count - half), g->taken));
    for (int64_t i = middle; i < first + count; i++) {
        const double *taken = g->taken + (i - middle) * half;
        g->lost[i] += weyl_dot(taken, taken, half);
        if (g->weights)
            memcpy(g->weights + i * g->vectors.rows + first, taken, (size_t)half * sizeof *taken);
    }
    return orthonormalize_range(g, middle, count - half);
}

weyl_status weyl_orthonormalize(weyl_job *job, weyl_matrix vectors, double *weights) {
    WEYL_SCRATCH(scratch);
    const int64_t count = vectors.rows;
    gram_schmidt g = {.job = job, .vectors = vectors, .weights = weights};
    if (count == 0)
        return WEYL_OK;
    WEYL_ALLOC(g.lost, &scratch, count / 4 + 4, count, job->error);
    memset(g.lost, 0, (size_t)count * sizeof *g.lost);
    g.taken = g.lost + count;
    if (weights)
        memset(weights, 0, (size_t)(count * count) * sizeof *weights);
    return orthonormalize_range(&g, 0, count);
}

weyl_status weyl_alloc_blank(weyl_job *job, weyl_scratch *keep, int64_t rows, int64_t cols,
                             weyl_matrix *zeros) {
    WEYL_TRY(weyl_alloc_lines(keep, WEYL_FLOAT64, rows, cols, zeros, job->error));
    memset(zeros->data, 0, (size_t)(rows * zeros->row_stride) * sizeof(double));
    return WEYL_OK;
}
