#include "denoise/noise/frequency.h"

#include "linalg/basis.h"
#include "linalg/cosine.h"
#include "linalg/product.h"

// The bands of a side end at 1/8, 1/4, 1/2 and all of its frequencies.
enum { BANDS = 4, BLOCK_SIDE = 128, BLOCK_ENTRIES = BLOCK_SIDE * BLOCK_SIDE };

// Of the variance of the tiles' log powers, beyond chance. Measured: real data with autoregressive
// noise added gives up to 0.08, and photographs 0.14 or more.
static const double MOST_TILT = 0.1;

static int band_of(int64_t frequency, int64_t length) {
    return (8 * frequency >= length) + (4 * frequency >= length) + (2 * frequency >= length);
}

/// Transforms the first `length` entries of a side's vectors, and sums 1 - leverage in each band.
static weyl_status transform_vectors(weyl_job *job, const weyl_candidate *c, int side,
                                     int64_t length, weyl_scratch *keep, weyl_matrix *vectors,
                                     double freedom[BANDS]) {
    const int64_t rank = c->vectors[side].rows;
    int64_t used = 0;
    WEYL_TRY(weyl_alloc_matrix(keep, WEYL_FLOAT64, rank, length, vectors, job->error));
    weyl_copy(job, *vectors, weyl_cols_of(c->vectors[side], 0, length));
    WEYL_TRY(weyl_cosine_transform(job, *vectors, false));
    for (int64_t i = 0; i < length; i++)
        used += weyl_uses_line(c->cov + side, i);
    for (int64_t f = 0; f < length; f++) {
        double left = (double)used / (double)length;
        for (int64_t k = 0; k < rank; k++)
            left -= weyl_row(*vectors, k)[f] * weyl_row(*vectors, k)[f];
        freedom[band_of(f, length)] += fmax(left, 0);
    }
    return WEYL_OK;
}

weyl_status weyl_is_flat_in_frequency(weyl_job *job, const weyl_candidate *c, bool *flat) {
    WEYL_SCRATCH(scratch);
    const int64_t n = weyl_min(c->a.cols, BLOCK_ENTRIES / weyl_min(c->a.rows, BLOCK_SIDE));
    const int64_t m = weyl_min(c->a.rows, BLOCK_ENTRIES / n);
    double freedom[2][BANDS] = {{0}};
    weyl_matrix vectors[2];
    weyl_matrix block;
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, m, n, &block, job->error));
    WEYL_TRY(weyl_read(job, &c->a, 0, 0, block));
    WEYL_TRY(weyl_cosine_transform(job, block, false));
    WEYL_TRY(weyl_cosine_transform(job, weyl_transposed(block), false));
    for (int side = 0; side < 2; side++)
        WEYL_TRY(transform_vectors(job, c, side, side == WEYL_ROWS ? m : n, &scratch,
                                   vectors + side, freedom[side]));
    for (int64_t k = 0; k < vectors->rows; k++)
        weyl_scale(weyl_row(vectors[WEYL_COLS], k), n, -sqrt(c->fit.found.spectrum.squares[k]));
    WEYL_TRY(weyl_product(job, WEYL_FLOAT64, block, weyl_transposed(vectors[WEYL_ROWS]),
                          vectors[WEYL_COLS], &block));
    double power[BANDS][BANDS] = {{0}};
    double total = 0;
    for (int64_t f = 0; f < m; f++) {
        total += weyl_dot(weyl_row(block, f), weyl_row(block, f), n);
        for (int64_t g = 0; g < n; g++)
            power[band_of(f, m)][band_of(g, n)] += weyl_row(block, f)[g] * weyl_row(block, f)[g];
    }
    double all = 0;
    for (int tile = 0; tile < BANDS * BANDS; tile++)
        all += freedom[WEYL_ROWS][tile / BANDS] * freedom[WEYL_COLS][tile % BANDS];
    double tilt = 0; // The log of a chi-square with F degrees of freedom has the variance 2 / F.
    for (int tile = 0; tile < BANDS * BANDS; tile++) {
        const double own = freedom[WEYL_ROWS][tile / BANDS] * freedom[WEYL_COLS][tile % BANDS];
        if (own >= 1)
            tilt += own * pow(log(power[tile / BANDS][tile % BANDS] / own * all / total), 2) - 2;
    }
    *flat = !(tilt > MOST_TILT * all);
    return WEYL_OK;
}
