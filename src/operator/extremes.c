#include "operator/extremes.h"

#include <math.h>

#include "linalg/basis.h"

enum { BLOCK_ENTRIES = 1 << 14 };

weyl_status weyl_start_extremes(weyl_job *job, weyl_scratch *keep, int64_t count,
                                weyl_extremes *lines) {
    if (!lines)
        return WEYL_OK;
    WEYL_ALLOC(lines->least, keep, 2, count, job->error);
    lines->greatest = lines->least + count;
    for (int64_t i = 0; i < count; i++) {
        lines->least[i] = INFINITY;
        lines->greatest[i] = -INFINITY;
    }
    return WEYL_OK;
}

weyl_status weyl_read_extremes(weyl_job *job, const weyl_operator *a, weyl_scratch *keep,
                               weyl_extremes *rows, weyl_extremes *cols) {
    WEYL_SCRATCH(scratch);
    weyl_matrix block;
    WEYL_TRY(weyl_start_extremes(job, keep, a->rows, rows));
    WEYL_TRY(weyl_start_extremes(job, keep, a->cols, cols));
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, BLOCK_ENTRIES / a->cols + 1, a->cols, &block,
                              job->error));
    for (int64_t row = 0; row < a->rows; row += block.rows) {
        block.rows = weyl_min(block.rows, a->rows - row);
        WEYL_TRY(weyl_read(job, a, row, 0, block));
        for (int64_t i = 0; i < block.rows; i++) {
            const double *x = weyl_row(block, i);
            for (int64_t j = 0; rows && j < a->cols; j++)
                weyl_include(x[j], rows, row + i);
            for (int64_t j = 0; cols && j < a->cols; j++)
                weyl_include(x[j], cols, j);
        }
        WEYL_TRY(weyl_poll(job, (double)row / (double)a->rows));
    }
    return WEYL_OK;
}

weyl_status weyl_find_extremes(weyl_job *job, const weyl_operator *a, weyl_scratch *keep,
                               weyl_extremes *rows, weyl_extremes *cols) {
    return a->backend->extremes ? a->backend->extremes(a, job, keep, rows, cols)
                                : weyl_read_extremes(job, a, keep, rows, cols);
}
