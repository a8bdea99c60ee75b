#include "denoise/result/tails.h"

#include <string.h>

#include "denoise/fit/local_edge.h"
#include "denoise/fit/vectors.h"

/// The number of leading components above their local edges.
static weyl_status count_spread_components(weyl_job *job, const weyl_candidate *c, int64_t *rank) {
    WEYL_SCRATCH(scratch);
    weyl_matrix vectors[2] = {c->vectors[WEYL_ROWS], c->vectors[WEYL_COLS]};
    double *sums[2];
    if (weyl_has_lazy_left(c))
        WEYL_TRY(
            weyl_fit_vectors(job, &c->fit, c->fit.estimate.rank, &scratch, vectors, vectors + 1));
    WEYL_ALLOC(sums[WEYL_ROWS], &scratch, c->a.rows + c->a.cols, 1, job->error);
    sums[WEYL_COLS] = sums[WEYL_ROWS] + c->a.rows;
    memcpy(sums[WEYL_ROWS], c->scan.rows.squares, (size_t)c->a.rows * sizeof(double));
    memcpy(sums[WEYL_COLS], c->scan.cols.squares, (size_t)c->a.cols * sizeof(double));
    for (*rank = 0; *rank < c->fit.estimate.rank; ++*rank) {
        const double square = c->fit.found.spectrum.squares[*rank];
        const weyl_matrix pair[2] = {weyl_rows_of(vectors[0], *rank, 1),
                                     weyl_rows_of(vectors[1], *rank, 1)};
        const double edge = weyl_local_edge(pair, sums);
        weyl_take_from_lines(pair, square, sums);
        // A strong component fails only by its own squares, if it is narrow. So only those
        // within twice the edge of what remains are cut.
        if (sqrt(square) <= edge && sqrt(square) <= 2 * weyl_local_edge(pair, sums))
            break;
    }
    return WEYL_OK;
}

// Counts, graphs and imputed gaps have long tails by their nature, which their laws allow for.
weyl_status weyl_test_tails(const weyl_problem *p, const weyl_candidate *c,
                            const weyl_findings *found, weyl_fit *fit) {
    if (!(weyl_is_mostly_zero(p) || weyl_has_findings(found)) || c->settings.rank >= 0 ||
        (p->symmetry.graph && !weyl_is_mostly_zero(p)) || c->noise == WEYL_NOISE_POISSON ||
        weyl_is_levelled(c))
        return WEYL_OK;
    if (found->clipped) {
        *fit = WEYL_FIT_POOR;
        return weyl_remark(
            p, "Entries pile up at the largest or smallest value. If they were clipped, that "
               "can make components; mark them as missing.");
    }
    int64_t rank = 0;
    WEYL_TRY(count_spread_components(p->job, c, &rank));
    if (rank == c->fit.estimate.rank)
        return WEYL_OK;
    *fit = WEYL_FIT_POOR;
    if (found->heavy)
        WEYL_TRY(weyl_remark(
            p, "The noise has heavy tails: a kurtosis of %.3g where Gaussian noise has 3.",
            found->kurtosis));
    return weyl_remark(
        p, "Component %" PRId64 " is no stronger than the noise of the few lines that it lies on.",
        rank + 1);
}
