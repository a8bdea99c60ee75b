#include "correlate/whiten/axes.h"

#include <math.h>

#include "correlate/algebra.h"

// Eigenvectors give the rotation to epsilon over the square of this ratio of singular values.
static const double LEAST_RATIO = 1e-3;
static const double MOST_SPREAD = 1e6;  // Of units under which a projection keeps the output white.
static const double ZERO_ENTRY = 1e-14; // Of a unit vector: some 50 roundings.

void weyl_fix_signs(const weyl_triplets *axes) {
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
            WEYL_TRY(weyl_finish_triplets(w->job, w->scratch, columns, LEAST_RATIO, &transposed));
        }
        axes = (weyl_triplets){transposed.values, transposed.right, transposed.left};
    }
    WEYL_TRY(weyl_resolve_graded(w->job, root, &axes));
    weyl_fix_signs(&axes);
    if (w->result.rank < w->columns.live)
        WEYL_TRY(confine_to_span(w, axes.right, weight));
    if (w->options->components > 0)
        axes.left.rows = axes.right.rows = w->options->components;
    weyl_matrix rotation = axes.left;
    if (!weyl_is_pca(method))
        WEYL_TRY(weyl_times(w->job, w->scratch, weyl_transposed(axes.right), axes.left, &rotation));
    return rotate(w, rotation);
}
