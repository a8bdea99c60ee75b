#include "correlate/whiten/eigenpairs.h"

#include <math.h>

#include "correlate/algebra.h"
#include "correlate/whiten/axes.h"
#include "linalg/eigen.h"
#include "linalg/product.h"

// Of the largest eigenvalue to the smallest. The output's covariance was measured to err by about
// epsilon times this in norm, which is 1e-9.
static const double MOST_SPREAD = 4e6;
// Past this, a table with no more rows than columns needs `invert_axes` to be white to ten digits.
static const double MOST_WIDE_SPREAD = 2e5;
// The least singular value must be this many times the norm of the data's rounding.
static const double ROUNDING_MARGIN = 4;

typedef struct {
    weyl_whitening *w;
    weyl_operator rows; ///< The transposed, weighted table, if it is wide.
    weyl_eigen eigen;
    int64_t count;
    bool inexact; ///< Whether the axes need `invert_axes`.
} problem;

static weyl_status form_products(problem *p, weyl_scratch *keep, weyl_matrix gram) {
    const weyl_whitening *w = p->w;
    WEYL_TRY(weyl_eigen_alloc(w->job, keep, gram.data ? gram.rows : w->x.rows, &p->eigen));
    if (gram.data) {
        weyl_kernels_for(w->job, WEYL_FLOAT64)
            ->pack(p->eigen.a.data, p->eigen.a.row_stride, &gram,
                   &(weyl_adjust){.row_scale = w->weight, .col_scale = w->weight});
        return WEYL_OK;
    }
    double *scale = NULL;
    WEYL_ALLOC(scale, keep, w->x.cols, 1, w->job->error);
    for (int64_t j = 0; j < w->x.cols; j++)
        scale[j] = w->columns.scale[j] * w->weight[j];
    weyl_operator a = w->columns.a;
    a.type = WEYL_FLOAT64;
    a.adjust.col_scale = scale;
    p->rows = weyl_operator_transposed(a);
    return weyl_gram(w->job, &p->rows, p->eigen.a);
}

static weyl_status is_resolved(problem *p, bool *resolved) {
    const weyl_whitening *w = p->w;
    double largest = 0;
    double least = 0;
    double rounding = 0;
    WEYL_TRY(weyl_eigen_values(w->job, &p->eigen, 0, 1, &largest));
    WEYL_TRY(weyl_eigen_values(w->job, &p->eigen, p->count - 1, 1, &least));
    for (int64_t j = 0; j < w->x.cols; j++)
        rounding += pow(w->columns.rounding[j] * w->weight[j], 2);
    p->inexact = w->x.rows <= w->x.cols && least * MOST_WIDE_SPREAD <= largest;
    *resolved = least > fmax(largest / MOST_SPREAD, ROUNDING_MARGIN * ROUNDING_MARGIN * rounding) &&
                (!p->inexact || (p->rows.backend && weyl_is_pca(w->options->method)));
    return WEYL_OK;
}

/// Sets `per_gain` to the singular values and `gains` to their inverses.
static weyl_status find_axes(const problem *p, weyl_matrix *axes) {
    WEYL_SCRATCH(scratch);
    weyl_whitening *w = p->w;
    weyl_job *job = w->job;
    WEYL_ALLOC(w->gains, w->scratch, p->count, 2, job->error);
    w->per_gain = w->gains + p->count;
    WEYL_TRY(weyl_alloc_lines(w->scratch, WEYL_FLOAT64, p->count, w->x.cols, axes, job->error));
    weyl_matrix vectors = *axes;
    if (p->rows.backend)
        WEYL_TRY(
            weyl_alloc_lines(&scratch, WEYL_FLOAT64, p->count, w->x.rows, &vectors, job->error));
    WEYL_TRY(weyl_eigen_values(job, &p->eigen, 0, p->count, w->per_gain));
    WEYL_TRY(weyl_eigen_vectors(job, &p->eigen, w->per_gain, vectors));
    for (int64_t k = 0; k < p->count; k++) {
        w->per_gain[k] = sqrt(w->per_gain[k]);
        w->gains[k] = 1 / w->per_gain[k];
        if (p->rows.backend)
            weyl_scale(weyl_row(vectors, k), vectors.cols, w->gains[k]);
    }
    if (p->rows.backend)
        WEYL_TRY(weyl_multiply(job, &p->rows, &vectors, axes, NULL));
    for (int64_t j = 0; j < w->x.cols; j++)
        for (int64_t k = 0; w->weight[j] == 0 && k < p->count; k++)
            weyl_row(*axes, k)[j] = 0;
    weyl_fix_signs(&(weyl_triplets){.right = *axes});
    return WEYL_OK;
}

/** The pseudo-inverse of axes Z whose Z Z' - I is under 1e-9, as its transpose Z + (I - Z Z') Z.
 * So small a correction needs only single precision. */
static weyl_status invert_axes(weyl_whitening *w, weyl_matrix axes, weyl_matrix *inverse) {
    WEYL_SCRATCH(scratch);
    weyl_matrix defect;
    WEYL_TRY(weyl_row_products(w->job, &scratch, axes, &defect));
    for (int64_t k = 0; k < axes.rows; k++) {
        weyl_scale(weyl_row(defect, k), axes.rows, -1);
        weyl_row(defect, k)[k] += 1;
    }
    WEYL_TRY(
        weyl_alloc_lines(w->scratch, WEYL_FLOAT64, axes.rows, axes.cols, inverse, w->job->error));
    WEYL_TRY(weyl_product(w->job, WEYL_FLOAT32, *inverse, defect, axes, NULL));
    for (int64_t k = 0; k < axes.rows; k++)
        weyl_kernels_for(w->job, WEYL_FLOAT64)
            ->accumulate(weyl_row(*inverse, k), weyl_row(axes, k), axes.cols);
    return WEYL_OK;
}

/// out = axes' diag(values) axes. The `values` are replaced by their roots.
static weyl_status recombine(weyl_whitening *w, weyl_matrix axes, double *values,
                             weyl_matrix *out) {
    for (int64_t k = 0; k < axes.rows; k++)
        values[k] = sqrt(values[k]);
    weyl_operator root = weyl_dense(axes);
    root.adjust.row_scale = values;
    WEYL_TRY(weyl_alloc_lines(w->scratch, WEYL_FLOAT64, axes.cols, axes.cols, out, w->job->error));
    return weyl_gram(w->job, &root, *out);
}

weyl_status weyl_whiten_by_eigenpairs(weyl_whitening *w, weyl_matrix gram, bool with_ridge) {
    WEYL_SCRATCH(scratch);
    const int64_t asked = w->options->components;
    const int64_t most =
        with_ridge ? w->x.cols : weyl_min(w->columns.live, w->x.rows - w->options->center);
    problem p = {.w = w, .count = asked > 0 ? asked : most};
    // The extreme variances lie between the extreme eigenvalues.
    for (int64_t j = 0; p.count == w->columns.live && j < w->x.cols; j++)
        if (w->weight[j] > 0 && w->weight[j] * w->weight[j] * MOST_SPREAD < 1)
            return WEYL_OK;
    if (p.count > most)
        return WEYL_OK;
    bool resolved = false;
    WEYL_TRY(form_products(&p, &scratch, gram));
    WEYL_TRY(weyl_eigen_reduce(w->job, &p.eigen));
    WEYL_TRY(is_resolved(&p, &resolved));
    if (!resolved)
        return WEYL_OK;
    weyl_matrix axes;
    WEYL_TRY(find_axes(&p, &axes));
    w->result.rank = p.count;
    w->result.solver = WEYL_SOLVER_GRAM;
    for (int64_t j = 0; j < w->x.cols; j++) {
        w->per_unit[j] *= w->weight[j];
        w->unit[j] = w->weight[j] > 0 ? w->unit[j] / w->weight[j] : 0;
    }
    w->back = axes;
    if (p.inexact)
        WEYL_TRY(invert_axes(w, w->back, &axes));
    w->forward = weyl_transposed(axes);
    if (weyl_is_pca(w->options->method))
        return WEYL_OK;
    WEYL_TRY(recombine(w, axes, w->gains, &w->forward));
    WEYL_TRY(recombine(w, axes, w->per_gain, &w->back));
    w->gains = w->per_gain = NULL;
    return WEYL_OK;
}
