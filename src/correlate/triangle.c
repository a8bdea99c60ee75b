// Each thread folds cache-sized blocks of rows into a triangle of its own by Householder
// reflections, and the triangles are then folded into one (Demmel, Grigori, Hoemmen, Langou 2012).
#include "correlate/triangle.h"

#include <math.h>

#include "correlate/algebra.h"

enum { HEIGHT = 256, PANEL = 24 };

// A square that no result can feel. Skipping it keeps subnormal numbers away.
static const double NEGLIGIBLE = 1e-60;

/// Reflection j is along heads[j] at row j of `r`, with column j of the block below it.
typedef struct {
    const weyl_job *job;
    weyl_matrix r;
    weyl_matrix columns; ///< Of the block, as rows.
    double *heads;
    double *gains; ///< -2 over each normal's squared length.
    double *shares;
} folding;

static void make_reflection(const folding *f, int64_t j) {
    const double *column = weyl_row(f->columns, j);
    const double square = weyl_dot(column, column, f->columns.cols);
    double *pivot = weyl_row(f->r, j) + j;
    f->heads[j] = f->gains[j] = 0;
    if (square < NEGLIGIBLE)
        return;
    const double length = copysign(sqrt(*pivot * *pivot + square), *pivot);
    f->heads[j] = *pivot + length;
    f->gains[j] = -1 / (length * f->heads[j]);
    *pivot = -length;
}

/// Applies `count` reflections from `first` to the `width` columns that follow them.
static void reflect(const folding *f, int64_t first, int64_t count, int64_t width) {
    const weyl_kernels *kernels = weyl_kernels_for(f->job, WEYL_FLOAT64);
    const weyl_matrix normals = weyl_rows_of(f->columns, first, count);
    const weyl_matrix rest = weyl_rows_of(f->columns, first + count, width);
    const weyl_matrix shares = weyl_doubles(f->shares, count, width);
    double overlaps[PANEL * PANEL];
    if (count > 1)
        weyl_dots(f->job, normals, normals, overlaps);
    weyl_dots(f->job, rest, normals, f->shares);
    for (int64_t i = 0; i < count; i++) {
        const weyl_matrix earlier = weyl_doubles(overlaps + i * count, 1, i);
        if (i > 0)
            kernels->combine(weyl_lines_of(weyl_rows_of(shares, i, 1)), &earlier,
                             weyl_lines_of(weyl_rows_of(shares, 0, i)), width, true, NULL);
        double *restrict share = weyl_row(shares, i);
        double *restrict row = weyl_row(f->r, first + i) + first + count;
        const double head = f->heads[first + i];
        const double gain = f->gains[first + i];
        for (int64_t j = 0; j < width; j++) {
            share[j] = (share[j] + head * row[j]) * gain;
            row[j] += head * share[j];
        }
    }
    const weyl_matrix weights = weyl_transposed(shares);
    kernels->combine(weyl_lines_of(rest), &weights, weyl_lines_of(normals), rest.cols, true, NULL);
}

static void fold_columns(const folding *f, int64_t first, int64_t count) {
    while (count > 1) {
        const int64_t left = weyl_min(PANEL, count / 2);
        fold_columns(f, first, left);
        reflect(f, first, left, count - left);
        first += left;
        count -= left;
    }
    make_reflection(f, first);
}

typedef struct {
    weyl_job *job;
    const weyl_operator *a;
    folding *foldings;
} pass;

static void fold_part(void *context, int part, int parts) {
    const pass *p = context;
    folding f = p->foldings[part];
    const int64_t top = weyl_split(p->a->rows, HEIGHT, part, parts);
    const int64_t end = weyl_split(p->a->rows, HEIGHT, part + 1, parts);
    for (int64_t row = top;
         row < end && weyl_proceed(p->job, (double)(row - top) / (double)(end - top));
         row += HEIGHT) {
        f.columns.cols = weyl_min(HEIGHT, end - row);
        const weyl_matrix block = weyl_transposed(f.columns);
        p->a->passes->read(p->a, p->job, row, 0, &block);
        fold_columns(&f, 0, p->a->cols);
    }
}

weyl_status weyl_add_rows(weyl_job *job, const weyl_operator *a, weyl_matrix r) {
    WEYL_SCRATCH(scratch);
    const int64_t n = a->cols;
    // A part with fewer rows would cost more to merge than it saves.
    const int parts = (int)weyl_min(weyl_parts(job, (double)a->rows * (double)n * (double)n),
                                    (int64_t)sqrt((double)a->rows / (double)n + 1));
    pass p = {.job = job, .a = a};
    WEYL_TAKE(p.foldings, &scratch, parts, 1, job->error);
    for (folding *f = p.foldings; f < p.foldings + parts; f++) {
        *f = (folding){.job = job, .r = r};
        if (f > p.foldings)
            WEYL_TRY(weyl_take_blank(job, &scratch, n, n, &f->r));
        WEYL_TRY(weyl_take_lines(&scratch, WEYL_FLOAT64, n, HEIGHT, &f->columns, job->error));
        WEYL_TAKE(f->heads, &scratch, 2 + PANEL, n, job->error);
        f->gains = f->heads + n;
        f->shares = f->gains + n;
    }
    weyl_parallel(job, parts, fold_part, &p);
    for (int part = 1; part < parts; part++) {
        const weyl_operator other = weyl_dense(p.foldings[part].r);
        fold_part(&(pass){job, &other, p.foldings}, 0, 1);
    }
    return weyl_poll(job, 1);
}
