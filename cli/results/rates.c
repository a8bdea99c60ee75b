#include "results/rates.h"

#include "files/files.h"
#include "linalg/basis.h"
#include "operator/open.h"
#include "options/settings.h"

typedef struct {
    weyl_job job; ///< It reports nothing, as the writer does.
    const weyl_denoise_result *model;
    weyl_operator counts;
    weyl_matrix evidence;
} rating;

static weyl_status read_rows(const rating *r, int64_t first, int64_t count, weyl_scratch *keep,
                             weyl_matrix *rows, weyl_error *error) {
    WEYL_TRY(weyl_alloc_matrix(keep, r->counts.type, count, r->counts.cols, rows, error));
    return weyl_read(&r->job, &r->counts, first, 0, *rows);
}

static weyl_status sum_evidence(rating *r, weyl_scratch *keep, weyl_error *error) {
    const int64_t cols = r->counts.cols;
    const int64_t height = WEYL_BLOCK_BYTES / (int64_t)sizeof(double) / cols + 1;
    double *numbers = NULL;
    WEYL_ALLOC_ZEROS(numbers, keep, 2L * WEYL_DISPERSIONS, cols, error);
    r->evidence = weyl_doubles(numbers, WEYL_DISPERSIONS, cols);
    const weyl_matrix part =
        weyl_doubles(numbers + WEYL_DISPERSIONS * cols, WEYL_DISPERSIONS, cols);
    const weyl_run run = cli_run();
    for (int64_t first = 0; first < r->counts.rows; first += height) {
        WEYL_SCRATCH(scratch);
        weyl_matrix rows;
        WEYL_TRY(
            read_rows(r, first, weyl_min(height, r->counts.rows - first), &scratch, &rows, error));
        WEYL_TRY(weyl_dispersion_evidence(r->model, &rows, &part, &run, error));
        weyl_kernels_for(&r->job, WEYL_FLOAT64)
            ->accumulate(numbers, part.data, WEYL_DISPERSIONS * cols);
    }
    return WEYL_OK;
}

static weyl_status fill_rates(void *context, int64_t first_row, const weyl_matrix *block,
                              weyl_error *error) {
    WEYL_SCRATCH(scratch);
    const rating *r = context;
    weyl_matrix rows;
    WEYL_TRY(read_rows(r, first_row, block->rows, &scratch, &rows, error));
    return weyl_rates(r->model, &rows, &r->evidence, block, &r->job.run, error);
}

weyl_status cli_write_rates(const char *path, const weyl_table *input,
                            const weyl_denoise_result *model, weyl_error *error) {
    WEYL_SCRATCH(scratch);
    if (!path)
        return WEYL_OK;
    rating r = {.model = model, .counts = weyl_dense(input->matrix)};
    WEYL_TRY(weyl_start(&r.job, &(weyl_run){.threads = cli_run().threads}, error));
    if (input->sparse.offsets)
        WEYL_TRY(weyl_sparse_operator(&r.job, &input->sparse, &scratch, &r.counts));
    WEYL_TRY(sum_evidence(&r, &scratch, error));
    const weyl_rows rates = {.type = input->matrix.type,
                             .rows = model->rows,
                             .cols = model->cols,
                             .fill = fill_rates,
                             .context = &r,
                             .like = input};
    const weyl_run run = cli_begin_writing(path);
    return weyl_write_table(path, &rates, &run, error);
}
