#include "denoise/robust/screen.h"

#include "denoise/fit/inspect.h"

enum {
    RUN = 32,
    MOST_RUNS = 128,
    FEWEST_RUNS = 16,
    ENTRIES_PER_RUN = 64 * RUN, // So the sample costs a small share of one pass.
    // The same for the loud rows.
    LONGEST_ROW = 1024,
    MOST_LOUD_ROWS = 16,
    ROWS_PER_LOUD_ROW = 128,
    FEWEST_STRUCK = 4, // Fewer outliers add little to the time of a fit.
};

// Scaled so, Gaussian noise and most signals of low rank have a kurtosis of 3 or less, and a tenth
// of the entries as outliers give 18.
static const double PLAIN_KURTOSIS = 7;

/// The square of an entry less its column's mean, over its row's and column's spread; or NaN.
static double scaled_square(const weyl_input *in, int64_t i, int64_t j, double x) {
    const weyl_scan *scan = &in->scan;
    const double mean = scan->cols.sums[j] / (double)in->a.rows;
    const double variance = scan->cols.squares[j] / (double)in->a.rows - mean * mean;
    const double scale = variance * (scan->rows.squares[i] / scan->total * (double)in->a.rows);
    return scale > 0 && i != j ? (x - mean) * (x - mean) / scale : NAN;
}

/// Outliers too rare for the sample lie in the loudest rows, each in a column of its own.
static weyl_status search_loud_rows(const weyl_problem *p, const weyl_input *in, bool *plain) {
    WEYL_SCRATCH(scratch);
    const int64_t m = in->a.rows;
    const int64_t length = weyl_min(LONGEST_ROW, in->a.cols);
    const double far = weyl_far_limit((double)m * (double)in->a.cols);
    const int rows =
        (int)weyl_min(m * in->a.cols / length / ROWS_PER_LOUD_ROW, weyl_min(m, MOST_LOUD_ROWS));
    int64_t struck[FEWEST_STRUCK];
    weyl_piece pieces[MOST_LOUD_ROWS];
    double *room = NULL;
    WEYL_ALLOC(room, &scratch, rows, length, p->job->error);
    for (int t = 0; t < rows; t++) {
        int64_t i = t * m / rows;
        for (int64_t other = i; other < (t + 1) * m / rows; other++)
            i = in->scan.rows.squares[other] > in->scan.rows.squares[i] ? other : i;
        pieces[t] = (weyl_piece){i, 0, weyl_doubles(room + t * length, 1, length)};
    }
    WEYL_TRY(weyl_read_pieces(p->job, &in->a, pieces, rows));
    int count = 0;
    for (int t = 0; t < rows && count < FEWEST_STRUCK; t++) {
        const double *x = pieces[t].out.data;
        int64_t j = 0;
        while (j < length && !(scaled_square(in, pieces[t].row, j, x[j]) > far * far))
            j++;
        for (int k = 0; k < count; k++)
            j = struck[k] == j ? length : j;
        if (j < length)
            struck[count++] = j;
    }
    *plain = count == FEWEST_STRUCK;
    return WEYL_OK;
}

/// Beside a fill value such as 1e37, lines without one are too faint to be whitened in float32.
static bool has_vanishing_line(const weyl_problem *p, const weyl_input *in) {
    const double least = 0x1p-48 * in->scan.total; // The square of the rounding.
    for (int side = 0; side < 2 && in->a.type == WEYL_FLOAT32; side++) {
        const double *squares = side == WEYL_ROWS ? in->scan.rows.squares : in->scan.cols.squares;
        for (int64_t i = 0; squares && i < (side == WEYL_ROWS ? in->a.rows : in->a.cols); i++)
            if (squares[i] < least && weyl_is_live(weyl_lines_of_side(p, side), i))
                return true;
    }
    return false;
}

weyl_status weyl_screen_for_outliers(const weyl_problem *p, const weyl_input *in, bool *plain) {
    const int64_t m = in->a.rows;
    const int64_t n = in->a.cols;
    const int64_t runs = weyl_min(m * n / ENTRIES_PER_RUN, MOST_RUNS);
    const int64_t length = weyl_min(RUN, n);
    const weyl_scan *scan = &in->scan;
    *plain = has_vanishing_line(p, in);
    if (*plain || runs < FEWEST_RUNS || !scan->rows.squares)
        return WEYL_OK;
    double x[MOST_RUNS][RUN];
    weyl_piece pieces[MOST_RUNS];
    for (int64_t run = 0; run < runs; run++)
        pieces[run] = (weyl_piece){run * m / runs, run * (n - length) / (runs - 1),
                                   weyl_doubles(x[run], 1, length)};
    WEYL_TRY(weyl_read_pieces(p->job, &in->a, pieces, runs));
    double count = 0, second = 0, fourth = 0;
    for (int64_t run = 0; run < runs; run++) {
        for (int64_t j = 0; j < length; j++) {
            const double square =
                scaled_square(in, pieces[run].row, pieces[run].col + j, x[run][j]);
            if (isnan(square))
                continue;
            count++;
            second += square;
            fourth += square * square;
        }
    }
    *plain = count * fourth > PLAIN_KURTOSIS * second * second;
    return *plain ? WEYL_OK : search_loud_rows(p, in, plain);
}
