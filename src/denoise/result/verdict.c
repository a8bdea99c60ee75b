#include "denoise/result/verdict.h"

#include <math.h>

#include "denoise/fit/vectors.h"
#include "denoise/noise/select.h"
#include "denoise/prepare/symmetric.h"
#include "linalg/basis.h"
#include "linalg/product.h"
#include "operator/stream/stream.h"

static weyl_status find_outlier(weyl_problem *p, const weyl_candidate *t, const weyl_factors *f,
                                weyl_fit *fit) {
    const bool turned = p->a.rows < p->a.cols; // The short side is quicker to rule out.
    for (int64_t k = 0; k < f->weights.rank; k++) {
        int64_t lines[2] = {weyl_dominant_line(t, !turned, k, WEYL_OUTLIER_SHARE), -1};
        if (lines[0] >= 0)
            lines[1] = weyl_dominant_line(t, turned, k, WEYL_OUTLIER_SHARE);
        if (lines[1] < 0)
            continue;
        *fit = WEYL_FIT_POOR;
        return weyl_remark(p,
                           "Component %" PRId64 " is one entry, at %s, %s. If that is an outlier, "
                           "correct it or mark it as missing, and run again.",
                           k + 1, weyl_name_line("row", lines[!turned], p->options->row_names).text,
                           weyl_name_line("column", lines[turned], p->options->col_names).text);
    }
    return WEYL_OK;
}

/// The number of components once entries far from the estimate are pulled towards it.
static weyl_status clipped_rank(weyl_job *job, const weyl_candidate *t, const weyl_factors *f,
                                int64_t *rank) {
    WEYL_SCRATCH(scratch);
    const double reach = WEYL_CLIP_SIGMAS * t->fit.level.sigma;
    weyl_matrix clipped;
    weyl_matrix weighted;
    double *entries = NULL;
    WEYL_TRY(weyl_alloc_matrix(&scratch, t->a.type, t->a.rows, t->a.cols, &clipped, job->error));
    WEYL_TRY(
        weyl_alloc_matrix(&scratch, WEYL_FLOAT64, f->right.rows, t->a.cols, &weighted, job->error));
    WEYL_ALLOC(entries, &scratch, t->a.cols, 1, job->error);
    weyl_copy(job, weighted, f->right);
    for (int64_t i = 0; i < weighted.rows; i++)
        weyl_scale(weyl_row(weighted, i), weighted.cols, f->weights.s[i]);
    WEYL_TRY(weyl_product(job, WEYL_FLOAT64, clipped, weyl_transposed(f->left), weighted, NULL));
    const weyl_matrix line = weyl_doubles(entries, 1, t->a.cols);
    bool changed = false;
    for (int64_t i = 0; i < clipped.rows; i++) {
        t->a.backend->read(&t->a, job, i, 0, &line);
        for (int64_t j = 0; j < clipped.cols; j++) {
            const double fitted = weyl_get(&clipped, i, j);
            const bool far = fabs(entries[j] - fitted) > reach;
            weyl_set(&clipped, i, j,
                     far ? fitted + copysign(reach, entries[j] - fitted) : entries[j]);
            changed |= far;
        }
    }
    if (!changed)
        return WEYL_OK;
    const weyl_operator a = weyl_dense(clipped);
    weyl_scan scan;
    weyl_white_fit fit;
    WEYL_TRY(a.backend->scan(&a, job, &scratch, &scan));
    WEYL_TRY(weyl_fit_white(job, &a, &scan, &t->model, WEYL_SOLVER_AUTO, &scratch, &fit));
    *rank = fit.level.rank;
    return WEYL_OK;
}

// Counts, graphs, sparse matrices and filled gaps have long tails by their nature.
static weyl_status find_heavy_tails(weyl_problem *p, const weyl_candidate *t, const weyl_factors *f,
                                    weyl_fit *fit) {
    int64_t rank = t->fit.level.rank;
    if (!(t->doubts.kurtosis > WEYL_HEAVY_KURTOSIS) || t->model.rank >= 0 || p->symmetry.graph ||
        t->noise == WEYL_NOISE_POISSON || p->a.sparse.offsets || p->gaps.many)
        return WEYL_OK;
    WEYL_TRY(weyl_prefer_whole(&p->a));
    if (p->a.stream) {
        *fit = WEYL_FIT_POOR;
        return weyl_remark(
            p,
            "The noise has heavy tails (kurtosis %.3g; Gaussian noise has 3), and the "
            "matrix is too large to copy and test whether they made components.",
            t->doubts.kurtosis);
    }
    WEYL_TRY(clipped_rank(p->job, t, f, &rank));
    if (rank == t->fit.level.rank)
        return WEYL_OK;
    *fit = WEYL_FIT_POOR;
    return weyl_remark(p,
                       "The noise has heavy tails (kurtosis %.3g; Gaussian noise has 3), and with "
                       "extreme entries clipped there are %" PRId64 " components, not %" PRId64
                       ". Look for outliers, or transform the data first.",
                       t->doubts.kurtosis, rank, t->fit.level.rank);
}

static const char *remedy(const weyl_problem *p) {
    if (p->options->rank >= 0)
        return "Leave the rank out to see how many components stand above the noise.";
    if (p->options->noise == WEYL_NOISE_WHITE || p->options->sigma >= 0)
        return "The noise model auto, without sigma, also tries unequal and correlated noise.";
    return "If you know the noise, give sigma, row_cov or col_cov; if you know the rank, give "
           "that.";
}

static weyl_status judge_remainder(weyl_problem *p, const weyl_candidate *t, weyl_fit *fit) {
    static const char *const kinds[] = {"row", "column"};
    const weyl_doubts *d = &t->doubts;
    const bool floorless =
        t->cautious || (weyl_noise_is_open(p) && t->fit.level.misfit > WEYL_NO_FLOOR);
    if (!floorless && t->fit.level.left == WEYL_LEFT_WHITE && !weyl_has_doubts(d))
        return WEYL_OK;
    *fit = WEYL_FIT_POOR;
    if (p->a.stream && !weyl_may_hold(p->a.stream) && weyl_noise_is_open(p))
        WEYL_TRY(
            weyl_remark(p, "No serial noise model was tried, as the matrix is too large to copy."));
    for (int side = 0; side < 2; side++) {
        if (d->unequal[side])
            WEYL_TRY(weyl_remark(p,
                                 "What was removed differs in level from %s to %s, typically by a "
                                 "factor of %.2f more than the model allows.",
                                 kinds[side], kinds[side], exp(sqrt(d->spread[side]) / 2)));
        if (d->serial[side])
            WEYL_TRY(weyl_remark(p, "What was removed is correlated from %s to %s (%.2f).",
                                 kinds[side], kinds[side], d->correlation[side]));
    }
    return weyl_remark(
        p, "%s %s",
        t->cautious
            ? "The singular values fall off with no flat floor of noise, so there is no clear "
              "rank, and weyl removed only what the smallest of them suggest."
        : t->fit.level.left == WEYL_LEFT_WHITE && !floorless
            ? "Some components may be noise."
            : "What the components leave does not have the spectrum of the model's noise.",
        remedy(p));
}

weyl_status weyl_give_verdict(weyl_problem *p, const weyl_candidate *t, const weyl_factors *f,
                              weyl_fit *fit) {
    const weyl_rank_estimate *level = &t->fit.level;
    *fit = WEYL_FIT_POOR;
    if (level->left == WEYL_LEFT_TOO_LITTLE)
        return weyl_remark(
            p,
            "The table is too small to tell its noise from its signal, so %s. To denoise it, give "
            "sigma or the rank.",
            p->gaps.share > 0
                ? "the observed values are returned unchanged, and the gaps filled by regression"
            : p->gaps.count > 0 ? "the observed values are returned unchanged"
                                : "it is returned unchanged");
    if (p->gaps.unsettled)
        return weyl_remark(p,
                           "The filled values did not settle. Too few entries may be observed for "
                           "this rank; give a lower one, or leave out the emptiest lines.");
    // A sub-Gaussian level only limits the variance from above, and allows any spectrum.
    const bool loose = t->noise == WEYL_NOISE_SUBGAUSSIAN;
    if (weyl_sigma_misfits(&t->model, level) && (!loose || level->measured > level->sigma))
        return weyl_remark(p,
                           "Sigma was given as %.4g, but what the components leave has a level of "
                           "%.4g. Leave sigma out to have it estimated.",
                           p->options->sigma, level->measured / p->sigma_scale);
    if (weyl_is_empirical(p->rule) && level->left == WEYL_LEFT_NOT_WHITE)
        return weyl_remark(p,
                           "The components nearly fill the bound on the rank that the rule uses, "
                           "so there may be more. Raise max_rank, or use another rule.");
    *fit = WEYL_FIT_GOOD;
    if (loose || level->left == WEYL_LEFT_NOTHING)
        return WEYL_OK;
    if (p->model.symmetric)
        WEYL_TRY(weyl_judge_symmetric(p, level, f, fit));
    if (*fit == WEYL_FIT_GOOD && !weyl_is_empirical(p->rule))
        WEYL_TRY(judge_remainder(p, t, fit));
    WEYL_TRY(find_outlier(p, t, f, fit));
    return *fit == WEYL_FIT_GOOD ? find_heavy_tails(p, t, f, fit) : WEYL_OK;
}
