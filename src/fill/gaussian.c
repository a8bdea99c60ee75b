#include "fill/gaussian.h"

#include <string.h>

#include "linalg/basis.h"
#include "linalg/eigen.h"
#include "linalg/product.h"
#include "operator/mask.h"

enum { BLOCK_ROWS = 48, SPARE_LINES = 1 + WEYL_INVERSE_ROOM };

static const double STUDENT_FREEDOM = 4; // The usual choice of Lange, Little and Taylor.
static const double TIE = 1e-9;          // Equal eigenvalues are moved apart by this share.
static const double RESOLVED = 1e-14;    // Of the largest eigenvalue.

weyl_status weyl_start_gaussian(weyl_job *job, weyl_matrix x, const weyl_mask *gaps,
                                weyl_scratch *keep, weyl_gaussian *g) {
    *g = (weyl_gaussian){job, x, gaps, .scale = 1};
    WEYL_ALLOC_ZEROS(g->mean, keep, 3 * x.cols + x.rows, 1, job->error);
    g->values = g->mean + x.cols;
    g->scales = g->values + x.cols;
    g->weights = g->scales + x.cols;
    for (int64_t i = 0; i < x.rows; i++)
        g->weights[i] = 1;
    WEYL_TRY(weyl_alloc_blank(job, keep, x.cols, x.cols, &g->precision));
    WEYL_TRY(weyl_alloc_blank(job, keep, x.cols, x.cols, &g->vectors));
    return weyl_alloc_blank(job, keep, x.cols, x.cols, &g->unknown);
}

/** Replaces eigenvalues l by Stein's (1975) estimates of the inverse's: the non-decreasing fit,
 * with weights l, to ((M - n) / l_i + 2 sum_j 1 / (l_i - l_j)) / rows. `room` holds 3n doubles. */
static void shrink_inverse(double *l, int64_t n, double rows, double *room) {
    double *means = room;
    double *weights = room + n;
    double *ends = room + 2 * n;
    const double largest = l[0];
    for (int64_t i = 1; i < n; i++)
        l[i] = fmin(fmax(l[i], RESOLVED * largest), l[i - 1] * (1 - TIE));
    int64_t pools = 0;
    for (int64_t i = 0; i < n; i++) {
        double mean = (fmax(rows - 1 - (double)n, 0) + 0.5) / l[i];
        for (int64_t j = 0; j < n; j++)
            mean += j != i ? 2 / (l[i] - l[j]) : 0;
        mean /= rows;
        double weight = l[i];
        while (pools > 0 && means[pools - 1] > mean) {
            weight += weights[--pools];
            mean += (means[pools] - mean) * weights[pools] / weight;
        }
        means[pools] = mean;
        weights[pools] = weight;
        ends[pools++] = (double)(i + 1);
    }
    for (int64_t pool = 0, i = 0; pool < pools; pool++)
        for (; i < (int64_t)ends[pool]; i++)
            l[i] = fmax(means[pool], 0.1 / largest);
}

static weyl_status find_covariance(weyl_gaussian *g, weyl_matrix covariance) {
    WEYL_SCRATCH(scratch);
    const int64_t m = g->x.rows;
    const int64_t n = g->x.cols;
    double *shares = NULL;
    WEYL_ALLOC(shares, &scratch, m + n * n, 1, g->job->error);
    double total = 0;
    for (int64_t i = 0; i < m; i++)
        total += g->weights[i];
    for (int64_t i = 0; i < m; i++)
        shares[i] = g->weights[i] / total;
    WEYL_TRY(weyl_product(g->job, WEYL_FLOAT64, weyl_doubles(g->mean, 1, n),
                          weyl_doubles(shares, 1, m), g->x, NULL));
    for (int64_t i = 0; i < m; i++)
        shares[i] = sqrt(g->weights[i]);
    weyl_operator a = weyl_dense(g->x);
    a.adjust = (weyl_adjust){.col_shift = g->mean, .row_scale = shares};
    const weyl_matrix gram = weyl_doubles(shares + m, n, n);
    WEYL_TRY(weyl_gram(g->job, &a, gram));
    const double divisor = fmax((double)m - 1, 1);
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < n; j++)
            weyl_row(covariance, i)[j] =
                (weyl_row(gram, i)[j] + weyl_row(g->unknown, weyl_max(i, j))[weyl_min(i, j)]) /
                divisor;
    return WEYL_OK;
}

weyl_status weyl_fit_gaussian(weyl_gaussian *g) {
    WEYL_SCRATCH(scratch);
    const int64_t n = g->x.cols;
    weyl_eigen eigen;
    weyl_matrix vectors;
    double *scales = g->scales;
    double *values = g->values;
    double *room = NULL;
    WEYL_TRY(weyl_eigen_alloc(g->job, &scratch, n, &eigen));
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, n, n, &vectors, g->job->error));
    WEYL_ALLOC(room, &scratch, 3, n, g->job->error);
    WEYL_TRY(find_covariance(g, eigen.a));
    for (int64_t j = 0; j < n; j++) // A constant variable keeps its rounding, and no correlation.
        scales[j] = 1 / sqrt(weyl_row(eigen.a, j)[j] + pow(0x1p-40 * g->mean[j], 2) + 0x1p-500);
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < n; j++)
            weyl_row(eigen.a, i)[j] = i == j ? 1 : weyl_row(eigen.a, i)[j] * scales[i] * scales[j];
    WEYL_TRY(weyl_eigen_reduce(g->job, &eigen));
    WEYL_TRY(weyl_eigen_values(g->job, &eigen, 0, n, values));
    WEYL_TRY(weyl_eigen_vectors(g->job, &eigen, values, g->vectors));
    shrink_inverse(values, n, (double)g->x.rows, room);
    for (int64_t k = 0; k < n; k++) {
        const double root = sqrt(values[k]);
        for (int64_t j = 0; j < n; j++)
            weyl_row(vectors, k)[j] = weyl_row(g->vectors, k)[j] * root * scales[j];
    }
    return weyl_product(g->job, WEYL_FLOAT64, g->precision, weyl_transposed(vectors), vectors,
                        NULL);
}

typedef struct {
    const weyl_gaussian *model;
    int64_t most;         ///< Gaps in a row.
    weyl_matrix blocks;   ///< For each part: deviations, and their products with the precision.
    weyl_matrix inverses; ///< For each part: P_gg^-1, and SPARE_LINES more.
    weyl_matrix unknowns; ///< For each part, the lower triangle of their sum; or no data.
    double *distances;    ///< Of each row's observed entries: Mahalanobis, squared.
} conditioning;

/// z_g becomes z_g - P_gg^-1 (P z)_g. `inverse` is that of the last row if it is `known`.
static void condition_row(const conditioning *c, int part, int64_t i, const double *product,
                          bool known) {
    const weyl_gaussian *g = c->model;
    const int64_t count = weyl_gaps_in(g->gaps, i);
    const int64_t *cols = g->gaps->cols + g->gaps->starts[i];
    const int64_t stride = weyl_padded(count, WEYL_FLOAT64);
    double *inverse = weyl_row(c->inverses, part * (c->most + SPARE_LINES));
    double *pulls = weyl_row(c->inverses, part * (c->most + SPARE_LINES) + c->most);
    for (int64_t a = 0; a < count; a++) {
        const double *row = weyl_row(g->precision, cols[a]);
        pulls[a] = product[cols[a]];
        for (int64_t b = 0; !known && b <= a; b++)
            inverse[a * stride + b] = row[cols[b]];
    }
    if (!known)
        weyl_tables(g->job)->invert_definite(inverse, count, stride,
                                             pulls + c->inverses.row_stride);
    for (int64_t a = 0; a < count; a++) {
        const double step = weyl_dot(inverse + a * stride, pulls, count);
        weyl_row(g->x, i)[cols[a]] -= step;
        if (g->variances.data)
            weyl_set(&g->variances, i, cols[a], inverse[a * stride + a]);
        if (!c->unknowns.data)
            continue;
        double *sums = weyl_row(c->unknowns, part * g->x.cols + cols[a]);
        for (int64_t b = 0; b <= a; b++)
            sums[cols[b]] += inverse[a * stride + b];
    }
}

static void condition_part(void *context, int part, int parts) {
    const conditioning *c = context;
    const weyl_gaussian *g = c->model;
    const weyl_kernels *kernels = weyl_kernels_for(g->job, WEYL_FLOAT64);
    const int64_t n = g->x.cols;
    const int64_t end = weyl_split(g->x.rows, 1, part + 1, parts);
    int64_t last = -1;
    for (int64_t top = weyl_split(g->x.rows, 1, part, parts);
         top < end && weyl_proceed(g->job, NAN); top += BLOCK_ROWS) {
        const weyl_matrix rows = weyl_rows_of(g->x, top, weyl_min(BLOCK_ROWS, end - top));
        const weyl_matrix z = weyl_rows_of(c->blocks, 2L * part * BLOCK_ROWS, rows.rows);
        const weyl_matrix products = weyl_rows_of(z, BLOCK_ROWS, rows.rows);
        kernels->pack(z.data, z.row_stride, &rows, &(weyl_adjust){.col_shift = g->mean});
        kernels->combine(weyl_lines_of(products), &z, weyl_lines_of(g->precision), n, false, NULL);
        for (int64_t r = 0, i = top; r < rows.rows; r++, i++) {
            if (weyl_gaps_in(g->gaps, i) > 0) {
                condition_row(c, part, i, weyl_row(products, r),
                              last >= 0 && weyl_same_gaps(g->gaps, i, last));
                last = i;
            }
            // The new deviations times the old products are the same quadratic form.
            for (int64_t at = g->gaps->starts[i]; at < g->gaps->starts[i + 1]; at++) {
                const int64_t j = g->gaps->cols[at];
                weyl_row(z, r)[j] = weyl_row(g->x, i)[j] - g->mean[j];
            }
            c->distances[i] = fmax(weyl_dot(weyl_row(z, r), weyl_row(products, r), n), 0);
        }
    }
}

weyl_status weyl_condition_gaussian(weyl_gaussian *g, bool learns) {
    WEYL_SCRATCH(scratch);
    const int64_t m = g->x.rows;
    const int64_t n = g->x.cols;
    conditioning c = {.model = g};
    for (int64_t i = 0; i < m; i++)
        c.most = weyl_max(c.most, weyl_gaps_in(g->gaps, i));
    const int parts = weyl_parts(g->job, 8 * (double)m * (double)(n * n + 100));
    WEYL_TRY(weyl_alloc_blank(g->job, &scratch, 2L * parts * BLOCK_ROWS, n, &c.blocks));
    WEYL_TRY(weyl_alloc_blank(g->job, &scratch, parts * (c.most + SPARE_LINES), c.most + 1,
                              &c.inverses));
    if (learns)
        WEYL_TRY(weyl_alloc_blank(g->job, &scratch, parts * n, n, &c.unknowns));
    WEYL_ALLOC_ZEROS(c.distances, &scratch, m, 1, g->job->error);
    weyl_parallel(g->job, parts, condition_part, &c);
    double total = 0;
    for (int64_t i = 0; i < m; i++)
        total += c.distances[i];
    if (learns)
        g->scale = fmax(total / fmax((double)(m * n - g->gaps->count), 1), 0x1p-100);
    for (int64_t i = 0; i < m; i++) {
        const double seen = (double)(n - weyl_gaps_in(g->gaps, i));
        g->weights[i] = (STUDENT_FREEDOM + seen) / (STUDENT_FREEDOM + c.distances[i] / g->scale);
        for (int64_t at = g->gaps->starts[i]; g->variances.data && at < g->gaps->starts[i + 1];
             at++)
            *(double *)weyl_address(&g->variances, i, g->gaps->cols[at]) *=
                g->scale / g->weights[i];
    }
    for (int64_t i = 0; learns && i < n; i++) {
        for (int64_t j = 0; j <= i; j++) {
            double sum = 0;
            for (int part = 0; part < parts; part++)
                sum += weyl_row(c.unknowns, part * n + i)[j];
            weyl_row(g->unknown, i)[j] = g->scale * sum;
        }
    }
    return weyl_poll(g->job, NAN);
}

double weyl_gaussian_cost(const weyl_pattern *p, int side) {
    // Measured: the eigenvectors cost as much as 14 n^3 operations of a product, an inverse 5 g^3.
    const double n = (double)p->lengths[!side];
    double cost = (3 * (double)p->lengths[side] + 14 * n) * n * n;
    for (int64_t i = 0; i < p->lengths[side]; i++)
        if (i == 0 || !weyl_same_gaps(p->sides + side, i, i - 1))
            cost += 5 * pow((double)weyl_gaps_in(p->sides + side, i), 3);
    return cost;
}

weyl_status weyl_fill_by_gaussian(weyl_job *job, weyl_matrix y, int rounds) {
    WEYL_SCRATCH(scratch);
    const weyl_matrix tall = y.rows < y.cols ? weyl_transposed(y) : y;
    const int64_t passes = job->pass_count; // Those over a small copy do not count.
    weyl_matrix x;
    weyl_mask gaps;
    weyl_gaussian g;
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, tall.rows, tall.cols, &x, job->error));
    weyl_copy(job, x, tall);
    const weyl_operator a = weyl_dense(x);
    WEYL_TRY(weyl_find_missing(job, &a, (weyl_names){0}, &scratch, &gaps));
    WEYL_TRY(weyl_start_gaussian(job, x, &gaps, &scratch, &g));
    for (int64_t j = 0; j < x.cols; j++) {
        double seen = 0;
        double squares = 0;
        for (int64_t i = 0; i < x.rows; i++) { // Welford's update.
            const double deviation = weyl_row(x, i)[j] - g.mean[j];
            if (isnan(deviation))
                continue;
            g.mean[j] += deviation / ++seen;
            squares += deviation * deviation * (seen - 1) / seen;
        }
        weyl_row(g.unknown, j)[j] = squares / fmax(seen, 1) * ((double)x.rows - seen);
    }
    for (int64_t at = 0; at < gaps.count; at++)
        gaps.values[at] = g.mean[gaps.cols[at]];
    weyl_rewrite_overlay(&a, &gaps);
    for (int round = 0; round < rounds; round++) {
        WEYL_TRY(weyl_fit_gaussian(&g));
        WEYL_TRY(weyl_condition_gaussian(&g, true));
    }
    weyl_copy(job, tall, x);
    job->pass_count = passes;
    return WEYL_OK;
}
