#include "denoise/result/verdict.h"

#include <math.h>

#include "denoise/fit/vectors.h"
#include "denoise/noise/levelled.h"
#include "denoise/noise/select.h"
#include "denoise/result/symmetric.h"
#include "denoise/result/tails.h"

static weyl_status find_outlier(const weyl_problem *p, const weyl_candidate *c,
                                const weyl_factors *f, weyl_fit *fit) {
    const bool transposed = p->y.rows < p->y.cols; // The short side is quicker to rule out.
    for (int64_t k = 0; k < f->weights.rank; k++) {
        int64_t lines[2] = {weyl_dominant_line(c, !transposed, k, WEYL_OUTLIER_SHARE), -1};
        if (lines[0] >= 0)
            lines[1] = weyl_dominant_line(c, transposed, k, WEYL_OUTLIER_SHARE);
        if (lines[1] < 0)
            continue;
        *fit = WEYL_FIT_POOR;
        return weyl_remark(p,
                           "Component %" PRId64 " is one entry, at %s, %s. If that is an outlier, "
                           "correct it or mark it as missing, and run again.",
                           k + 1, weyl_name_of(p, WEYL_ROWS, lines[!transposed]).text,
                           weyl_name_of(p, WEYL_COLS, lines[transposed]).text);
    }
    return WEYL_OK;
}

static const char *remedy(const weyl_problem *p) {
    if (p->options->rank >= 0)
        return "Leave the rank out to see how many components stand above the noise.";
    if (p->options->noise == WEYL_NOISE_WHITE || p->options->sigma >= 0)
        return "The noise model auto, without sigma, also tries unequal and correlated noise.";
    return "If you know the noise's level or covariance, or the rank, give that.";
}

static weyl_status test_remainder(const weyl_problem *p, const weyl_candidate *c, weyl_fit *fit) {
    static const char *const kinds[] = {"row", "column"};
    const weyl_diagnostics *d = &c->diagnostics;
    const bool floorless =
        c->floorless || (weyl_noise_is_auto(p) && c->fit.estimate.misfit > WEYL_NO_FLOOR);
    if (!floorless && c->fit.estimate.residual == WEYL_RESIDUAL_WHITE && !weyl_shows_structure(d))
        return WEYL_OK;
    *fit = WEYL_FIT_POOR;
    if (!weyl_costs_of(&c->input->a).may_materialize && weyl_noise_is_auto(p) &&
        !weyl_is_mostly_zero(p))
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
        c->floorless
            ? "The singular values fall off with no flat floor of noise, so each was shrunk by "
              "no more than the smallest of them allow."
        : c->fit.estimate.residual == WEYL_RESIDUAL_WHITE && !floorless
            ? "Some components may be noise."
            : "What the components leave does not have the spectrum of the model's noise.",
        remedy(p));
}

weyl_status weyl_give_verdict(const weyl_problem *p, const weyl_candidate *c,
                              const weyl_findings *found, const weyl_factors *f, weyl_fit *fit) {
    const weyl_rank_estimate *estimate = &c->fit.estimate;
    *fit = WEYL_FIT_POOR;
    if (estimate->residual == WEYL_RESIDUAL_TOO_SMALL)
        return weyl_remark(
            p,
            "The table is too small to tell its noise from its signal, so %s. To denoise it, give "
            "sigma or the rank.",
            c->input->share > 0
                ? "the observed values are returned unchanged, and the gaps filled by regression"
            : p->missing > 0 ? "the observed values are returned unchanged"
                             : "it is returned unchanged");
    if (c->skipped)
        return weyl_remark(p, "%s was left out, as the matrix is too large to copy.", c->skipped);
    if (c->input->unlinked) // It has its note.
        return WEYL_OK;
    if (c->input->unsettled && p->missing > 0)
        return weyl_remark(p,
                           "The filled values did not settle. Too few entries may be observed for "
                           "this rank; give a lower one, or leave out the emptiest lines.");
    if (weyl_is_levelled(c))
        return weyl_levelled_verdict(p, c, fit);
    // A sub-Gaussian level only limits the variance from above, and allows any spectrum.
    const bool loose = c->noise == WEYL_NOISE_SUBGAUSSIAN;
    if (weyl_sigma_misfits(&c->law, &c->settings, estimate) &&
        (!loose || estimate->measured > estimate->sigma))
        return weyl_remark(p,
                           "Sigma was given as %.4g, but what the components leave has a level of "
                           "%.4g. Leave sigma out to have it estimated.",
                           p->options->sigma, estimate->measured / weyl_sigma_scale(p, c));
    if (weyl_is_empirical(c->rule) && estimate->residual == WEYL_RESIDUAL_NOT_WHITE)
        return weyl_remark(p,
                           "The components nearly fill the bound on the rank that the rule uses, "
                           "so there may be more. Raise max_rank, or use another rule.");
    *fit = WEYL_FIT_GOOD;
    if (loose || estimate->residual == WEYL_RESIDUAL_NONE)
        return WEYL_OK;
    if (p->law.symmetric)
        WEYL_TRY(weyl_test_symmetric_residual(p, c, f, fit));
    if (*fit == WEYL_FIT_GOOD && !weyl_is_empirical(c->rule))
        WEYL_TRY(test_remainder(p, c, fit));
    WEYL_TRY(find_outlier(p, c, f, fit));
    return *fit == WEYL_FIT_GOOD ? weyl_test_tails(p, c, found, fit) : WEYL_OK;
}
