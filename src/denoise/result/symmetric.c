#include "denoise/result/symmetric.h"

#include "linalg/basis.h"
#include "operator/profile.h"
#include "operator/symmetry.h"

/// The mean of the eigenvalues that are left, over their root mean square.
static double lean_of_remainder(const weyl_problem *p, const weyl_factors *f,
                                const double *diagonal, double squares) {
    double trace = 0;
    for (int64_t i = 0; i < p->y.rows; i++)
        trace += weyl_is_live(&p->rows, i) ? diagonal[i] * p->scale : 0;
    for (int64_t k = 0; k < f->weights.rank; k++) {
        const double value = f->weights.observed[k];
        trace -= value * weyl_dot(weyl_row(f->left, k), weyl_row(f->right, k), p->y.rows);
        squares -= value * value;
    }
    return squares > 0x1p20 * p->law.rounding
               ? trace / sqrt(squares * (p->law.rows - (double)f->weights.rank))
               : 0;
}

/// An outlier off the diagonal is two entries, and makes components that lie on two lines.
static weyl_status find_outlying_pair(const weyl_problem *p, const weyl_factors *f, weyl_fit *fit) {
    for (int64_t k = 0; k < f->weights.rank; k++) {
        const double *v = weyl_row(f->right, k);
        const int64_t first = weyl_peak(v, p->y.cols);
        int64_t second = first == 0;
        for (int64_t j = 0; j < p->y.cols; j++)
            second = j != first && fabs(v[j]) > fabs(v[second]) ? j : second;
        if (v[first] * v[first] > WEYL_OUTLIER_SHARE ||
            v[first] * v[first] + v[second] * v[second] <= WEYL_OUTLIER_SHARE)
            continue;
        *fit = WEYL_FIT_POOR;
        return weyl_remark(p,
                           "Component %" PRId64
                           " rests on the entry at %s, %s. If that is an outlier, correct it "
                           "and its mirror image, and run again.",
                           k + 1, weyl_name_of(p, WEYL_ROWS, weyl_min(first, second)).text,
                           weyl_name_of(p, WEYL_COLS, weyl_max(first, second)).text);
    }
    return WEYL_OK;
}

weyl_status weyl_test_symmetric_residual(const weyl_problem *p, const weyl_candidate *c,
                                         const weyl_factors *f, weyl_fit *fit) {
    WEYL_SCRATCH(scratch);
    double *diagonal = NULL;
    WEYL_ALLOC(diagonal, &scratch, p->y.rows, 1, p->job->error);
    WEYL_TRY(weyl_read_diagonal(p->job, &c->input->a, diagonal));
    const double n = p->law.rows;
    const double left = n - (double)c->fit.estimate.rank;
    // Noise leans by sqrt(2) / left; a Wishart matrix by 0.7 or more.
    if (left > 0 &&
        lean_of_remainder(p, f, diagonal, c->scan.total) > fmin(fmax(0.3, 6 / left), 0.75)) {
        *fit = WEYL_FIT_POOR;
        return weyl_remark(p,
                           "The eigenvalues that are left lean to the positive side, as in a "
                           "covariance or correlation matrix, whose noise is not independent. "
                           "Denoise the table that it was computed from instead, or clean it with "
                           "weyl covariance --samples.");
    }
    if (c->input->unsettled) {
        *fit = WEYL_FIT_POOR;
        return weyl_remark(p, "The other entries do not settle the diagonal, so its estimate may "
                              "be far off. Give its real values if you have them.");
    }
    return n >= WEYL_FEWEST_LINES ? find_outlying_pair(p, f, fit) : WEYL_OK;
}

weyl_status weyl_sign_components(const weyl_problem *p, weyl_factors *f,
                                 weyl_denoise_result *result) {
    const weyl_weights *w = &f->weights;
    WEYL_TRY(weyl_to_eigenvectors(p->job, f->reorthogonalized ? w->s : w->observed, f->left,
                                  f->right, f->reorthogonalized ? &f->projection : NULL));
    if (!f->reorthogonalized)
        WEYL_TRY(weyl_project_by_weights(p, f));
    result->symmetric = true;
    WEYL_ALLOC(result->eigenvalues, p->keep, w->rank, 1, p->job->error);
    for (int64_t i = 0; i < w->rank; i++)
        result->eigenvalues[i] = copysign(
            w->s[i] / p->scale, weyl_dot(weyl_row(f->left, i), weyl_row(f->right, i), p->y.cols));
    return WEYL_OK;
}
