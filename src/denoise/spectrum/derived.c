#include "denoise/spectrum/derived.h"

#include <math.h>

#include "denoise/fit/dependent.h"
#include "linalg/basis.h"
#include "operator/profile.h"
#include "solvers/values.h"

// A column is computed from others if they leave under this share of it: the drop that marks a
// zero.
static const double MOST_LEFT = 0.01;

/** Each row of `terms` has the lengths of the terms of a sum of columns whose own length is at most
 * `rest`. The longest is the derived column, unless that is merely small or zero. */
static void mark_longest_terms(weyl_matrix terms, double rest, bool *marks, int64_t *count) {
    for (int64_t k = 0; k < terms.rows; k++) {
        const double *x = weyl_row(terms, k);
        const int64_t longest = weyl_peak(x, terms.cols);
        double others = -fabs(x[longest]);
        for (int64_t j = 0; j < terms.cols; j++)
            others += fabs(x[j]);
        if (!(2 * others > fabs(x[longest])) || rest > MOST_LEFT * fabs(x[longest]) ||
            marks[longest])
            continue;
        marks[longest] = true;
        ++*count;
        for (int64_t later = k + 1; later < terms.rows; later++) {
            double *y = weyl_row(terms, later);
            const double factor = y[longest] / x[longest];
            for (int64_t j = 0; j < terms.cols; j++)
                y[j] -= factor * x[j];
        }
    }
}

weyl_status weyl_find_derived_columns(weyl_job *job, weyl_operator a, const double *values,
                                      bool *marks, int64_t *count) {
    WEYL_SCRATCH(scratch);
    weyl_spectrum spectrum = {.count = a.cols};
    weyl_values_request request = {.relative = 1e-10};
    const weyl_noise_law law = {.rows = (double)a.rows, .cols = (double)a.cols};
    weyl_scan scan;
    *count = 0;
    WEYL_ALLOC(spectrum.squares, &scratch, a.cols, 1, job->error);
    for (int64_t j = 0; j < a.cols; j++)
        spectrum.squares[j] = pow(values[j] / values[0], 2);
    const int64_t zeros =
        weyl_count_zeros(&law, &spectrum, weyl_max(a.cols - weyl_most_dependent_lines(a.cols), 3));
    if (zeros == 0)
        return WEYL_OK;
    request.values = spectrum.squares;
    WEYL_TRY(
        weyl_alloc_lines(&scratch, WEYL_FLOAT64, a.cols, a.cols, &request.vectors, job->error));
    WEYL_TRY(weyl_singular_values(job, a, &request));
    WEYL_TRY(weyl_scan_lines(job, &a, &scratch, &scan));
    const weyl_matrix terms = weyl_rows_of(request.vectors, a.cols - zeros, zeros);
    for (int64_t k = 0; k < zeros; k++)
        for (int64_t j = 0; j < a.cols; j++) // The product of a column of zeros is only rounding.
            weyl_row(terms, k)[j] *=
                scan.cols.squares[j] > 0 ? sqrt(scan.cols.squares[j]) : sqrt(scan.total);
    mark_longest_terms(terms, request.values[a.cols - zeros], marks, count);
    return WEYL_OK;
}
