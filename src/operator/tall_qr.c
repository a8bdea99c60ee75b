// Each thread folds cache-sized blocks of rows into a triangle of its own, and the triangles are
// then folded into one. A block is stored by columns. Reflector j is I - tau_j w w', where w is 1
// in row j of the triangle and column j of the block below it.
#include "operator/tall_qr.h"

#include <math.h>

#include "linalg/basis.h"
#include "linalg/product.h"

enum { PANEL = 12, HEIGHT = 256 };

typedef struct {
    weyl_matrix triangle, block;
    double *weights; ///< Room for PANEL numbers for each column.
} folder;

typedef struct {
    weyl_job *job;
    const weyl_operator *a;
    folder *folders;
} factoring;

/// Clears column j of the block into the triangle, and returns tau.
static double make_reflector(const folder *f, int64_t j) {
    double *x = weyl_row(f->block, j);
    double *top = weyl_row(f->triangle, j) + j;
    const double below = weyl_dot(x, x, f->block.cols);
    if (below < 0x1p-900)
        return 0;
    const double length = -copysign(sqrt(*top * *top + below), *top);
    const double tau = (length - *top) / length;
    weyl_scale(x, f->block.cols, 1 / (*top - length));
    *top = length;
    return tau;
}

/// Applies the `count` reflectors from `first` on to the columns after them, up to `end`.
static void reflect(const weyl_job *job, const folder *f, const double *taus, int64_t first,
                    int64_t count, int64_t end) {
    const int64_t next = first + count;
    if (next >= end)
        return;
    const weyl_matrix reflectors = weyl_rows_of(f->block, first, count);
    const weyl_matrix rest = weyl_rows_of(f->block, next, end - next);
    double overlaps[PANEL * PANEL];
    if (count > 1)
        weyl_dots(job, reflectors, reflectors, overlaps);
    weyl_dots(job, rest, reflectors, f->weights);
    const weyl_matrix weights = weyl_doubles(f->weights, count, rest.rows);
    for (int64_t i = 0; i < count; i++) {
        double *w = weyl_row(weights, i);
        double *top = weyl_row(f->triangle, first + i) + next;
        for (int64_t earlier = 0; earlier < i; earlier++)
            for (int64_t c = 0; c < rest.rows; c++)
                w[c] += overlaps[i * count + earlier] * weyl_row(weights, earlier)[c];
        for (int64_t c = 0; c < rest.rows; c++) {
            w[c] = -taus[i] * (w[c] + top[c]);
            top[c] += w[c];
        }
    }
    const weyl_matrix transposed = weyl_transposed(weights);
    weyl_kernels_for(job, WEYL_FLOAT64)
        ->combine(weyl_lines_of(rest), &transposed, weyl_lines_of(reflectors), rest.cols, true,
                  NULL);
}

static void fold(const weyl_job *job, const folder *f) {
    const int64_t n = f->triangle.cols;
    for (int64_t first = 0; first < n; first += PANEL) {
        const int64_t end = weyl_min(first + PANEL, n);
        double taus[PANEL];
        for (int64_t j = first; j < end; j++) {
            taus[j - first] = make_reflector(f, j);
            reflect(job, f, taus + j - first, j, 1, end);
        }
        reflect(job, f, taus, first, end - first, n);
    }
}

static void fold_rows(weyl_job *job, const weyl_operator *a, int64_t first, int64_t end, folder f) {
    for (int64_t row = first; row < end; row += HEIGHT) {
        if (!weyl_proceed(job, (double)(row - first) / (double)(end - first)))
            return;
        f.block.cols = weyl_min(HEIGHT, end - row);
        const weyl_matrix rows = weyl_transposed(f.block);
        (void)weyl_read(job, a, row, 0, rows); // Reads that can fail come with a `qr` of their own.
        fold(job, &f);
    }
}

static void fold_part(void *context, int part, int parts) {
    const factoring *f = context;
    fold_rows(f->job, f->a, weyl_split(f->a->rows, HEIGHT, part, parts),
              weyl_split(f->a->rows, HEIGHT, part + 1, parts), f->folders[part]);
}

weyl_status weyl_tall_qr(weyl_job *job, const weyl_operator *a, double *r) {
    const int64_t n = a->cols;
    if (a->backend->qr)
        return a->backend->qr(a, job, r);
    WEYL_SCRATCH(scratch);
    // Folding in another thread's triangle costs as much as n rows do.
    const int worthwhile = weyl_parts(job, (double)a->rows * (double)n * (double)(n + 8));
    const int parts = (int)weyl_min(worthwhile, (int64_t)sqrt((double)a->rows / (double)n) + 1);
    factoring f = {.job = job, .a = a};
    WEYL_ALLOC(f.folders, &scratch, parts, 1, job->error);
    for (folder *own = f.folders; own < f.folders + parts; own++) {
        double *zeros = NULL;
        WEYL_ALLOC_ZEROS(zeros, &scratch, n + PANEL, n, job->error);
        own->triangle = weyl_doubles(zeros, n, n);
        own->weights = zeros + n * n;
        WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, n, HEIGHT, &own->block, job->error));
    }
    job->stage = "QR";
    weyl_parallel(job, parts, fold_part, &f);
    for (int part = 1; part < parts; part++) {
        const weyl_operator triangle = weyl_dense(f.folders[part].triangle);
        fold_rows(job, &triangle, 0, n, f.folders[0]);
    }
    weyl_copy(job, weyl_doubles(r, n, n), f.folders->triangle);
    return weyl_poll(job, NAN);
}
