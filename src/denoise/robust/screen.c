#include "denoise/robust/screen.h"

enum {
    RUN = 32,
    MOST_RUNS = 128,
    FEWEST_RUNS = 16,
    ENTRIES_PER_RUN = 64 * RUN, // So the sample costs a small share of one pass.
};

// Scaled so, Gaussian noise and most signals of low rank have a kurtosis of 3 or less, and a tenth
// of the entries as outliers give 18.
static const double PLAIN_KURTOSIS = 7;

weyl_status weyl_screen_for_outliers(const weyl_problem *p, const weyl_input *in, bool *plain) {
    const int64_t m = in->a.rows;
    const int64_t n = in->a.cols;
    const int64_t runs = weyl_min(m * n / ENTRIES_PER_RUN, MOST_RUNS);
    const int64_t length = weyl_min(RUN, n);
    const weyl_scan *scan = &in->scan;
    // The sample only saves time, so it is left out where reading it would cost a request.
    if (runs < FEWEST_RUNS || !scan->rows.squares || !weyl_costs_of(&in->a).cheap_reads)
        return WEYL_OK;
    double count = 0, second = 0, fourth = 0;
    for (int64_t run = 0; run < runs; run++) {
        double x[RUN];
        const int64_t i = run * m / runs;
        const int64_t first = run * (n - length) / (runs - 1);
        WEYL_TRY(weyl_read(p->job, &in->a, i, first, weyl_doubles(x, 1, length)));
        for (int64_t j = first; j < first + length; j++) {
            const double mean = scan->cols.sums[j] / (double)m;
            const double variance = scan->cols.squares[j] / (double)m - mean * mean;
            const double scale = variance * (scan->rows.squares[i] / scan->total);
            if (!(scale > 0) || i == j)
                continue;
            const double square = (x[j - first] - mean) * (x[j - first] - mean) / scale;
            count++;
            second += square;
            fourth += square * square;
        }
    }
    *plain = count * fourth > PLAIN_KURTOSIS * second * second;
    return WEYL_OK;
}
