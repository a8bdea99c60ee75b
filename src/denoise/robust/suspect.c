#include "denoise/robust/suspect.h"

#include "denoise/fit/floorless.h"
#include "denoise/options.h"

// Counts have longer tails than Gaussian noise, so they get this multiple of the far limit.
static const double COUNTS_REACH = 2;

// Without a floor, most residuals have somewhat long tails, so it takes this kurtosis. Empirical.
static const double GROSS_KURTOSIS = 6;
// Measured: photographs and EEG give up to 0.2, and 0.55 or more with outliers added.
static const double LEAST_ISOLATED = 1.0 / 3;
enum { FLOORLESS_RANK = 16 }; // At most, for that residual. Chosen to keep the test cheap.

bool weyl_model_fits(const weyl_candidate *c) {
    return c->fit.estimate.residual == WEYL_RESIDUAL_NONE ||
           (!c->floorless && weyl_residual_is_white(c, WEYL_NO_FLOOR));
}

bool weyl_fits_counts(const weyl_candidate *c) {
    return weyl_is_count_noise(c->noise) && weyl_model_fits(c);
}

double weyl_outlier_reach(const weyl_candidate *c) {
    return weyl_fits_counts(c) ? COUNTS_REACH : 1;
}

weyl_status weyl_inspect_fit(const weyl_problem *p, const weyl_candidate *c, weyl_findings *f) {
    return c->floorless
               ? weyl_inspect_at_rank(p, c, weyl_min(weyl_law_size(&c->law) / 4, FLOORLESS_RANK), f)
               : weyl_inspect_residual(p, c, f);
}

bool weyl_is_suspect(const weyl_candidate *c, const weyl_findings *f) {
    if (c->floorless && c->law.symmetric) // As with distances, near pairs stand out from any fit.
        return false;
    if (c->floorless)
        return (f->kurtosis > GROSS_KURTOSIS && f->isolated > LEAST_ISOLATED) ||
               fmin(f->leverages[0], f->leverages[1]) > WEYL_SPENT_LEVERAGE;
    if (weyl_cuts_into_signal(c)) // An outlier that matters is one of the components.
        return f->lone || fmin(f->leverages[0], f->leverages[1]) > WEYL_SPENT_LEVERAGE;
    if (f->lone || fmax(f->leverages[0], f->leverages[1]) > WEYL_SPENT_LEVERAGE)
        return true;
    if (weyl_fits_counts(c))
        return f->farthest > COUNTS_REACH;
    // Among gaps an outlier can spread into the filled values, and leave only a misfit.
    return f->heavy || f->farthest > 1 || (c->input->diluted && !weyl_model_fits(c));
}
