#include "correlate/cca/blocks.h"

#include "correlate/algebra.h"

enum {
    MOST_BLOCKS = 64, // Further groups share signs. The test stays valid, and a draw stays cheap.
    // Measured on autoregressive series and EEG: fewer stretches or bands lose power, and more
    // cut through bursts and spectral peaks.
    STRETCHES = 24,
    EVEN_BANDS = 24,
    BAND_GROWTH = 4, // Below those, a band is as wide as its first frequency over this.
};

static weyl_status multiply_block(weyl_job *job, weyl_matrix x, weyl_matrix y, double *product) {
    const weyl_matrix out = weyl_doubles(product, x.cols, y.cols);
    return weyl_product(job, WEYL_FLOAT64, out, weyl_transposed(x), y, NULL);
}

weyl_status weyl_multiply_units(weyl_job *job, weyl_scratch *keep, const weyl_cca_data *data,
                                weyl_matrix x, weyl_matrix y, weyl_matrix *products) {
    WEYL_SCRATCH(scratch);
    weyl_units units;
    WEYL_TRY(weyl_list_units(job, &scratch, data, STRETCHES, &units));
    WEYL_TRY(
        weyl_alloc_blank(job, keep, weyl_min(units.count, MOST_BLOCKS), x.cols * y.cols, products));
    for (int64_t b = 0; b < products->rows; b++) {
        WEYL_SCRATCH(copies);
        const int64_t first = units.starts[b * units.count / products->rows];
        const int64_t rows = units.starts[(b + 1) * units.count / products->rows] - first;
        weyl_matrix sides[2] = {x, y};
        for (int side = 0; side < 2; side++) {
            const weyl_matrix all = sides[side];
            WEYL_TRY(
                weyl_alloc_matrix(&copies, WEYL_FLOAT64, rows, all.cols, sides + side, job->error));
            weyl_gather_rows(job, sides[side], all, units.rows + first);
        }
        WEYL_TRY(multiply_block(job, sides[0], sides[1], weyl_row(*products, b)));
    }
    return WEYL_OK;
}

/// The lowest frequencies can hold most of a series, so each has a band to itself.
static int64_t end_of_band(int64_t first, int64_t rows) {
    const int64_t width = weyl_min(first / BAND_GROWTH, rows / EVEN_BANDS);
    return weyl_min(first + weyl_max(width, 1), rows);
}

weyl_status weyl_multiply_bands(weyl_job *job, weyl_scratch *keep, weyl_matrix x, weyl_matrix y,
                                weyl_matrix *products) {
    int64_t count = 0;
    for (int64_t first = 0; first < x.rows; first = end_of_band(first, x.rows))
        count++;
    WEYL_TRY(weyl_alloc_blank(job, keep, count, x.cols * y.cols, products));
    for (int64_t b = 0, first = 0; b < count; b++) {
        const int64_t rows = end_of_band(first, x.rows) - first;
        WEYL_TRY(multiply_block(job, weyl_rows_of(x, first, rows), weyl_rows_of(y, first, rows),
                                weyl_row(*products, b)));
        first += rows;
    }
    return WEYL_OK;
}
