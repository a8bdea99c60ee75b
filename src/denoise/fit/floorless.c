#include "denoise/fit/floorless.h"

#include "denoise/fit/dependent.h"
#include "denoise/options.h"

// Where the low end's level is under this share of the fit's, it holds signal too. Empirical.
static const double TAIL_SIGMA_RATIO = 0.65;

/// Gaps blur the lines' variances, which at a low rank widens the spectrum by long side over short.
static bool has_no_floor(const weyl_candidate *c) {
    const double width = (double)weyl_law_size(&c->law) / fmax(c->law.rows, c->law.cols);
    return c->fit.estimate.misfit * (c->input->diluted && weyl_has_low_rank(c) ? width : 1) >
           WEYL_NO_FLOOR;
}

weyl_status weyl_refit_without_floor(const weyl_problem *p, weyl_candidate *c) {
    weyl_rank_estimate *estimate = &c->fit.estimate;
    const weyl_spectrum *spectrum = &c->fit.found.spectrum;
    const double misfit = estimate->misfit;
    if (!has_no_floor(c))
        return WEYL_OK;
    if (c->input->diluted) { // The observed entries keep all that may be signal, at any rank.
        weyl_reset_candidate(p, WEYL_NOISE_WHITE, c);
        WEYL_TRY(weyl_whiten_candidate(p, c));
        c->settings.whole = true;
        WEYL_TRY(weyl_fit_candidate(p, c));
        estimate->misfit = misfit;
    }
    // Zeros from dependent lines are no sign of a low level, and the fit is repeated without them.
    if (!spectrum->whole || weyl_unmet_dependence(p, c) > 0)
        return WEYL_OK;
    c->at_tail_sigma = true;
    const int64_t j = weyl_largest_rank(&c->law, INT64_MAX);
    const double sigma = sqrt(spectrum->tails[j] / weyl_residual_freedom(&c->law, j));
    if (sigma >= estimate->sigma)
        return WEYL_OK;
    const weyl_diagnostics diagnostics = c->diagnostics;
    weyl_apply_options(p->options, c->rule, 1, &c->law, &c->settings);
    c->settings.method = &weyl_given_sigma_rank;
    c->settings.sigma = sigma * pow(fmin(sigma / estimate->sigma / TAIL_SIGMA_RATIO, 1), 2);
    c->settings.whole = true;
    WEYL_TRY(weyl_fit_candidate(p, c));
    c->settings.sigma = WEYL_UNKNOWN;
    if (estimate->residual == WEYL_RESIDUAL_NONE) { // An exact rank, higher than the search goes.
        estimate->sigma = 0;
        return WEYL_OK;
    }
    estimate->misfit = misfit;
    c->diagnostics = diagnostics;
    return WEYL_OK;
}
