#include "denoise/prepare/symmetric.h"

#include <math.h>

#include "denoise/options.h"
#include "linalg/basis.h"
#include "linalg/product.h"
#include "operator/finite.h"
#include "operator/profile.h"
#include "operator/stream/stream.h"
#include "operator/symmetry.h"

/// Each fill cuts the diagonal's error by about twice a line's leverage, so large matrices need
/// few.
static bool is_out_of_fills(const weyl_problem *p) {
    return p->symmetry.fills == (p->a.rows <= 300 ? 60 : 20);
}

/// Past this the busiest nodes make eigenvalues of their own beyond the semicircle.
static bool is_too_sparse(const weyl_problem *p) {
    return p->symmetry.graph && p->symmetry.kurtosis - 3 > 2 * cbrt(p->model.rows);
}

static bool is_link(double value) {
    return value * (value - 1) == 0;
}

/// Among integers only 0 and 1 equal their squares, and other numbers do not match by chance.
static bool is_binary(const weyl_problem *p) {
    for (int64_t i = 0; i < p->a.rows; i++)
        if (p->scan.rows.sums[i] != p->scan.rows.squares[i])
            return false;
    if (p->a.sparse.offsets)
        return weyl_all_stored(&p->a.sparse, is_link);
    for (int64_t i = 0; !p->a.stream && i < p->a.rows; i++)
        for (int64_t j = i; j < p->a.cols; j++)
            if (!is_link(weyl_get(&p->a.data, i, j)))
                return false;
    return true;
}

weyl_status weyl_recognise_symmetry(weyl_problem *p) {
    const weyl_matrix *y = &p->a.data;
    if (p->rows.live != p->cols.live)
        return WEYL_OK;
    if (y->data)
        p->symmetry.found = weyl_is_symmetric(p->job, *y, weyl_scale_of(&p->a), p->scan.total);
    else
        WEYL_TRY(weyl_acts_symmetric(p->job, p->a, &p->symmetry.found));
    if (!p->symmetry.found || p->options->center)
        return WEYL_OK;
    WEYL_TRY(weyl_prefer_whole(&p->a));
    WEYL_ALLOC(p->symmetry.diagonal, p->scratch, y->rows, 1, p->job->error);
    WEYL_TRY(weyl_read_diagonal(p->job, &p->a, p->symmetry.diagonal));
    double least = INFINITY;
    double most = -INFINITY;
    for (int64_t i = 0; i < y->rows; i++) {
        const double value = weyl_is_live(&p->rows, i) ? p->symmetry.diagonal[i] : NAN;
        least = fmin(least, value);
        most = fmax(most, value);
    }
    const bool constant = y->rows > 1 && most - least <= 8 * weyl_epsilon(y->type) * fabs(most);
    p->model.symmetric = true;
    p->model.diagonal = constant ? 0 : 2;
    p->symmetry.graph = p->scan.total > 0 && is_binary(p);
    p->symmetry.placeholder = y->data && constant && (most == 0 || p->symmetry.graph) &&
                              !weyl_takes_matrix_whole(p->options);
    if (p->symmetry.graph) {
        const double density = p->scan.total / (p->model.rows * p->model.cols);
        p->symmetry.kurtosis = 1 / (density * (1 - density)) - 3;
        p->model.excess_kurtosis = fmin(fmax(p->symmetry.kurtosis - 3, 0), p->model.rows);
    }
    return WEYL_OK;
}

/** Sets `diagonal` to the estimate's, and returns its distance from the matrix's. A wrong diagonal
 * makes components of its own, so those near that distance are left out. */
static double estimate_diagonal(const weyl_problem *p, const weyl_factors *f, double *diagonal) {
    const double scale = weyl_scale_of(&p->a);
    double distance = 0;
    for (int64_t k = 0; k < f->weights.rank && f->weights.observed[k] > 2 * distance; k++) {
        distance = 0;
        for (int64_t i = 0; i < p->a.rows; i++) {
            diagonal[i] += f->weights.s[k] * weyl_row(f->left, k)[i] * weyl_row(f->right, k)[i];
            const double fill = p->symmetry.graph ? fmin(fmax(diagonal[i], 0), 1) : diagonal[i];
            if (weyl_is_live(&p->rows, i))
                distance = fmax(distance, fabs(fill - weyl_get(&p->a.data, i, i) * scale));
        }
    }
    return distance;
}

weyl_status weyl_fill_diagonal(weyl_problem *p, const weyl_rank_estimate *level,
                               const weyl_factors *f, bool *again) {
    WEYL_SCRATCH(scratch);
    const int64_t n = p->a.rows;
    double *diagonal = NULL;
    *again = false;
    if (!p->symmetry.placeholder || is_out_of_fills(p) || is_too_sparse(p) ||
        (level->left == WEYL_LEFT_NOTHING && p->symmetry.fills == 0) ||
        level->left == WEYL_LEFT_TOO_LITTLE)
        return WEYL_OK;
    WEYL_ALLOC_ZEROS(diagonal, &scratch, n, 1, p->job->error);
    // A change of a hundredth of the noise's norm cannot move a value across the threshold by much.
    *again = estimate_diagonal(p, f, diagonal) >
             fmax(0.02 * level->measured * sqrt(p->model.rows), sqrt(p->model.rounding) / 16);
    if (!*again)
        return WEYL_OK;
    if (p->symmetry.fills++ == 0) {
        const weyl_matrix input = p->a.data;
        WEYL_TRY(weyl_alloc_matrix(p->scratch, input.type, n, n, &p->a.data, p->job->error));
        weyl_copy(p->job, p->a.data, input);
        WEYL_TRY(weyl_remark(p, "The diagonal is constant, so it was taken for a placeholder and "
                                "estimated from the other entries."));
    }
    for (int64_t i = 0; i < n; i++)
        if (weyl_is_live(&p->rows, i))
            weyl_set(&p->a.data, i, i,
                     p->symmetry.graph ? fmin(fmax(diagonal[i], 0), 1)
                                       : diagonal[i] / weyl_scale_of(&p->a));
    WEYL_TRY(weyl_read_diagonal(p->job, &p->a, p->symmetry.diagonal));
    return p->a.backend->scan(&p->a, p->job, p->scratch, &p->scan);
}

/// The mean of the eigenvalues that are left, over their root mean square.
static double lean_of_remainder(const weyl_problem *p, const weyl_factors *f) {
    double trace = 0;
    double squares = p->scan.total;
    for (int64_t i = 0; i < p->a.rows; i++)
        trace += weyl_is_live(&p->rows, i) ? p->symmetry.diagonal[i] * weyl_scale_of(&p->a) : 0;
    for (int64_t k = 0; k < f->weights.rank; k++) {
        const double value = f->weights.observed[k];
        trace -= value * weyl_dot(weyl_row(f->left, k), weyl_row(f->right, k), p->a.rows);
        squares -= value * value;
    }
    return squares > 0x1p20 * p->model.rounding
               ? trace / sqrt(squares * (p->model.rows - (double)f->weights.rank))
               : 0;
}

/// An outlier off the diagonal is two entries, and makes components that lie on two lines.
static weyl_status find_outlying_pair(weyl_problem *p, const weyl_factors *f, weyl_fit *fit) {
    for (int64_t k = 0; k < f->weights.rank; k++) {
        const double *v = weyl_row(f->right, k);
        const int64_t first = weyl_peak(v, p->a.cols);
        int64_t second = first == 0;
        for (int64_t j = 0; j < p->a.cols; j++)
            second = j != first && fabs(v[j]) > fabs(v[second]) ? j : second;
        if (v[first] * v[first] > WEYL_OUTLIER_SHARE ||
            v[first] * v[first] + v[second] * v[second] <= WEYL_OUTLIER_SHARE)
            continue;
        *fit = WEYL_FIT_POOR;
        return weyl_remark(
            p,
            "Component %" PRId64 " rests on the entry at %s, %s. If that is an outlier, correct it "
            "and its mirror image, and run again.",
            k + 1, weyl_name_line("row", weyl_min(first, second), p->options->row_names).text,
            weyl_name_line("column", weyl_max(first, second), p->options->col_names).text);
    }
    return WEYL_OK;
}

weyl_status weyl_judge_symmetric(weyl_problem *p, const weyl_rank_estimate *level,
                                 const weyl_factors *f, weyl_fit *fit) {
    const double n = p->model.rows;
    const double left = n - (double)level->rank;
    if (left > 0 && lean_of_remainder(p, f) > fmin(fmax(0.3, 6 / left), 0.75)) {
        *fit = WEYL_FIT_POOR;
        return weyl_remark(p, "The eigenvalues that are left lean to the positive side, as in a "
                              "covariance or correlation matrix, whose noise is not independent. "
                              "Denoise the table that it was computed from instead.");
    }
    if (is_out_of_fills(p)) {
        *fit = WEYL_FIT_POOR;
        return weyl_remark(p, "The other entries do not settle the diagonal, so its estimate may "
                              "be far off. Give its real values if you have them.");
    }
    if (is_too_sparse(p)) {
        *fit = WEYL_FIT_POOR;
        return weyl_remark(p,
                           "With %.3g links for each node this graph is too sparse, or too full, "
                           "for the semicircle law, so components may be noise.",
                           p->scan.total / n);
    }
    return n >= 8 ? find_outlying_pair(p, f, fit) : WEYL_OK;
}

weyl_status weyl_sign_components(weyl_problem *p, weyl_factors *f, weyl_denoise_result *result) {
    const weyl_weights *w = &f->weights;
    WEYL_TRY(weyl_to_eigenvectors(p->job, f->refactored ? w->s : w->observed, f->left, f->right,
                                  f->refactored ? &f->projection : NULL));
    if (!f->refactored)
        WEYL_TRY(weyl_project_by_weights(p, f));
    result->symmetric = true;
    WEYL_ALLOC(result->eigenvalues, p->keep, w->rank, 1, p->job->error);
    for (int64_t i = 0; i < w->rank; i++)
        result->eigenvalues[i] =
            copysign(w->s[i] / weyl_scale_of(&p->a),
                     weyl_dot(weyl_row(f->left, i), weyl_row(f->right, i), p->a.cols));
    return WEYL_OK;
}
