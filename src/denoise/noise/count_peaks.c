// A peak is a count that no likely dispersion about its estimate explains, so it is an outlier or
// signal. Outliers, and the entries of sparse noise, fall anywhere. Peaks of the rates fall in rows
// and columns whose other counts are large too.
#include "denoise/noise/count_peaks.h"

#include "linalg/basis.h"

// A gamma factor's variance. Chosen: genes in tables of single cells have about 0.1 to 1.
static const double MOST_DISPERSION = 2;
static const double BY_CHANCE = 1.5; // Standard errors: 1 in 15, on each of the two sides.

/** A negative binomial of mean mu and dispersion d >= 1 reaches y with a chance of at most q^y, for
 * q = d mu / (1 + d mu). `least` keeps an estimate near 0 from making a peak of every count. */
static bool is_peak(const weyl_problem *p, double count, double mean, double least) {
    return count * log1p(1 / (MOST_DISPERSION * fmax(mean, least))) > log(p->observed);
}

/// The share of the totals under `value`, which is uniform if that is drawn like them.
static double quantile(const double *totals, int64_t count, double value) {
    double under = 0;
    for (int64_t i = 0; i < count; i++)
        under += totals[i] < value ? 1 : totals[i] == value ? 0.5 : 0;
    return under / (double)count;
}

bool weyl_peaks_are_signal(const weyl_problem *p, const weyl_input *input,
                           const weyl_line_list lists[2], weyl_matrix counts, weyl_matrix estimate,
                           double removed) {
    const double *totals[2] = {input->scan.rows.sums, p->totals};
    const int64_t lengths[2] = {p->y.rows, p->y.cols};
    const double least = weyl_sum_of(p->totals, p->y.cols) / p->scale / p->observed;
    double squares = 0;
    double tested = 0;
    double quantiles[2] = {0, 0};
    for (int64_t i = 0; i < counts.rows; i++) {
        for (int64_t j = 0; j < counts.cols; j++) {
            const int64_t lines[2] = {lists[WEYL_ROWS].lines[i], lists[WEYL_COLS].lines[j]};
            const double count = weyl_row(counts, i)[j];
            const double square = pow(count - weyl_row(estimate, i)[j], 2);
            if (!is_peak(p, count, weyl_row(estimate, i)[j], least))
                continue;
            squares += square;
            // A smaller peak is here only because of the other counts in its lines.
            if (square < fmax(lists[WEYL_ROWS].cutoff, lists[WEYL_COLS].cutoff))
                continue;
            tested++;
            for (int side = 0; side < 2; side++)
                quantiles[side] += quantile(totals[side], lengths[side],
                                            totals[side][lines[side]] - count * p->scale);
        }
    }
    return 2 * squares > removed &&
           fmin(quantiles[0], quantiles[1]) > tested / 2 + BY_CHANCE * sqrt(tested / 12);
}
