// A diagonal that is only a placeholder, as in a graph without loops or a table of distances.
#include "denoise/fit/impute.h"
#include "linalg/basis.h"

/** Sets `diagonal` to the estimate's, and returns its distance from the matrix's. A wrong diagonal
 * makes components of its own, so those within twice that distance are left out. */
static double estimate_diagonal(const weyl_problem *p, const weyl_candidate *c,
                                const weyl_weights *w, const double *given, double *diagonal) {
    double distance = 0;
    for (int64_t k = 0; k < w->rank && w->observed[k] > 2 * distance; k++) {
        distance = 0;
        for (int64_t i = 0; i < p->y.rows; i++) {
            diagonal[i] += w->s[k] * weyl_row(c->vectors[WEYL_ROWS], k)[i] *
                           weyl_row(c->vectors[WEYL_COLS], k)[i];
            const double fill = p->symmetry.graph ? fmin(fmax(diagonal[i], 0), 1) : diagonal[i];
            if (weyl_is_live(&p->rows, i))
                distance = fmax(distance, fabs(fill - given[i] * p->scale));
        }
    }
    return distance;
}

/** Distances have one positive eigenvalue, with a vector of one sign, and then negative ones
 * (Schoenberg 1937). Their zero diagonal is true, though no fit of low rank reaches it. */
static bool holds_distances(const weyl_problem *p, const weyl_candidate *c, const double *given) {
    enum { TESTED = 4 };
    const int64_t n = p->y.rows;
    const weyl_matrix *vectors = c->vectors;
    if (p->symmetry.graph || c->fit.estimate.rank < 2 || weyl_dot(given, given, n) > 0)
        return false;
    const double *first = weyl_row(vectors[WEYL_COLS], 0);
    const double sum = weyl_sum_of(first, n);
    for (int64_t i = 0; i < n; i++)
        if (weyl_is_live(&p->rows, i) && first[i] * sum <= 0)
            return false;
    for (int64_t k = 0; k < weyl_min(c->fit.estimate.rank, TESTED); k++)
        if ((weyl_dot(weyl_row(vectors[WEYL_ROWS], k), weyl_row(vectors[WEYL_COLS], k), n) > 0) !=
            (k == 0))
            return false;
    return true;
}

weyl_status weyl_impute_diagonal(const weyl_problem *p, weyl_candidate *c) {
    WEYL_SCRATCH(scratch);
    const weyl_rank_estimate *estimate = &c->fit.estimate;
    if (!p->symmetry.placeholder || estimate->residual == WEYL_RESIDUAL_NONE ||
        estimate->residual == WEYL_RESIDUAL_TOO_SMALL)
        return WEYL_OK;
    const int64_t n = p->y.rows;
    weyl_weights weights;
    weyl_mask mask = {.count = n};
    WEYL_ALLOC(mask.starts, &scratch, n + 1, 1, p->job->error);
    WEYL_ALLOC_ZEROS(mask.values, &scratch, n, 2, p->job->error);
    WEYL_TRY(weyl_read_diagonal(p->job, &c->input->a, mask.values));
    if (holds_distances(p, c, mask.values))
        return WEYL_OK;
    WEYL_TRY(weyl_weigh_components(p, c, &scratch, &weights));
    // By Weyl's inequality, a hundredth of the noise's norm moves no value by more than that.
    if (estimate_diagonal(p, c, &weights, mask.values, mask.values + n) <=
        fmax(0.02 * estimate->measured * sqrt(p->law.rows), sqrt(p->law.rounding) / 16))
        return WEYL_OK;
    for (int64_t i = 0; i <= n; i++)
        mask.starts[i] = i;
    mask.cols = mask.starts;
    bool masked = false;
    WEYL_TRY(weyl_extend_mask(p, &mask, &c->input, &masked));
    if (!masked) {
        c->skipped = "Estimating the constant diagonal from the other entries";
        return WEYL_OK;
    }
    WEYL_TRY(weyl_impute(p, c, WEYL_IMPUTE_FULLY));
    WEYL_TRY(weyl_fit_with_options(p, c));
    return weyl_remark(p, "The diagonal is constant, so it was taken for a placeholder and "
                          "estimated from the other entries.");
}
