// The sums of operator/nonzeros.h, along the stored lines.
#include "operator/nonzeros.h"

#include <math.h>

#include "linalg/basis.h"
#include "linalg/product.h"
#include "operator/sparse/passes.h"

/// In the orientation whose rows are the stored lines.
typedef struct {
    weyl_job *job;
    weyl_operator a;
    weyl_matrix left, right; ///< One row for each row, and for each column.
    weyl_nonzero_sums *sums;
} sparse_pass;

__attribute__((always_inline)) static inline void
add_rows(weyl_type type, weyl_index_type index_type, const sparse_pass *pass,
         const weyl_sparse_panel *panel, weyl_nonzero_sums *sums) {
    const weyl_sparse s = *weyl_sparse_of(&pass->a);
    const weyl_adjust adjust = pass->a.adjust;
    const int64_t rank = pass->left.cols;
    for (int64_t i = panel->first; i < panel->first + panel->rows; i++) {
        const double *left = weyl_row(pass->left, i);
        const double factor = weyl_scale_at(adjust.row_scale, i);
        double cross = 0;
        double fourth = 0;
        double least = INFINITY;
        for (int64_t at = s.offsets[i]; at < s.offsets[i + 1]; at++) {
            const int64_t j = weyl_index_at(s.indices, index_type, at);
            const double *right = weyl_row(pass->right, j);
            const double z = weyl_value_at(s.values, type, at) * weyl_overall_scale(&adjust) *
                             factor * weyl_scale_at(adjust.col_scale, j);
            if (z == 0)
                continue;
            double x = 0;
#pragma omp simd reduction(+ : x)
            for (int64_t k = 0; k < rank; k++)
                x += left[k] * right[k];
            const double square = (z - x) * (z - x);
            cross += z * (z - 2 * x);
            fourth += square * square;
            least = square < least ? square : least;
            sums->cross[1][j] += z * (z - 2 * x);
            sums->least[1][j] = square < sums->least[1][j] ? square : sums->least[1][j];
        }
        sums->cross[0][i] = cross;
        sums->least[0][i] = least;
        sums->fourth += fourth;
    }
}

static void sparse_part(void *context, int part, int parts) {
    const sparse_pass *pass = context;
    weyl_nonzero_sums sums = pass->sums[part];
    weyl_sparse_panel panel = weyl_start_sparse_panels(&pass->a, part, parts);
    while (weyl_next_sparse_panel(&panel, pass->job))
        WEYL_WITH_TYPES(*weyl_sparse_of(&pass->a), add_rows, pass, &panel, &sums);
    pass->sums[part] = sums;
}

weyl_status weyl_sparse_nonzeros(const weyl_operator *a, weyl_job *job, weyl_matrix left,
                                 weyl_matrix right, weyl_scratch *keep, weyl_nonzero_sums *out) {
    WEYL_SCRATCH(scratch);
    const bool transposed = weyl_sparse_of(a)->by_columns;
    const int64_t rank = left.rows;
    sparse_pass pass = {.job = job, .a = transposed ? weyl_operator_transposed(*a) : *a};
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, pass.a.rows, rank, &pass.left, job->error));
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, pass.a.cols, rank, &pass.right, job->error));
    if (rank > 0) {
        weyl_copy(job, transposed ? pass.right : pass.left, weyl_transposed(left));
        weyl_copy(job, transposed ? pass.left : pass.right, weyl_transposed(right));
    }
    const int parts = weyl_sparse_parts(&pass.a, job, (double)(4 * rank + 32));
    WEYL_TRY(weyl_sum_nonzeros_in_parts(job, &pass.a, parts, sparse_part, &pass, keep, &pass.sums));
    *out = transposed ? weyl_nonzero_sums_transposed(*pass.sums) : *pass.sums;
    return WEYL_OK;
}
