#include "operator/nonzeros.h"

#include <math.h>

#include "linalg/basis.h"

enum { TILE_COLS = 256, TILE_ROWS = 16 }; // Two tiles of doubles take 64 KiB.

static weyl_status start_lines(weyl_job *job, int64_t count, int side, weyl_scratch *keep,
                               weyl_nonzero_sums *sums) {
    WEYL_ALLOC(sums->cross[side], keep, 2, count, job->error);
    sums->least[side] = sums->cross[side] + count;
    for (int64_t i = 0; i < count; i++) {
        sums->cross[side][i] = 0;
        sums->least[side][i] = INFINITY;
    }
    return WEYL_OK;
}

weyl_status weyl_sum_nonzeros_in_parts(weyl_job *job, const weyl_operator *a, int parts,
                                       weyl_part_function *function, void *context,
                                       weyl_scratch *keep, weyl_nonzero_sums **sums) {
    WEYL_ALLOC_ZEROS(*sums, keep, parts, 1, job->error);
    weyl_nonzero_sums *all = *sums;
    WEYL_TRY(start_lines(job, a->rows, 0, keep, all));
    for (int part = 0; part < parts; part++) {
        all[part] = *all;
        WEYL_TRY(start_lines(job, a->cols, 1, keep, all + part));
    }
    weyl_parallel(job, parts, function, context);
    for (const weyl_nonzero_sums *own = all + 1; own < all + parts; own++) {
        all->fourth += own->fourth;
        for (int64_t j = 0; j < a->cols; j++) {
            all->cross[1][j] += own->cross[1][j];
            all->least[1][j] = fmin(all->least[1][j], own->least[1][j]);
        }
    }
    job->pass_count++;
    return weyl_poll(job, NAN);
}

typedef struct {
    weyl_job *job;
    const weyl_operator *a;
    weyl_matrix left, right;
    weyl_matrix tiles; ///< For each part, one of entries and one of their estimates.
    weyl_nonzero_sums *sums;
} dense_pass;

static void add_run(const weyl_job *job, const double *z, const double *x, int64_t row, int64_t col,
                    int64_t count, weyl_nonzero_sums *sums) {
    const weyl_run_sums run =
        weyl_tables(job)->sum_nonzeros(z, x, count, sums->cross[1] + col, sums->least[1] + col);
    sums->cross[0][row] += run.cross;
    sums->least[0][row] = run.least < sums->least[0][row] ? run.least : sums->least[0][row];
    sums->fourth += run.fourth;
}

static void dense_part(void *context, int part, int parts) {
    const dense_pass *d = context;
    const weyl_kernels *kernels = weyl_kernels_for(d->job, WEYL_FLOAT64);
    const int64_t k = d->left.rows;
    const int64_t end = weyl_split(d->a->rows, 1, part + 1, parts);
    weyl_nonzero_sums sums = d->sums[part];
    for (int64_t row = weyl_split(d->a->rows, 1, part, parts);
         row < end && weyl_proceed(d->job, NAN); row += TILE_ROWS) {
        for (int64_t col = 0; col < d->a->cols; col += TILE_COLS) {
            const int64_t rows = weyl_min(TILE_ROWS, end - row);
            const int64_t cols = weyl_min(TILE_COLS, d->a->cols - col);
            const weyl_matrix z = weyl_block_of(d->tiles, 2L * part * TILE_ROWS, 0, rows, cols);
            const weyl_matrix x =
                weyl_block_of(d->tiles, (2L * part + 1) * TILE_ROWS, 0, rows, cols);
            (void)weyl_read(d->job, d->a, row, col, z); // From memory.
            if (k > 0) {
                const weyl_matrix left = weyl_transposed(weyl_cols_of(d->left, row, rows));
                kernels->combine(weyl_lines_of(x), &left,
                                 weyl_lines_of(weyl_cols_of(d->right, col, cols)), cols, false,
                                 NULL);
            }
            for (int64_t i = 0; i < rows; i++)
                add_run(d->job, weyl_row(z, i), weyl_row(x, i), row + i, col, cols, &sums);
        }
    }
    d->sums[part] = sums;
}

weyl_status weyl_sum_nonzeros(weyl_job *job, const weyl_operator *a, weyl_matrix left,
                              weyl_matrix right, weyl_scratch *keep, weyl_nonzero_sums *out) {
    WEYL_SCRATCH(scratch);
    if (a->backend->nonzeros)
        return a->backend->nonzeros(a, job, left, right, keep, out);
    const bool transposed = !weyl_stored_by_rows(&a->data);
    const weyl_operator by_rows = transposed ? weyl_operator_transposed(*a) : *a;
    const int parts =
        weyl_parts(job, (double)a->rows * (double)a->cols * (double)(2 * left.rows + 32));
    dense_pass d = {job, &by_rows, transposed ? right : left, .right = transposed ? left : right};
    WEYL_TRY(weyl_alloc_blank(job, &scratch, 2L * parts * TILE_ROWS,
                              weyl_min(TILE_COLS, by_rows.cols), &d.tiles));
    WEYL_TRY(weyl_sum_nonzeros_in_parts(job, &by_rows, parts, dense_part, &d, keep, &d.sums));
    *out = transposed ? weyl_nonzero_sums_transposed(*d.sums) : *d.sums;
    return WEYL_OK;
}
