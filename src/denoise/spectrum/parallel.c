// A Gaussian matrix has the singular values of a bidiagonal one with independent chi entries
// (Silverstein 1985), so a draw and a count of its values above a level each take linear time.
#include "denoise/spectrum/parallel.h"

#include <math.h>

#include "base/random.h"
#include "linalg/basis.h"
#include "solvers/values.h"

enum {
    DRAWS = 399, // With the data as one more, the level of 5% is exact.
    MOST_ABOVE = (DRAWS + 1) / 20 - 1,
    SUMMED_FREEDOM = 4, // Up to this a chi-square is a sum of squares, and then Wilson-Hilferty's.
};

/// Sets `*used` to the number of columns that vary, and gives those mean 0 and length 1.
static weyl_status standardise(weyl_job *job, weyl_scratch *keep, weyl_operator *a, int64_t *used) {
    WEYL_SCRATCH(scratch);
    weyl_scan raw;
    weyl_scan centred;
    double *means = NULL;
    WEYL_ALLOC(means, keep, 2, a->cols, job->error);
    double *scales = means + a->cols;
    a->type = WEYL_FLOAT64;
    WEYL_TRY(weyl_scan_lines(job, a, &scratch, &raw));
    for (int64_t j = 0; j < a->cols; j++)
        means[j] = raw.cols.sums[j] / (double)a->rows;
    a->adjust.col_shift = means;
    WEYL_TRY(weyl_scan_lines(job, a, &scratch, &centred));
    *used = 0;
    for (int64_t j = 0; j < a->cols; j++) {
        const double square =
            centred.cols.squares[j] - pow(centred.cols.sums[j], 2) / (double)a->rows;
        const bool varies = square > pow(32 * weyl_epsilon(a->type), 2) * raw.cols.squares[j];
        scales[j] = varies ? 1 / sqrt(square) : 0;
        *used += varies;
    }
    a->adjust.col_scale = scales;
    return WEYL_OK;
}

static double chi_square(double freedom, double normal, uint64_t seed) {
    if (freedom > SUMMED_FREEDOM) {
        const double variance = 2 / (9 * freedom);
        const double root = fmax(1 - variance + normal * sqrt(variance), 0);
        return freedom * root * root * root;
    }
    double normals[SUMMED_FREEDOM];
    weyl_random_normals(seed, SUMMED_FREEDOM, normals);
    return weyl_dot(normals, normals, (int64_t)freedom);
}

/// The squares of the diagonal and of the entries beside it, in turn, scaled to a sum of 1.
static void draw(uint64_t seed, int64_t size, int64_t length, double *squares) {
    double total = 0;
    weyl_random_normals(seed, 2 * size, squares);
    for (int64_t i = 0; i < 2 * size; i++) {
        const int64_t freedom = (i % 2 ? size - 1 : length) - i / 2;
        squares[i] = chi_square((double)freedom, squares[i], weyl_random_bits(~seed, (uint64_t)i));
        total += squares[i];
    }
    weyl_scale(squares, 2 * size, 1 / total);
}

/// The squared singular values above `level`: Sturm's count, in the stationary qd form.
static int64_t count_above(const double *squares, int64_t size, double level) {
    int64_t count = 0;
    double shift = -level;
    for (int64_t i = 0; i < size; i++) {
        const double pivot = squares[2 * i] + shift;
        count += pivot > 0;
        shift = squares[2 * i + 1] * shift / (pivot != 0 ? pivot : -0x1p-100) - level;
    }
    return count;
}

weyl_status weyl_parallel_rank(weyl_job *job, weyl_operator a, int64_t *rank) {
    WEYL_SCRATCH(scratch);
    int64_t cols = 0;
    *rank = -1;
    WEYL_TRY(standardise(job, &scratch, &a, &cols));
    const int64_t size = weyl_min(a.rows - 1, cols);
    if (size < 2)
        return WEYL_OK;
    weyl_values_request request = {.relative = 1e-5};
    double *draws = NULL;
    WEYL_ALLOC(request.values, &scratch, weyl_min(a.rows, a.cols), 1, job->error);
    WEYL_ALLOC(draws, &scratch, DRAWS, 2 * size, job->error);
    WEYL_TRY(weyl_singular_values(job, weyl_upright(a), &request));
    for (int64_t d = 0; d < DRAWS; d++)
        draw(weyl_random_bits(job->run.seed, (uint64_t)d), size, weyl_max(a.rows - 1, cols),
             draws + 2 * size * d);
    // Standardising narrows the spectrum. These are the exact mean sums of squared shares.
    const double m = (double)(a.rows - 1);
    const double p = (double)cols;
    const double even = 1 / (double)size;
    const double widening =
        sqrt(((m + p + 1) / (m * p + 2) - even) / ((m + p - 1) / (m * p) - even));
    job->stage = "parallel analysis";
    for (*rank = 0; *rank < size; ++*rank) {
        const double level = even + (pow(request.values[*rank], 2) / p - even) * widening;
        int above = 0;
        for (int64_t d = 0; d < DRAWS && above <= MOST_ABOVE; d++)
            above += count_above(draws + 2 * size * d, size, level) > *rank;
        if (above > MOST_ABOVE)
            break;
        WEYL_TRY(weyl_poll(job, NAN));
    }
    return WEYL_OK;
}
