// The sums of operator/nonzeros.h, along the stored lines.
#include "operator/nonzeros.h"

#include <float.h>
#include <math.h>

#include "linalg/basis.h"
#include "operator/sparse/passes.h"

/// In the orientation whose rows are the stored lines.
typedef struct {
    weyl_job *job;
    weyl_operator a;
    weyl_matrix left, right;
    weyl_matrix records; ///< For each part, one for each column and then one for its current row.
    weyl_nonzero_sums *sums;
} sparse_pass;

static void set_record(weyl_matrix records, int64_t at, weyl_matrix factor, int64_t line) {
    double *record = weyl_row(records, at);
    for (int64_t k = 0; k < records.cols; k++)
        record[k] = 0;
    for (int64_t k = 0; k < factor.rows; k++)
        record[WEYL_RECORD_FACTOR + k] = weyl_row(factor, k)[line];
}

static void sparse_part(void *context, int part, int parts) {
    const sparse_pass *pass = context;
    const weyl_operator *a = &pass->a;
    const weyl_sparse_kernels *kernels = &weyl_tables(pass->job)->sparse;
    const weyl_matrix records = weyl_rows_of(pass->records, part * (a->cols + 1), a->cols + 1);
    weyl_nonzero_sums sums = pass->sums[part];
    for (int64_t j = 0; j < a->cols; j++) {
        set_record(records, j, pass->right, j);
        weyl_row(records, j)[WEYL_RECORD_LEAST] = DBL_MAX;
        weyl_row(records, j)[WEYL_RECORD_SCALE] =
            weyl_scale_of(a) * weyl_scale_at(a->adjust.col_scale, j);
    }
    weyl_sparse_panel panel = weyl_start_sparse_panels(a, part, parts);
    while (weyl_next_sparse_panel(&panel, pass->job)) {
        for (int64_t i = panel.first; i < panel.first + panel.rows; i++) {
            set_record(records, a->cols, pass->left, i);
            const weyl_run_sums run =
                kernels->sum_nonzeros(weyl_sparse_of(a), i, weyl_scale_at(a->adjust.row_scale, i),
                                      weyl_row(records, a->cols), records.data, records.cols);
            sums.cross[0][i] = run.cross;
            sums.least[0][i] = run.least;
            sums.fourth += run.fourth;
        }
    }
    for (int64_t j = 0; j < a->cols; j++) {
        const double least = weyl_row(records, j)[WEYL_RECORD_LEAST];
        sums.cross[1][j] = weyl_row(records, j)[WEYL_RECORD_CROSS];
        sums.least[1][j] = least < DBL_MAX ? least : INFINITY;
    }
    pass->sums[part] = sums;
}

weyl_status weyl_sparse_nonzeros(const weyl_operator *a, weyl_job *job, weyl_matrix left,
                                 weyl_matrix right, weyl_scratch *keep, weyl_nonzero_sums *out) {
    WEYL_SCRATCH(scratch);
    const bool transposed = weyl_sparse_of(a)->by_columns;
    const int64_t rank = left.rows;
    sparse_pass pass = {job, transposed ? weyl_operator_transposed(*a) : *a,
                        transposed ? right : left, .right = transposed ? left : right};
    const int parts = weyl_sparse_parts(&pass.a, job, (double)(4 * rank + 32));
    const int64_t width = weyl_record_width(rank);
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, parts * (pass.a.cols + 1), width,
                               &pass.records, job->error));
    WEYL_TRY(weyl_sum_nonzeros_in_parts(job, &pass.a, parts, sparse_part, &pass, keep, &pass.sums));
    *out = transposed ? weyl_nonzero_sums_transposed(*pass.sums) : *pass.sums;
    return WEYL_OK;
}
