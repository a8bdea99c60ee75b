// The noise variance of each row and column, from a fit.
#include <math.h>

#include "denoise/fit/diagnostics.h"
#include "denoise/fit/missing_correction.h"
#include "denoise/fit/vectors.h"
#include "linalg/basis.h"

enum { MOST_ISOLATED = 3 };
static const double ISOLATED = 10; // A ratio of levels. Both are empirical.

/// The residual's sums from the further components, all of which are in memory.
static weyl_status sum_further_components(weyl_job *job, const weyl_candidate *c,
                                          weyl_scratch *keep, weyl_line_sums *sums) {
    const weyl_spectrum *spectrum = &c->fit.found.spectrum;
    const int64_t rank = c->fit.estimate.rank;
    for (int side = 0; side < 2; side++) {
        weyl_matrix energies;
        WEYL_TRY(weyl_alloc_matrix(keep, WEYL_FLOAT64, WEYL_ENERGIES, c->vectors[side].cols,
                                   &energies, job->error));
        weyl_sum_energies(weyl_rows_of(c->vectors[side], rank, spectrum->count - rank),
                          spectrum->squares + rank, 1, energies);
        sums->squares[side] = weyl_row(energies, WEYL_FITTED);
    }
    return WEYL_OK;
}

weyl_status weyl_sum_residual(weyl_job *job, const weyl_candidate *c, weyl_scratch *keep,
                              weyl_line_sums *sums) {
    const weyl_white_fit *fit = &c->fit;
    *sums = (weyl_line_sums){{c->scan.rows.squares, c->scan.cols.squares}, false};
    if (weyl_epsilon(c->a.type) * c->scan.total <
        1e-4 * fit->found.spectrum.tails[fit->estimate.rank])
        return WEYL_OK;
    sums->of_residual = true;
    if (fit->found.spectrum.whole && c->stored_vectors == fit->found.spectrum.count)
        return sum_further_components(job, c, keep, sums);
    const weyl_operator residual =
        weyl_operator_deflated(fit->tall, weyl_rows_of(fit->found.vectors, 0, fit->estimate.rank));
    weyl_scan scan;
    WEYL_TRY(weyl_scan_lines(job, &residual, keep, &scan));
    sums->squares[fit->transposed] = scan.rows.squares;
    sums->squares[!fit->transposed] = scan.cols.squares;
    return WEYL_OK;
}

static double full_length(const weyl_candidate *c, int side) {
    return side == WEYL_ROWS ? c->law.cols : c->law.rows;
}

double weyl_line_freedom(const weyl_candidate *c, int side) {
    const double *missing = c->input->shares[side];
    const double rank = (double)c->fit.estimate.rank;
    if (!missing)
        return fmax(full_length(c, side) - rank, 1);
    double lines = 0; // A harmonic mean, since chance goes as one over the freedom.
    double sum = 0;
    for (int64_t i = 0; i < c->cov[side].length; i++) {
        const double freedom = full_length(c, side) * (1 - missing[i]) - rank;
        if (freedom >= 1 && weyl_uses_line(c->cov + side, i)) {
            lines++;
            sum += 1 / freedom;
        }
    }
    return lines > 0 ? lines / sum : 1;
}

weyl_status weyl_log_variances(const weyl_problem *p, const weyl_candidate *c,
                               const weyl_line_sums *sums, int side, bool predicted, int64_t step,
                               double *logs) {
    WEYL_SCRATCH(scratch);
    weyl_matrix energies;
    WEYL_TRY(weyl_line_energies(p->job, c, side, step, &scratch, &energies));
    const double *leverage = weyl_row(energies, WEYL_LEVERAGE);
    const double *fitted = weyl_row(energies, WEYL_FITTED);
    const double *precision = weyl_row(energies, WEYL_PRECISION);
    const double rank = (double)c->vectors[side].rows;
    const double length = full_length(c, side);
    const double noise = c->fit.estimate.measured * c->fit.estimate.measured;
    const double *missing = c->input->shares[side];
    for (int64_t i = 0; i < energies.cols; i++) {
        const int64_t line = i * step;
        const double sum = sums->squares[side][line];
        const double left = sums->of_residual ? sum : fmax(sum - fitted[i], 0x1p-48 * sum);
        const double freedom = length * (1 - (missing ? missing[line] : 0)) - rank;
        const double free = fmax(1 - leverage[i], 0x1p-40);
        // The second form is the error of predicting the line from the others.
        const double own = length * precision[i] * noise;
        double variance = predicted
                              ? (own * noise + left / length) / pow(own + free, 2)
                              : left / (freedom * (missing ? weyl_share_left(c, 1 - free) : free));
        if (!predicted && free < 1e-6) // The line is a component, and shows only rounding.
            variance = noise;
        logs[i] = weyl_uses_line(c->cov + side, line) && freedom >= 1 && variance > 0
                      ? log(variance)
                      : NAN;
    }
    return WEYL_OK;
}

weyl_spread weyl_spread_of(const double *logs, int64_t count, double freedom) {
    double known = 0;
    double sum = 0;
    for (int64_t i = 0; i < count; i++) {
        known += !isnan(logs[i]);
        sum += isnan(logs[i]) ? 0 : logs[i];
    }
    if (known < 2)
        return (weyl_spread){.mean = sum};
    double square = 0;
    for (int64_t i = 0; i < count; i++)
        square += isnan(logs[i]) ? 0 : pow(logs[i] - sum / known, 2);
    // The second and fourth cumulants of the logarithm of a chi-square: polygamma functions.
    const double first = 2 / freedom;
    const double next = 2 / (freedom + 2);
    const double chance = first * first + next * (1 + next / 2 + next * next / 6);
    const double fourth = 6 * first * first * first * first + next * next * next * (2 + 3 * next);
    const double ratio = square / (known - 1) / chance;
    return (weyl_spread){sum / known, (ratio - 1) * chance, ratio,
                         (ratio - 1) / sqrt((2 + fourth / (chance * chance)) / known)};
}

int weyl_spare_isolated(double *logs, int64_t count) {
    double loudest[MOST_ISOLATED + 1] = {-INFINITY, -INFINITY, -INFINITY, -INFINITY};
    for (int64_t i = 0; i < count; i++) {
        double next = logs[i];
        for (int k = 0; k <= MOST_ISOLATED && next > loudest[MOST_ISOLATED]; k++) {
            const double lesser = fmin(next, loudest[k]);
            loudest[k] = fmax(next, loudest[k]);
            next = lesser;
        }
    }
    int k = (int)weyl_min(MOST_ISOLATED, count / 8);
    while (k > 0 && !(isfinite(loudest[k]) && loudest[k - 1] - loudest[k] > 2 * log(ISOLATED)))
        k--;
    for (int64_t i = 0; k > 0 && i < count; i++)
        logs[i] = logs[i] > loudest[k] ? loudest[k] : logs[i];
    return k;
}
