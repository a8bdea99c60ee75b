#include "fill/mix.h"

#include "linalg/basis.h"
#include "linalg/solve.h"

enum { METHODS = WEYL_FILL_METHODS };

static const double COVERAGE = 0.95;
// Runs that were cut are easier than the real ones, so more of them must be covered. Measured on
// real tables.
static const double CUT_MARGIN = 0.03;
static const double NORMAL_QUANTILE = 1.96;
static const double LEAST_WEIGHT = 0.02; // A smaller share changes the error by under 0.1%.

/// The least w'Gw for the methods in `subset`, with a sum of 1; infinite if a weight is too small.
static double solve_subset(double gram[METHODS][METHODS], unsigned subset, double *weights) {
    double system[METHODS][METHODS + 1] = {0};
    for (int a = 0; a < METHODS; a++) {
        for (int b = 0; b < METHODS; b++)
            system[a][b] = subset >> a & subset >> b & 1 ? gram[a][b] : 0;
        system[a][a] = subset >> a & 1 ? gram[a][a] * (1 + 1e-12) + 0x1p-900 : 1;
        system[a][METHODS] = subset >> a & 1;
    }
    (void)weyl_solve_small(weyl_doubles(*system, METHODS, METHODS + 1));
    double sum = 0;
    for (int a = 0; a < METHODS; a++)
        sum += system[a][METHODS];
    for (int a = 0; a < METHODS; a++) {
        weights[a] = system[a][METHODS] / sum;
        if (subset >> a & 1 && !(weights[a] >= LEAST_WEIGHT))
            return INFINITY;
    }
    return 1 / sum;
}

static void find_weights(const weyl_fill_methods *f, const weyl_pattern *trial, unsigned allowed,
                         double *weights) {
    const weyl_mask *gaps = trial->sides;
    double gram[METHODS][METHODS] = {0};
    for (int64_t at = 0; at < gaps->count; at++) {
        if (!weyl_is_held(gaps, at))
            continue;
        double errors[METHODS];
        for (int a = 0; a < METHODS; a++)
            errors[a] = allowed >> a & 1 ? f->values[a][at] - gaps->values[at] : 0;
        for (int a = 0; a < METHODS; a++)
            for (int b = 0; b < METHODS; b++)
                gram[a][b] += f->low_rank.weights[gaps->cols[at]] * errors[a] * errors[b];
    }
    double least = INFINITY;
    for (unsigned subset = allowed; subset > 0; subset = (subset - 1) & allowed) {
        double own[METHODS];
        const double error = solve_subset(gram, subset, own);
        if (error < least)
            memcpy(weights, own, sizeof own);
        least = fmin(least, error);
    }
}

/// The factor with which 1.96 standard errors should cover 95% of the gaps.
static weyl_status calibrate(const weyl_fill_methods *f, const weyl_pattern *trial, weyl_mix *mix) {
    WEYL_SCRATCH(scratch);
    const weyl_mask *gaps = trial->sides;
    double *ratios = NULL;
    int64_t count = 0;
    WEYL_ALLOC(ratios, &scratch, trial->held, 1, f->job->error);
    for (int64_t at = 0; at < gaps->count; at++)
        if (weyl_is_held(gaps, at))
            ratios[count++] = fabs(weyl_mixed(mix->weights, f->values, at) - gaps->values[at]) /
                              sqrt(weyl_mixed(mix->weights, f->variances, at));
    weyl_sort(ratios, count);
    const double coverage = COVERAGE + CUT_MARGIN * trial->cut;
    mix->calibration = ratios[(int64_t)(coverage * (double)count)] / NORMAL_QUANTILE;
    return WEYL_OK;
}

double weyl_held_out_error(const weyl_fill_methods *f, const weyl_pattern *trial,
                           const double weights[METHODS]) {
    const weyl_mask *gaps = trial->sides;
    double sum = 0;
    for (int64_t at = 0; at < gaps->count; at++)
        if (weyl_is_held(gaps, at))
            sum += pow(weyl_mixed(weights, f->values, at) - gaps->values[at], 2);
    return trial->held > 0 ? sqrt(sum / (double)trial->held) : NAN;
}

weyl_status weyl_choose_mix(const weyl_fill_methods *f, const weyl_pattern *trial, int last,
                            weyl_mix *mix) {
    unsigned allowed = 0;
    for (int method = 0; method <= last; method++)
        allowed |= (unsigned)f->wanted[method] << method;
    *mix = (weyl_mix){.calibration = 1};
    // Too few entries cannot rank the methods. Both of these shrink towards the means by
    // themselves.
    const bool gaussian = allowed >> WEYL_FILL_GAUSSIAN & 1 && !weyl_is_exact(&f->low_rank);
    mix->weights[WEYL_FILL_GAUSSIAN] = gaussian ? 0.5 : 0;
    mix->weights[WEYL_FILL_LOW_RANK] = gaussian ? 0.5 : 1;
    if (trial->held >= WEYL_FEWEST_HELD) {
        find_weights(f, trial, allowed, mix->weights);
        WEYL_TRY(calibrate(f, trial, mix));
    }
    mix->error = weyl_held_out_error(f, trial, mix->weights);
    return WEYL_OK;
}
