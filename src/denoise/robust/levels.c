// The lines' levels, pulled towards their median by the share of their scatter that is chance.
#include "base/select.h"
#include "denoise/robust/cleaning.h"

static const double ON_ITS_OWN = 5; // Standard errors, beyond which a line keeps its own level.
static const double TRIMMED = 0.9; // Squares are held to this quantile, so that few lines set none.
static const double CHANCE_MARGIN =
    1.5; // Scatter up to this multiple of chance is ignored. Empirical.

weyl_status weyl_alloc_side(weyl_job *job, int64_t length, weyl_scratch *keep,
                            weyl_cleaned_side *s) {
    double **arrays[] = {&s->observed, &s->levels, &s->inverses,  &s->spans,
                         &s->earlier,  &s->scales, &s->leverages, &s->logs};
    s->length = length;
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        WEYL_ALLOC_ZEROS(*arrays[i], keep, weyl_padded(length, WEYL_FLOAT64), 1, job->error);
    return WEYL_OK;
}

double weyl_mean_level(const weyl_cleaned_side sides[2]) {
    double mean = 0;
    for (int side = 0; side < 2; side++)
        for (int64_t i = 0; i < sides[side].length; i++)
            mean += log(sides[side].levels[i]) / (double)sides[side].length;
    return exp(mean);
}

weyl_status weyl_pool_levels(weyl_job *job, double *logs, double variance, weyl_cleaned_side *s,
                             double *change) {
    WEYL_SCRATCH(scratch);
    double *seen = NULL;
    int64_t count = 0;
    WEYL_ALLOC(seen, &scratch, s->length, 1, job->error);
    for (int64_t i = 0; i < s->length; i++)
        if (s->observed[i] > 0)
            seen[count++] = logs[i];
    const double median = weyl_quantile(seen, count, 0.5);
    count = 0;
    for (int64_t i = 0; i < s->length; i++) {
        logs[i] = s->observed[i] > 0 ? logs[i] - median : 0;
        logs[i] = s->leverages[i] > WEYL_FOLLOWED ? fmax(logs[i], 0) : logs[i];
        if (s->observed[i] > 0)
            seen[count++] = logs[i] * logs[i] * s->observed[i] / variance;
    }
    const double most = weyl_quantile(seen, count, TRIMMED);
    double scatter = 0;
    for (int64_t i = 0; i < count; i++)
        scatter += fmin(seen[i], most) / (double)count;
    const double share = scatter > CHANCE_MARGIN ? 1 - CHANCE_MARGIN / scatter : 0;
    double moved = 0;
    for (int64_t i = 0; i < s->length; i++) {
        const bool own = logs[i] * logs[i] * s->observed[i] > ON_ITS_OWN * ON_ITS_OWN * variance;
        const double level = exp(own ? logs[i] : share * logs[i]);
        moved += s->levels[i] > 0 ? pow(log(level / s->levels[i]), 2) : 0;
        s->earlier[i] = s->levels[i];
        s->levels[i] = level;
        s->inverses[i] = 1 / level;
    }
    *change = sqrt(moved / (double)s->length);
    return WEYL_OK;
}
