#include "operator/extremes.h"

#include <math.h>

#include "linalg/basis.h"
#include "operator/stream/stream.h"

enum { BLOCK_ENTRIES = 1 << 14 };

static weyl_status take_extremes(weyl_job *job, weyl_scratch *keep, int64_t count,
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

static inline void include(double value, const weyl_extremes *lines, int64_t line) {
    lines->least[line] = value < lines->least[line] ? value : lines->least[line];
    lines->greatest[line] = value > lines->greatest[line] ? value : lines->greatest[line];
}

/// `a` is not turned.
static weyl_status ask_stream(weyl_job *job, const weyl_operator *a, weyl_scratch *keep,
                              weyl_extremes *rows, weyl_extremes *cols) {
    weyl_block_request pass = weyl_pass_over(a, WEYL_PASS_EXTREMES);
    weyl_block_reply answer = {0};
    pass.step = rows != NULL;
    WEYL_TRY(weyl_run_pass(job, a->stream, &pass, keep, &answer));
    if (rows)
        *rows = (weyl_extremes){weyl_row(answer.per_row, 0), weyl_row(answer.per_row, 1)};
    if (cols)
        *cols = (weyl_extremes){answer.reduced, answer.reduced + a->cols};
    return WEYL_OK;
}

weyl_status weyl_find_extremes(weyl_job *job, const weyl_operator *a, weyl_scratch *keep,
                               weyl_extremes *rows, weyl_extremes *cols) {
    if (a->stream) {
        const weyl_operator tall = weyl_unturned(a);
        const bool turned = weyl_is_turned(a);
        return ask_stream(job, &tall, keep, turned ? cols : rows, turned ? rows : cols);
    }
    WEYL_SCRATCH(scratch);
    weyl_matrix block;
    WEYL_TRY(take_extremes(job, keep, a->rows, rows));
    WEYL_TRY(take_extremes(job, keep, a->cols, cols));
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, BLOCK_ENTRIES / a->cols + 1, a->cols, &block,
                              job->error));
    for (int64_t row = 0; row < a->rows; row += block.rows) {
        block.rows = weyl_min(block.rows, a->rows - row);
        a->backend->read(a, job, row, 0, &block);
        for (int64_t i = 0; i < block.rows; i++) {
            const double *x = weyl_row(block, i);
            for (int64_t j = 0; rows && j < a->cols; j++)
                include(x[j], rows, row + i);
            for (int64_t j = 0; cols && j < a->cols; j++)
                include(x[j], cols, j);
        }
        WEYL_TRY(weyl_poll(job, (double)row / (double)a->rows));
    }
    return WEYL_OK;
}
