#include "denoise/result/tails.h"

#include "denoise/fit/vectors.h"
#include "linalg/basis.h"
#include "linalg/product.h"

/// The rank once entries far from the estimate, which is (A projection') right, are pulled towards
/// it.
static weyl_status clipped_rank(weyl_job *job, const weyl_candidate *c, const weyl_factors *f,
                                int64_t *rank) {
    WEYL_SCRATCH(scratch);
    const double limit = WEYL_CLIP_SIGMAS * c->fit.estimate.sigma;
    weyl_matrix clipped;
    weyl_matrix scores;
    weyl_mask far;
    WEYL_TRY(
        weyl_alloc_lines(&scratch, WEYL_FLOAT64, f->right.rows, c->a.rows, &scores, job->error));
    WEYL_TRY(weyl_multiply(job, &c->a, &f->projection, &scores, NULL));
    WEYL_TRY(weyl_find_entries_beyond(job, &c->a, scores, f->right, limit, &scratch, &far));
    if (far.count == 0)
        return WEYL_OK;
    WEYL_TRY(weyl_alloc_matrix(&scratch, c->a.type, c->a.rows, c->a.cols, &clipped, job->error));
    WEYL_TRY(weyl_read(job, &c->a, 0, 0, clipped));
    for (int64_t i = 0; i < clipped.rows; i++)
        for (int64_t at = far.starts[i]; at < far.starts[i + 1]; at++)
            weyl_set(&clipped, i, far.cols[at],
                     weyl_get(&clipped, i, far.cols[at]) - far.values[at] +
                         copysign(limit, far.values[at]));
    const weyl_operator a = weyl_dense(clipped);
    weyl_scan scan;
    weyl_white_fit fit;
    WEYL_TRY(weyl_scan_lines(job, &a, &scratch, &scan));
    WEYL_TRY(
        weyl_fit_white(job, &a, &scan, &c->law, &c->settings, WEYL_SOLVER_AUTO, &scratch, &fit));
    *rank = fit.estimate.rank;
    return WEYL_OK;
}

/** The number of leading components above their local edge, sqrt(sum u_i^2 r_i) + sqrt(sum v_j^2
 * c_j), where r and c are the lines' sums of squares without the earlier ones. For white noise that
 * is the usual edge, and no matrix whose non-zeros form a forest exceeds it. */
static weyl_status rank_above_local_edges(weyl_job *job, const weyl_candidate *c, int64_t *rank) {
    WEYL_SCRATCH(scratch);

    weyl_matrix vectors[2] = {c->vectors[WEYL_ROWS], c->vectors[WEYL_COLS]};
    const double *sums[2] = {c->scan.rows.squares, c->scan.cols.squares};
    double *taken = NULL;
    if (weyl_has_lazy_left(c))
        WEYL_TRY(weyl_fit_vectors(job, &c->fit, *rank, &scratch, vectors, vectors + 1));
    WEYL_ALLOC_ZEROS(taken, &scratch, c->a.rows + c->a.cols, 1, job->error);
    for (*rank = 0; *rank < c->fit.estimate.rank; ++*rank) {
        const double square = c->fit.found.spectrum.squares[*rank];
        double edge = 0;
        for (int side = 0; side < 2; side++) {
            const double *x = weyl_row(vectors[side], *rank);
            double *own = taken + side * c->a.rows;
            double sum = 0;
            for (int64_t i = 0; i < vectors[side].cols; i++) {
                sum += x[i] * x[i] * fmax(sums[side][i] - own[i] - square * x[i] * x[i], 0);
                own[i] += square * x[i] * x[i];
            }
            edge += sqrt(sum);
        }
        if (square <= edge * edge)
            break;
    }
    return WEYL_OK;
}

// Counts, graphs and imputed gaps have long tails by their nature, which their laws allow for.
weyl_status weyl_test_tails(const weyl_problem *p, const weyl_candidate *c, const weyl_factors *f,
                            weyl_fit *fit) {
    const double kurtosis = c->diagnostics.kurtosis;
    const bool sparse = weyl_is_mostly_zero(p); // Clipping would change every one of its entries.
    int64_t rank = c->fit.estimate.rank;
    if (!(sparse || kurtosis > WEYL_HEAVY_KURTOSIS) || c->settings.rank >= 0 || p->symmetry.graph ||
        c->noise == WEYL_NOISE_POISSON || c->input->diluted)
        return WEYL_OK;
    const weyl_costs costs = weyl_costs_of(&c->a);
    if (!sparse && !costs.may_materialize && !costs.cheap_reads) {
        *fit = WEYL_FIT_POOR;
        return weyl_remark(
            p,
            "The noise has heavy tails (kurtosis %.3g; Gaussian noise has 3), and the "
            "matrix is too large to copy and test whether they made components.",
            kurtosis);
    }
    WEYL_TRY(sparse ? rank_above_local_edges(p->job, c, &rank) : clipped_rank(p->job, c, f, &rank));
    if (rank == c->fit.estimate.rank)
        return WEYL_OK;
    *fit = WEYL_FIT_POOR;
    if (sparse)
        return weyl_remark(p,
                           "Component %" PRId64
                           " is no stronger than the noise of the few lines that it lies on.",
                           rank + 1);
    return weyl_remark(p,
                       "The noise has heavy tails (kurtosis %.3g; Gaussian noise has 3), and with "
                       "extreme entries clipped there are %" PRId64 " components, not %" PRId64
                       ". Look for outliers, or transform the data first.",
                       kurtosis, rank, c->fit.estimate.rank);
}
