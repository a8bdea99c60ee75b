// Steps of variance q under white noise of variance v have the variogram
//     g(h) = mean (x_(t+h) - x_t)^2 / 2 = v + q h / 2.
// That of stationary noise levels off, and that of a smooth signal bends upwards.
#include "denoise/noise/walks.h"

#include "linalg/basis.h"

enum {
    ENTRIES = 1 << 14, // They give the first slopes to 2%.
    FEWEST_SERIES = 32,
    LONGEST_LAG = 1 << 9, // Series are read up to four times this.
};

// The slopes of the octaves count as equal unless their chi-square passes this, plus 2 for each
// degree of freedom: a chance of about 1 in 10^4.
static const double CHI_SQUARE_BASE = 14;
static const double LEAST_SLOPE = 10; // Standard errors, so that a bend would have shown.

/// Series of differences between neighbouring lines: walks too, but less alike than the lines.
static weyl_status read_series(weyl_job *job, const weyl_operator *a, weyl_scratch *keep,
                               weyl_matrix *series) {
    const int64_t length = weyl_min(a->cols, 4L * LONGEST_LAG);
    const int64_t count = weyl_min(a->rows, weyl_max(ENTRIES / length, FEWEST_SERIES));
    WEYL_TRY(weyl_alloc_matrix(keep, WEYL_FLOAT64, count, length, series, job->error));
    WEYL_TRY(weyl_read(job, a, 0, 0, *series));
    series->rows--;
    for (int64_t i = 0; i < series->rows; i++)
        for (int64_t t = 0; t < length; t++)
            weyl_row(*series, i)[t] -= weyl_row(*series, i + 1)[t];
    return WEYL_OK;
}

/** Of the lines, whose differences have twice as much. `*count` is the number of series of equal
 * weight that would give it as precisely. */
static double variogram(weyl_matrix series, int64_t lag, double *steps, double *count) {
    const int64_t length = series.cols - lag;
    double sum = 0;
    double squares = 0;
    for (int64_t i = 0; i < series.rows; i++) {
        const double *x = weyl_row(series, i);
        for (int64_t t = 0; t < length; t++)
            steps[t] = x[t + lag] - x[t];
        const double own = weyl_dot(steps, steps, length);
        sum += own;
        squares += own * own;
    }
    *count = sum * sum / squares;
    return sum / (4 * (double)(series.rows * length));
}

static weyl_walks test_series(weyl_matrix series, double *steps) {
    double count = 0;
    double unused = 0;
    const double first = variogram(series, 1, steps, &count);
    // If the variogram does not even double, walks would add little to the floor.
    if (!(variogram(series, weyl_min(series.cols / 2, LONGEST_LAG), steps, &unused) > 2 * first))
        return (weyl_walks){0};
    double before = first;
    double noise = 0, noise_error = 0;
    double slope = 0, precision = 0, chi_square = 0; // Running sums, in units of `first`.
    for (int64_t octave = 0, lag = 1; lag <= LONGEST_LAG && 8 * lag <= 3 * series.cols;
         octave++, lag *= 2) {
        const double next = variogram(series, 2 * lag, steps, &unused);
        const double own = (next - before) / (double)lag / first;
        // The variance of g(2h) - g(h) is about 2 g(2h)^2 over the number of separate stretches of
        // length h, for walks and for white noise alike.
        const double error =
            next / first * sqrt(2 / (count * (double)(lag * (series.cols - 2 * lag))));
        const double weight = 1 / (error * error);
        chi_square += pow(own - slope, 2) * weight * precision / (precision + weight);
        precision += weight;
        slope += (own - slope) * weight / precision;
        if (!(chi_square < CHI_SQUARE_BASE + 2 * (double)octave))
            return (weyl_walks){0};
        noise = octave == 0 ? 1 - own : noise;
        noise_error = octave == 0 ? error : noise_error;
        before = next;
    }
    return (weyl_walks){slope * sqrt(precision) > LEAST_SLOPE,
                        sqrt(first * fmax(noise - 3 * noise_error, 0))};
}

weyl_status weyl_find_walks(const weyl_problem *p, const weyl_input *input, weyl_walks *walks) {
    weyl_operator a = input->a;
    a.adjust.row_scale = a.adjust.col_scale = NULL;
    *walks = (weyl_walks){0};
    for (int side = 0; side < 2 && !walks->found; side++) {
        WEYL_SCRATCH(scratch);
        const weyl_operator along = side == WEYL_COLS ? a : weyl_operator_transposed(a);
        weyl_matrix series;
        double *steps = NULL;
        WEYL_TRY(read_series(p->job, &along, &scratch, &series));
        WEYL_ALLOC(steps, &scratch, series.cols, 1, p->job->error);
        *walks = test_series(series, steps);
    }
    return WEYL_OK;
}
