#include "denoise/result/certify.h"

#include <math.h>

#include "denoise/options.h"

static weyl_assumption assumption_of(const weyl_problem *p) {
    return p->options->noise == WEYL_NOISE_SUBGAUSSIAN ? WEYL_ASSUME_SUBGAUSSIAN
           : !p->law.symmetric                         ? WEYL_ASSUME_GAUSSIAN
           : p->symmetry.graph                         ? WEYL_ASSUME_GRAPH
                                                       : WEYL_ASSUME_WIGNER;
}

static const char *obstacle(const weyl_problem *p, weyl_rule rule, weyl_fit verdict) {
    const weyl_assumption noise = assumption_of(p);
    if (weyl_law_size(&p->law) == 0)
        return "No row or column carries noise, so there is nothing to bound.";
    if (verdict != WEYL_FIT_GOOD)
        return "The noise model does not fit, so its theorems do not apply.";
    if (p->missing > 0)
        return "No theorem here covers a matrix with missing values.";
    if (p->rows.repeat_count + p->cols.repeat_count > 0)
        return "No theorem here covers lines that others determine. Leave them out to "
               "get bounds.";
    if (weyl_has_dependent_lines(p))
        return "Noise in lines that depend on each other is not independent. If the column means "
               "were subtracted, use center to get bounds.";
    if (weyl_is_empirical(rule))
        return "The rule allows any correlation in the noise, and no theorem here does.";
    if (noise == WEYL_ASSUME_GAUSSIAN && p->symmetry.found)
        return "No theorem here covers a symmetric matrix less its column means. Leave out center "
               "to get bounds.";
    if (noise == WEYL_ASSUME_WIGNER && p->law.diagonal == 0)
        return "The diagonal is constant, so nothing limits how far it is from the signal's.";
    // Which nodes stand alone or share their links is chance, so the rest is no independent draw.
    if (noise == WEYL_ASSUME_GRAPH && p->rows.source)
        return "The bounds for a graph do not allow for nodes that were left out of the fit.";
    return NULL;
}

/// Which test of the residual speaks against Gaussian noise of the model's variances, or NULL.
static const char *failed_test(const weyl_problem *p, const weyl_findings *found) {
    const weyl_assumption noise = assumption_of(p);
    if (noise == WEYL_ASSUME_SUBGAUSSIAN || noise == WEYL_ASSUME_GRAPH)
        return NULL;
    return found->cleaned           ? "No theorem here covers outliers or heavy tails."
           : weyl_is_mostly_zero(p) ? "Most entries are zero, so the noise is not Gaussian."
           : found->farthest > 1 ? "An entry lies further from the fit than Gaussian noise would."
           : found->lone         ? "A component may rest on a few entries, as outliers make it."
           : found->heavy        ? "The noise has heavier tails than the theorems assume."
           : found->clipped
               ? "Entries pile up at an extreme value, as if clipped, so the noise is not Gaussian."
           : found->loud ? "Some rows or columns have more noise than the model allows."
                         : NULL;
}

weyl_status weyl_certify(const weyl_problem *p, const weyl_candidate *c, const weyl_findings *found,
                         const weyl_weights *weights, weyl_fit verdict,
                         weyl_pending_certificate *pending) {
    const char *withheld =
        c->floorless ? "The bounds need a signal of low rank above a flat floor of noise."
        : weyl_is_levelled(c) && c->noise != WEYL_NOISE_POISSON && verdict == WEYL_FIT_GOOD
            ? "The noise may have any law here, so no theorem limits it."
            : obstacle(p, c->rule, verdict);
    *pending = (weyl_pending_certificate){weyl_no_certificate(p->options->delta, withheld), NAN,
                                          weyl_is_whitened(c)};
    if (!pending->certificate.withheld &&
        (found->cleaned || c->fit.estimate.residual != WEYL_RESIDUAL_NONE))
        pending->certificate.withheld = failed_test(p, found);
    if (pending->certificate.withheld)
        return WEYL_OK;
    const weyl_evidence evidence = {
        .noise = assumption_of(p),
        .whitened = pending->whitened,
        .estimated = pending->whitened && !weyl_has_covariance(p->options),
        .centred = p->options->center,
        .rows = c->law.rows,
        .cols = c->law.cols,
        .sigma = c->settings.sigma,
        .delta = p->options->delta,
        .max_rank = p->options->max_rank,
        .type = p->y.data_type,
        .rounding =
            fmax(sqrt(c->law.rounding), 32 * weyl_epsilon(p->y.data_type) * sqrt(c->scan.total)) +
            c->fit.found.rounding,
        .found = &c->fit.found,
        .kept = weights->rank,
        .weights = weights->s};
    return weyl_certificate_from(&evidence, p->keep, &pending->certificate, &pending->distance,
                                 p->job->error);
}

/// Multiplies `*growth` by the most that copying lines can lengthen a vector.
static weyl_status allow_for_copies(const weyl_problem *p, const weyl_line_set *lines,
                                    int64_t count, double *growth) {
    if (!lines->source)
        return WEYL_OK;
    int64_t *uses = NULL;
    int64_t most = 1;
    WEYL_ALLOC_ZEROS(uses, p->scratch, count, 1, p->job->error);
    for (int64_t i = 0; i < count; i++)
        if (lines->source[i] >= 0)
            most = weyl_max(most, ++uses[lines->source[i]]);
    *growth *= sqrt((double)most);
    return WEYL_OK;
}

/// With lines put back, the components are no longer the input's, but the error is still bounded.
static weyl_status follow_restored_lines(const weyl_problem *p, const weyl_weights *w,
                                         weyl_pending_certificate *pending) {
    weyl_certificate *c = &pending->certificate;
    double growth = 1;
    WEYL_TRY(allow_for_copies(p, &p->rows, p->y.rows, &growth));
    WEYL_TRY(allow_for_copies(p, &p->cols, p->y.cols, &growth));
    weyl_scale_certificate(c, growth);
    // Constant lines can be far larger than anything that the fit's allowance for rounding saw.
    const double rounding = w->rank > 0 ? 32 * weyl_epsilon(p->y.data_type) * w->s[0] : 0;
    c->error += rounding;
    if (p->options->center && p->rows.source) {
        pending->distance = NAN;
        c->withheld = "The means are those of the rows in the fit, so there is no bound on single "
                      "components of the whole matrix.";
    }
    return weyl_certify_by_distance(c, growth * pending->distance + rounding, w->s, w->rank,
                                    p->keep, p->job->error);
}

weyl_status weyl_publish_certificate(const weyl_problem *p, const weyl_factors *f,
                                     weyl_pending_certificate pending,
                                     weyl_denoise_result *result) {
    // Putting lines back can spoil a good fit.
    if (result->fit != WEYL_FIT_GOOD && !result->floorless)
        pending.certificate =
            weyl_no_certificate(p->options->delta, obstacle(p, p->options->rule, result->fit));
    if (f->reorthogonalized && (p->rows.source || p->cols.source) && pending.certificate.proved &&
        !pending.whitened)
        WEYL_TRY(follow_restored_lines(p, &f->weights, &pending));
    weyl_scale_certificate(&pending.certificate, 1 / p->scale);
    WEYL_ALLOC(result->bounds, p->keep, 1, 1, p->job->error);
    *result->bounds = pending.certificate;
    return WEYL_OK;
}
