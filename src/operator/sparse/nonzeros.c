// The sums of operator/nonzeros.h, along the stored lines.
#include "operator/nonzeros.h"

#include <math.h>

#include "linalg/basis.h"
#include "linalg/product.h"
#include "operator/sparse/passes.h"

enum { ENTRIES_AHEAD = 24 }; // Enough to hide a fetch from the last cache.

/// What an entry needs of its column lies together: these, and then the column of `right`.
enum { CROSS, LEAST, SCALE, FACTORS };

/// In the orientation whose rows are the stored lines.
typedef struct {
    weyl_job *job;
    weyl_operator a;
    weyl_matrix left;    ///< One row for each row.
    weyl_matrix columns; ///< One row for each column, for each part.
    weyl_nonzero_sums *sums;
} sparse_pass;

__attribute__((always_inline)) static inline void
add_rows(weyl_type type, weyl_index_type index_type, const sparse_pass *pass,
         const weyl_sparse_panel *panel, weyl_matrix columns, weyl_nonzero_sums *sums) {
    const weyl_sparse s = *weyl_sparse_of(&pass->a);
    const int64_t last = weyl_stored(&s) - 1;
    const int64_t rank = pass->left.cols;
    for (int64_t i = panel->first; i < panel->first + panel->rows; i++) {
        const double *left = weyl_row(pass->left, i);
        const double factor = weyl_scale_at(pass->a.adjust.row_scale, i);
        weyl_run_sums run = {.least = INFINITY};
        for (int64_t at = s.offsets[i]; at < s.offsets[i + 1]; at++) {
            const double *ahead = weyl_row(
                columns, weyl_index_at(s.indices, index_type, weyl_min(at + ENTRIES_AHEAD, last)));
            __builtin_prefetch(ahead);
            __builtin_prefetch(ahead + columns.cols - 1);
            double *column = weyl_row(columns, weyl_index_at(s.indices, index_type, at));
            const double z = weyl_value_at(s.values, type, at) * column[SCALE] * factor;
            if (z == 0)
                continue;
            double halves[2] = {0, rank % 2 ? left[rank - 1] * column[FACTORS + rank - 1] : 0};
            for (int64_t k = 0; k + 1 < rank; k += 2) {
                halves[0] += left[k] * column[FACTORS + k];
                halves[1] += left[k + 1] * column[FACTORS + k + 1];
            }
            const double x = halves[0] + halves[1];
            const double square = (z - x) * (z - x);
            run.cross += z * (z - 2 * x);
            run.least = square < run.least ? square : run.least;
            run.fourth += square * square;
            column[CROSS] += z * (z - 2 * x);
            column[LEAST] = square < column[LEAST] ? square : column[LEAST];
        }
        sums->cross[0][i] = run.cross;
        sums->least[0][i] = run.least;
        sums->fourth += run.fourth;
    }
}

static void sparse_part(void *context, int part, int parts) {
    const sparse_pass *pass = context;
    const weyl_operator *a = &pass->a;
    const weyl_matrix columns = weyl_rows_of(pass->columns, part * a->cols, a->cols);
    weyl_nonzero_sums sums = pass->sums[part];
    for (int64_t j = 0; j < a->cols; j++) {
        double *column = weyl_row(columns, j);
        column[CROSS] = 0;
        column[LEAST] = INFINITY;
        column[SCALE] = weyl_scale_of(a) * weyl_scale_at(a->adjust.col_scale, j);
    }
    weyl_sparse_panel panel = weyl_start_sparse_panels(a, part, parts);
    while (weyl_next_sparse_panel(&panel, pass->job))
        WEYL_WITH_TYPES(*weyl_sparse_of(a), add_rows, pass, &panel, columns, &sums);
    for (int64_t j = 0; j < a->cols; j++) {
        sums.cross[1][j] = weyl_row(columns, j)[CROSS];
        sums.least[1][j] = weyl_row(columns, j)[LEAST];
    }
    pass->sums[part] = sums;
}

weyl_status weyl_sparse_nonzeros(const weyl_operator *a, weyl_job *job, weyl_matrix left,
                                 weyl_matrix right, weyl_scratch *keep, weyl_nonzero_sums *out) {
    WEYL_SCRATCH(scratch);
    const bool transposed = weyl_sparse_of(a)->by_columns;
    const int64_t rank = left.rows;
    sparse_pass pass = {.job = job, .a = transposed ? weyl_operator_transposed(*a) : *a};
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, pass.a.rows, rank, &pass.left, job->error));
    const int parts = weyl_sparse_parts(&pass.a, job, (double)(4 * rank + 32));
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, parts * pass.a.cols, FACTORS + rank,
                               &pass.columns, job->error));
    if (rank > 0)
        weyl_copy(job, pass.left, weyl_transposed(transposed ? right : left));
    for (int part = 0; rank > 0 && part < parts; part++)
        weyl_copy(job, weyl_block_of(pass.columns, part * pass.a.cols, FACTORS, pass.a.cols, rank),
                  weyl_transposed(transposed ? left : right));
    WEYL_TRY(weyl_sum_nonzeros_in_parts(job, &pass.a, parts, sparse_part, &pass, keep, &pass.sums));
    *out = transposed ? weyl_nonzero_sums_transposed(*pass.sums) : *pass.sums;
    return WEYL_OK;
}
