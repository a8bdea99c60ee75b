#include "correlate/whiten/axes.h"

#include <math.h>

#include "correlate/algebra.h"

// Eigenvectors give the rotation to epsilon over the square of this ratio of singular values.
static const double LEAST_RATIO = 1e-3;
static const double MOST_SPREAD = 1e4;  // Of units under which a projection keeps the output white.
static const double MILD_RATIO = 0.05;  // From here the eigenvectors alone give a white output.
static const double ZERO_ENTRY = 1e-14; // Of a unit vector: some 50 roundings.

/// Makes entry k of axis k positive, or its largest entry if that one is 0.
static void fix_signs(const weyl_triplets *axes) {
    for (int64_t k = 0; k < axes->right.rows; k++) {
        double *axis = weyl_row(axes->right, k);
        double entry = axis[k];
        for (int64_t j = 0; fabs(axis[k]) < ZERO_ENTRY && j < axes->right.cols; j++)
            entry = fabs(axis[j]) > fabs(entry) ? axis[j] : entry;
        if (entry < 0) {
            weyl_scale(axis, axes->right.cols, -1);
            if (axes->left.data)
                weyl_scale(weyl_row(axes->left, k), axes->left.cols, -1);
        }
    }
}

weyl_status weyl_try_wide_components(weyl_whitening *w, weyl_matrix a, int64_t count) {
    WEYL_SCRATCH(scratch);
    weyl_job *job = w->job;
    double rounding = 0;
    for (int64_t j = 0; j < a.cols; j++)
        rounding = fmax(rounding, w->columns.rounding[j] * w->weight[j]);
    rounding *= 2 * (1 + sqrt((double)a.cols / (double)a.rows));
    weyl_matrix weighted;
    weyl_triplets axes;
    WEYL_TRY(weyl_scaled(job, &scratch, WEYL_FLOAT64, a, NULL, w->weight, &weighted));
    WEYL_TRY(weyl_row_eigenpairs(job, &scratch, weighted, count, &axes.values, &axes.left));
    if (!(sqrt(axes.values[count - 1]) > fmax(rounding, LEAST_RATIO * sqrt(axes.values[0]))))
        return WEYL_OK;
    WEYL_TRY(weyl_times(job, w->scratch, axes.left, a, &w->back));
    axes = (weyl_triplets){axes.values, w->back, weyl_rows_of(weighted, 0, count)};
    for (int64_t k = 0; k < count; k++) {
        axes.values[k] = 1 / sqrt(axes.values[k]);
        for (int64_t j = 0; j < a.cols; j++)
            weyl_row(axes.right, k)[j] = weyl_row(w->back, k)[j] * w->weight[j] * axes.values[k];
    }
    fix_signs(&axes);
    weyl_matrix factor; // Of nearly orthonormal axes, so nearly the identity.
    weyl_matrix inverse;
    WEYL_TRY(weyl_row_products(job, &scratch, axes.right, &factor));
    int64_t pivots = 0;
    WEYL_TRY(weyl_cholesky(job, factor, 0, &pivots));
    if (pivots < count)
        return WEYL_OK;
    WEYL_TRY(weyl_invert_factor(job, &scratch, factor, &inverse));
    WEYL_TRY(weyl_times(job, &scratch, weyl_transposed(inverse), inverse, &inverse));
    WEYL_TRY(weyl_times(job, w->scratch, weyl_transposed(axes.right), inverse, &w->forward));
    for (int64_t j = 0; j < a.cols; j++)
        for (int64_t k = 0; k < count; k++)
            weyl_row(w->forward, j)[k] *= w->weight[j] * axes.values[k];
    w->aligned = true;
    return WEYL_OK;
}

/// The output's new coordinates are the rows of `rotation`.
static weyl_status rotate(weyl_whitening *w, weyl_matrix rotation) {
    WEYL_TRY(weyl_times(w->job, w->scratch, w->forward, weyl_transposed(rotation), &w->forward));
    return weyl_times(w->job, w->scratch, rotation, w->back, &w->back);
}

weyl_status weyl_make_triangular(weyl_whitening *w) {
    const int64_t n = w->x.cols;
    if (w->result.rank < n)
        return weyl_fail(w->job->error, WEYL_ERR_DATA,
                         "the %" PRId64 " columns have rank %" PRId64
                         ", and cholesky needs full rank; use zca, pca or a ridge",
                         n, w->result.rank);
    if (w->result.solver == WEYL_SOLVER_GRAM)
        return WEYL_OK;
    weyl_matrix rotation;
    WEYL_TRY(weyl_scaled(w->job, w->scratch, WEYL_FLOAT64, w->forward, NULL, NULL, &rotation));
    WEYL_TRY(weyl_orthonormalize(w->job, rotation, NULL));
    WEYL_TRY(rotate(w, rotation));
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = i + 1; j < n; j++)
            weyl_row(w->forward, i)[j] = weyl_row(w->back, i)[j] = 0;
    return WEYL_OK;
}

/// Makes the map ignore what is orthogonal to the data, as a pseudo-inverse does.
static weyl_status confine_to_span(weyl_whitening *w, weyl_matrix axes, const double *weight) {
    double *inverse = NULL;
    WEYL_ALLOC(inverse, w->scratch, axes.cols, 1, w->job->error);
    for (int64_t j = 0; j < axes.cols; j++) {
        inverse[j] = weight[j] > 0 ? 1 / weight[j] : 0;
        if (inverse[j] > MOST_SPREAD)
            return WEYL_OK;
    }
    weyl_matrix into;
    weyl_matrix from;
    WEYL_TRY(weyl_scaled(w->job, w->scratch, WEYL_FLOAT64, axes, NULL, inverse, &into));
    WEYL_TRY(weyl_scaled(w->job, w->scratch, WEYL_FLOAT64, axes, NULL, weight, &from));
    WEYL_TRY(weyl_times(w->job, w->scratch, into, w->forward, &into));
    return weyl_times(w->job, w->scratch, weyl_transposed(from), into, &w->forward);
}

/// The textbook formulas, which take a third of the products. `weight` has no zeros.
static weyl_status use_eigenpairs(weyl_whitening *w, const weyl_triplets *axes,
                                  const double *weight) {
    const int64_t n = w->x.cols;
    double *roots = NULL;
    WEYL_ALLOC(roots, w->scratch, 3, n, w->job->error);
    double *per_root = roots + n;
    double *per_weight = per_root + n;
    for (int64_t j = 0; j < n; j++) {
        roots[j] = sqrt(axes->values[j]);
        per_root[j] = 1 / roots[j];
        per_weight[j] = 1 / weight[j];
    }
    fix_signs(axes);
    const int64_t kept = w->options->components > 0 ? w->options->components : n;
    const weyl_matrix v = weyl_rows_of(axes->right, 0, kept);
    WEYL_TRY(weyl_scaled(w->job, w->scratch, WEYL_FLOAT64, weyl_transposed(v), weight, per_root,
                         &w->forward));
    WEYL_TRY(weyl_scaled(w->job, w->scratch, WEYL_FLOAT64, v, roots, per_weight, &w->back));
    return weyl_is_pca(w->options->method) ? WEYL_OK : rotate(w, weyl_transposed(v));
}

/// A lower bound on the condition number of the square `root`, from the lines of it and its
/// inverse.
static double least_condition(const weyl_whitening *w, weyl_matrix root) {
    double longest = 0;
    double gain = 0;
    for (int64_t j = 0; j < root.rows; j++) {
        const double *row = weyl_row(w->forward, j);
        longest = fmax(longest, weyl_dot(weyl_row(root, j), weyl_row(root, j), root.cols));
        gain = fmax(gain, sqrt(weyl_dot(row, row, root.cols)) / w->weight[j]);
    }
    return sqrt(longest) * gain;
}

weyl_status weyl_align_with_axes(weyl_whitening *w) {
    const weyl_method method = w->options->method;
    const int64_t cols = w->x.cols;
    const double *weight = w->weight;
    weyl_matrix root;
    weyl_triplets axes;
    WEYL_TRY(weyl_scaled(w->job, w->scratch, WEYL_FLOAT64, w->back, NULL, weight, &root));
    if (root.rows < cols) {
        WEYL_TRY(weyl_leading_triplets(w->job, w->scratch, root, root.rows, LEAST_RATIO, &axes));
    } else {
        weyl_triplets transposed;
        const weyl_matrix columns = weyl_transposed(root);
        if (least_condition(w, root) * LEAST_RATIO > 1) {
            WEYL_TRY(weyl_exact_triplets(w->job, w->scratch, columns, cols, &transposed));
        } else {
            WEYL_TRY(weyl_row_eigenpairs(w->job, w->scratch, columns, cols, &transposed.values,
                                         &transposed.left));
            if (transposed.values[cols - 1] > MILD_RATIO * MILD_RATIO * transposed.values[0])
                return use_eigenpairs(
                    w, &(weyl_triplets){.values = transposed.values, .right = transposed.left},
                    weight);
            WEYL_TRY(weyl_finish_triplets(w->job, w->scratch, columns, LEAST_RATIO, &transposed));
        }
        axes = (weyl_triplets){transposed.values, transposed.right, transposed.left};
    }
    WEYL_TRY(weyl_resolve_graded(w->job, root, &axes));
    fix_signs(&axes);
    if (w->result.rank < w->columns.live)
        WEYL_TRY(confine_to_span(w, axes.right, weight));
    if (w->options->components > 0)
        axes.left.rows = axes.right.rows = w->options->components;
    weyl_matrix rotation = axes.left;
    if (!weyl_is_pca(method))
        WEYL_TRY(weyl_times(w->job, w->scratch, weyl_transposed(axes.right), axes.left, &rotation));
    return rotate(w, rotation);
}
