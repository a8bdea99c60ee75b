#include "operator/profile.h"

#include <math.h>
#include <string.h>

#include "linalg/basis.h"

void weyl_sum_energies(weyl_matrix vectors, const double *squares, int64_t step,
                       weyl_matrix energies) {
    double *leverage = weyl_row(energies, WEYL_LEVERAGE);
    double *fitted = weyl_row(energies, WEYL_FITTED);
    double *precision = weyl_row(energies, WEYL_PRECISION);
    for (int64_t line = 0; line < WEYL_ENERGIES; line++)
        memset(weyl_row(energies, line), 0, (size_t)energies.cols * sizeof(double));
    for (int64_t k = 0; k < vectors.rows; k++) {
        const double *x = weyl_row(vectors, k);
        const double inverse = 1 / squares[k];
        for (int64_t i = 0; i < energies.cols; i++) {
            const double share = x[i * step] * x[i * step];
            leverage[i] += share;
            fitted[i] += share * squares[k];
            precision[i] += share * inverse;
        }
    }
}

int64_t weyl_peak(const double *x, int64_t length) {
    int64_t peak = 0;
    double largest = 0;
    for (int64_t i = 0; i < length; i++) {
        if (fabs(x[i]) > largest) {
            largest = fabs(x[i]);
            peak = i;
        }
    }
    return peak;
}

weyl_status weyl_profile_block(weyl_job *job, const weyl_operator *block, int64_t first,
                               weyl_matrix x, const double *squares, bool with_gram,
                               const weyl_profile *profile) {
    WEYL_SCRATCH(scratch);
    const int64_t k = x.rows;
    weyl_matrix image;
    double *gram = NULL;
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, k, block->rows, &image, job->error));
    WEYL_ALLOC(gram, &scratch, k, k, job->error);
    WEYL_TRY(weyl_multiply(job, block, &x, &image, NULL));
    if (with_gram) {
        weyl_dots(job, image, image, gram);
        weyl_kernels_for(job, WEYL_FLOAT64)->accumulate(profile->gram.data, gram, k * k);
    }
    for (int64_t i = 0; i < k; i++) {
        const int64_t peak = weyl_peak(weyl_row(image, i), image.cols);
        const double square = pow(weyl_row(image, i)[peak], 2);
        if (square > profile->peak_squares[i]) {
            profile->peak_squares[i] = square;
            profile->peak_places[i] = (double)(first + peak);
        }
    }
    if (profile->energies.rows * profile->energies.cols == 0)
        return WEYL_OK;
    const int64_t skipped = weyl_round_up(first, profile->step) - first;
    weyl_sum_energies(weyl_block_of(image, 0, skipped, k, image.cols - skipped), squares,
                      profile->step, profile->energies);
    return WEYL_OK;
}

weyl_status weyl_profile_image(weyl_job *job, const weyl_operator *a, weyl_matrix x,
                               const double *squares, int64_t step, bool with_gram,
                               weyl_scratch *keep, weyl_profile *profile) {
    *profile = (weyl_profile){.step = step};
    if (a->backend->profile)
        return a->backend->profile(a, job, x, squares, with_gram, keep, profile);
    double *sums = NULL;
    weyl_matrix energies;
    WEYL_ALLOC_ZEROS(sums, keep, x.rows + 2, x.rows, job->error);
    WEYL_TRY(weyl_alloc_matrix(keep, WEYL_FLOAT64, step > 0 ? WEYL_ENERGIES : 0,
                               weyl_multiples_below(a->rows, step), &energies, job->error));
    *profile = weyl_profile_in(sums, x.rows, step, energies);
    const int64_t height = a->data.data ? WEYL_BLOCK_BYTES / 8 / a->cols + 1 : a->rows;
    const int64_t passes = job->pass_count + 1;
    for (int64_t row = 0; row < a->rows; row += height) {
        weyl_operator block = *a;
        block.rows = weyl_min(height, a->rows - row);
        block.adjust = weyl_adjust_from(a->adjust, row, 0);
        if (a->data.data)
            block.data = weyl_rows_of(a->data, row, block.rows);
        const int64_t before = weyl_multiples_below(row, step);
        weyl_profile own = *profile;
        own.energies = weyl_block_of(energies, 0, before, energies.rows,
                                     weyl_multiples_below(row + block.rows, step) - before);
        WEYL_TRY(weyl_profile_block(job, &block, row, x, squares, with_gram, &own));
    }
    job->pass_count = passes;
    return WEYL_OK;
}
