#include "solvers/ritz.h"

#include <math.h>
#include <string.h>

#include "linalg/basis.h"
#include "linalg/eigen.h"
#include "linalg/product.h"

enum { VALUES_AT_ONCE = 16 };

/// Sorts the locked values and the Ritz values into the spectrum, as far as both are known.
static void merge(const weyl_locked *locked, weyl_ritz *ritz, int64_t size,
                  weyl_spectrum *spectrum) {
    int64_t count = 0;
    for (int64_t i = 0; i < locked->vectors.rows + ritz->count; i++) {
        const int64_t own = i - locked->vectors.rows;
        const double value = own < 0 ? locked->squares[i] : fmax(ritz->values[own], 0);
        int64_t at = count++;
        for (; at > 0 && spectrum->squares[at - 1] < value; at--) {
            spectrum->squares[at] = spectrum->squares[at - 1];
            ritz->order[at] = ritz->order[at - 1];
        }
        spectrum->squares[at] = value;
        ritz->order[at] = own < 0 ? ~i : own;
    }
    double tail = locked->rest;
    for (int64_t i = 0; i < ritz->count; i++)
        tail -= ritz->values[i];
    for (int64_t i = count; i >= 0; i--) {
        spectrum->tails[i] = fmax(tail, 0);
        tail += i > 0 ? spectrum->squares[i - 1] : 0;
    }
    while (ritz->order[count - 1] < 0)
        count--;
    spectrum->count = weyl_min(count, size);
    spectrum->whole = false;
}

weyl_status weyl_ritz_pairs(const weyl_solve *solve, const weyl_krylov *k,
                            const weyl_locked *locked, int64_t least, bool all,
                            weyl_scratch *scratch, weyl_ritz *ritz) {
    weyl_job *job = k->job;
    const int64_t dimension = weyl_krylov_dimension(k);
    weyl_spectrum *spectrum = &solve->out->spectrum;
    weyl_eigen eigen;
    *ritz = (weyl_ritz){0};
    WEYL_TRY(weyl_eigen_alloc(job, scratch, dimension, &eigen));
    WEYL_ALLOC(ritz->values, scratch, 2, dimension, job->error);
    WEYL_ALLOC(ritz->order, scratch, k->locked + dimension, 1, job->error);
    ritz->residuals = ritz->values + dimension;
    weyl_krylov_matrix(k, eigen.a);
    WEYL_TRY(weyl_eigen_reduce(job, &eigen));
    do {
        const int64_t next = weyl_round_up(weyl_max(least, 2 * ritz->count), VALUES_AT_ONCE);
        const int64_t count = all ? dimension : weyl_min(next, dimension);
        WEYL_TRY(weyl_eigen_values(job, &eigen, ritz->count, count - ritz->count,
                                   ritz->values + ritz->count));
        ritz->count = count;
        merge(locked, ritz, solve->request->size, spectrum);
        ritz->demand = solve->request->demand_of(solve->request->context, spectrum);
    } while (ritz->demand.keep >= spectrum->count && ritz->count < dimension);
    for (int64_t i = 0; i < weyl_min(ritz->demand.keep, spectrum->count); i++)
        ritz->wanted += ritz->order[i] >= 0;

    const int64_t vectors = all ? dimension : weyl_max(ritz->wanted, 1);
    WEYL_TRY(
        weyl_alloc_lines(scratch, WEYL_FLOAT64, vectors, dimension, &ritz->vectors, job->error));
    WEYL_TRY(weyl_eigen_vectors(job, &eigen, ritz->values, ritz->vectors));
    for (int64_t i = 0; i < vectors; i++)
        ritz->residuals[i] = weyl_krylov_residual(k, weyl_row(ritz->vectors, i));
    return WEYL_OK;
}

weyl_status weyl_ritz_vectors(const weyl_krylov *k, const weyl_ritz *ritz, int64_t count,
                              weyl_scratch *scratch, weyl_matrix *vectors) {
    WEYL_TRY(weyl_alloc_lines(scratch, WEYL_FLOAT64, count, k->a.cols, vectors, k->job->error));
    return weyl_product(k->job, WEYL_FLOAT64, *vectors, weyl_rows_of(ritz->vectors, 0, count),
                        weyl_rows_of(k->basis, k->locked, ritz->vectors.cols), NULL);
}

// Ritz values are the nodes of a quadrature rule for the spectrum, and the squared overlaps with
// the first block are its weights. The bulk is the longest low end that noise could have made.
weyl_bulk_estimate weyl_ritz_estimate_bulk(const weyl_krylov *k, const weyl_ritz *ritz) {
    const double ratio = sqrt((double)k->a.cols / (double)k->a.rows);
    const double reach = 1.15 * (1 + ratio) * (1 + ratio);
    double weight = 0;
    double mass = 0;
    double square = 0;
    double bulk = 0;
    double variance = 0;
    for (int64_t i = ritz->count - 1; i >= 0; i--) {
        const double *y = weyl_row(ritz->vectors, i);
        const double own = weyl_dot(y, y, k->block);
        weight += own;
        mass += own * ritz->values[i];
        square += own * ritz->values[i] * ritz->values[i];
        if (ritz->values[i] * weight <= reach * mass) {
            bulk = weight;
            variance = square / mass * weight / mass - 1;
        }
    }
    const double above = (double)(k->a.cols - k->locked) * fmax(1 - bulk / (double)k->block, 0);
    return (weyl_bulk_estimate){above, variance * ((double)k->a.rows - above) /
                                           ((double)k->a.cols - above)};
}

weyl_status weyl_ritz_john_statistic(const weyl_krylov *k, const weyl_ritz *ritz,
                                     weyl_john_statistic *concentration) {
    WEYL_SCRATCH(scratch);
    const int64_t dimension = weyl_krylov_dimension(k);
    double *probe = NULL;
    WEYL_ALLOC(probe, &scratch, 3, dimension, k->job->error);
    double *image = probe + dimension;
    double weight = 0;
    double first = 0;
    double second = 0;
    for (int64_t i = 0; i < k->block; i++) {
        memset(probe, 0, (size_t)dimension * sizeof *probe);
        probe[i] = 1;
        weyl_project_out(k->job, weyl_rows_of(ritz->vectors, 0, ritz->wanted),
                         weyl_doubles(probe, 1, dimension), image + dimension);
        weyl_krylov_apply(k, probe, image);
        weight += weyl_dot(probe, probe, dimension);
        first += weyl_dot(probe, image, dimension);
        second += weyl_dot(image, image, dimension);
    }
    *concentration = (weyl_john_statistic){second / first * weight / first, k->block};
    return WEYL_OK;
}
