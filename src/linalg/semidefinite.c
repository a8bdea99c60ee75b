#include "linalg/semidefinite.h"

#include <math.h>

#include "linalg/cholesky.h"
#include "linalg/product.h"

enum { FEWEST_DECIMALS = 2, MOST_DECIMALS = 10 }; // Fewer are taken as exact, like 0.5 or 3.
enum { ROUNDINGS = 256 }; // Chosen: what a sum of 65,000 products gathers, as a random walk.

static bool has_decimals(weyl_matrix a, int decimals) {
    const double factor = pow(10, decimals);
    for (int64_t i = 0; i < a.rows; i++) {
        for (int64_t j = 0; j <= i; j++) {
            const double x = weyl_get(&a, i, j) * factor;
            if (fabs(x - nearbyint(x)) > weyl_epsilon(WEYL_FLOAT32) * fabs(x))
                return false;
        }
    }
    return true;
}

/// The error that a correlation may have from the rounding of the entries.
static double rounding_of(weyl_matrix a, const double *deviations) {
    double least = INFINITY;
    for (int64_t i = 0; i < a.rows; i++)
        least = deviations[i] > 0 ? fmin(least, deviations[i] * deviations[i]) : least;
    for (int decimals = FEWEST_DECIMALS; decimals <= MOST_DECIMALS; decimals++)
        if (has_decimals(a, decimals))
            return fmax(WEYL_PRINTED_ROUNDING,
                        fmin(pow(10, -decimals) / least, pow(10, -FEWEST_DECIMALS)));
    return WEYL_PRINTED_ROUNDING;
}

static bool fault(weyl_semidefinite *out, weyl_definiteness verdict, int64_t row, int64_t col) {
    *out = (weyl_semidefinite){.verdict = verdict, .row = row, .col = col};
    return false;
}

static bool read_diagonal(weyl_matrix a, weyl_semidefinite *out) {
    for (int64_t i = 0; i < a.rows; i++) {
        const double variance = weyl_get(&a, i, i);
        if (!isfinite(variance) || variance < 0)
            return fault(out, isfinite(variance) ? WEYL_NEGATIVE_VARIANCE : WEYL_NOT_FINITE, i, i);
        out->deviations[i] = sqrt(variance);
        out->unit_diagonal &= fabs(variance - 1) <= WEYL_PRINTED_ROUNDING;
    }
    return true;
}

static bool standardise(weyl_matrix a, weyl_semidefinite *out) {
    for (int64_t i = 0; i < a.rows; i++) {
        for (int64_t j = i; j < a.rows; j++) {
            const double upper = weyl_get(&a, i, j);
            const double lower = weyl_get(&a, j, i);
            const double unit = out->deviations[i] * out->deviations[j];
            if (!isfinite(upper) || !isfinite(lower))
                return fault(out, WEYL_NOT_FINITE, isfinite(upper) ? j : i,
                             isfinite(upper) ? i : j);
            if (fabs(upper - lower) > 2 * WEYL_PRINTED_ROUNDING * fmax(unit, fabs(upper)))
                return fault(out, WEYL_NOT_SYMMETRIC, i, j);
            if (unit == 0 && upper != 0)
                return fault(out, WEYL_INDEFINITE, -1, -1);
            weyl_row(out->correlation, i)[j] = weyl_row(out->correlation, j)[i] =
                unit > 0 ? (upper / unit + lower / unit) / 2 : 0;
        }
    }
    return true;
}

/// Sets the verdict and the clear rank, if no eigenvalue may be under `-allowed`.
static weyl_status factor_within(weyl_job *job, double allowed, weyl_semidefinite *out) {
    WEYL_SCRATCH(scratch);
    const int64_t n = out->correlation.rows;
    weyl_matrix factor;
    int64_t pivots = 0;
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, n, n, &factor, job->error));
    weyl_copy(job, factor, out->correlation);
    for (int64_t i = 0; i < n; i++)
        weyl_row(factor, i)[i] += allowed;
    WEYL_TRY(weyl_cholesky(job, factor, 0, &pivots));
    out->verdict = pivots < n ? WEYL_INDEFINITE : WEYL_SEMIDEFINITE;
    out->clear_rank = 0;
    // Halfway from the rounding to 1, in digits, or a quarter if no digits were cut.
    const double clear = pow(allowed, out->rounded ? 0.5 : 0.75);
    for (int64_t i = 0; i < pivots; i++)
        out->clear_rank += pow(weyl_row(factor, i)[i], 2) > clear;
    return WEYL_OK;
}

weyl_status weyl_test_semidefinite(weyl_job *job, weyl_scratch *keep, weyl_matrix a,
                                   weyl_semidefinite *out) {
    const int64_t n = a.rows;
    *out = (weyl_semidefinite){.row = -1, .col = -1, .unit_diagonal = true};
    WEYL_ALLOC(out->deviations, keep, n, 1, job->error);
    WEYL_TRY(weyl_alloc_lines(keep, WEYL_FLOAT64, n, n, &out->correlation, job->error));
    if (!read_diagonal(a, out) || !standardise(a, out))
        return WEYL_OK;
    // Rounding to a step s has the norm s sqrt(n / 3), by the semicircle law.
    WEYL_TRY(factor_within(
        job, fmin(ROUNDINGS * weyl_epsilon(a.type), WEYL_PRINTED_ROUNDING) * sqrt((double)n), out));
    out->rounded = out->verdict != WEYL_SEMIDEFINITE;
    return out->rounded ? factor_within(job, rounding_of(a, out->deviations) * sqrt((double)n), out)
                        : WEYL_OK;
}
