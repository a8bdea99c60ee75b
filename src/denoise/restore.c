// Putting back the lines that were set aside. A copy gets its original's estimate, and constant
// lines come back as they were, which can add components.
#include <math.h>
#include <string.h>

#include "denoise/factors.h"
#include "linalg/basis.h"
#include "linalg/finite.h"
#include "linalg/product.h"

enum { MOST_ADDED = 3 };

static bool is_constant(const weyl_line_set *lines, int64_t index) {
    return lines->source && lines->source[index] == WEYL_CONSTANT_LINE;
}

/// Zeroes the entries of dead lines or, with `copies`, gives copies their originals' entries.
static void fill_lines(const weyl_line_set *lines, weyl_matrix vectors, bool copies) {
    for (int64_t i = 0; lines->source && i < vectors.rows; i++) {
        double *x = weyl_row(vectors, i);
        for (int64_t j = 0; j < vectors.cols; j++)
            if (lines->source[j] != j)
                x[j] = copies && lines->source[j] >= 0 ? x[lines->source[j]] : 0;
    }
}

typedef enum { COLUMN_VALUES, ROW_VALUES, ROW_MEANS } addition;

/// Writes one of the exact components as number `f->weights.rank`, and counts it unless it is zero.
static void add_component(const weyl_problem *p, addition kind, weyl_factors *f) {
    const int64_t at = f->weights.rank;
    const double scale = weyl_scale_of(&p->a);
    const double *mean = p->a.adjust.col_shift;
    double *left = weyl_row(f->left, at);
    double *right = weyl_row(f->right, at);
    for (int64_t i = 0; i < p->a.rows; i++) {
        const bool constant = is_constant(&p->rows, i);
        left[i] = kind == COLUMN_VALUES ? 1
                  : !constant           ? 0
                  : kind == ROW_VALUES  ? weyl_get(&p->a.data, i, 0) * scale
                                        : -1;
    }
    for (int64_t j = 0; j < p->a.cols; j++) {
        const double shift = mean ? mean[j] : 0;
        if (is_constant(&p->cols, j))
            right[j] = kind == COLUMN_VALUES ? weyl_get(&p->a.data, 0, j) * scale - shift : 0;
        else
            right[j] = kind == ROW_VALUES ? 1 : kind == ROW_MEANS ? shift : 0;
    }
    const double square = weyl_dot(right, right, p->a.cols);
    if (square == 0 || weyl_dot(left, left, p->a.rows) == 0)
        return;
    // A new row has the constant columns too, and is never one of the constant rows.
    for (int64_t j = 0; j < p->a.cols; j++)
        weyl_row(f->projection, at)[j] = kind == COLUMN_VALUES ? right[j] / square : 0;
    f->weights.s[at] = f->weights.left_cosines[at] = f->weights.right_cosines[at] = 1;
    f->weights.rank++;
}

weyl_status weyl_restore_lines(weyl_problem *p, weyl_factors *f) {
    if (!p->rows.source && !p->cols.source)
        return WEYL_OK;
    const int64_t k = f->weights.rank;
    fill_lines(&p->rows, f->left, true);
    fill_lines(&p->cols, f->right, true);
    fill_lines(&p->cols, f->projection, false);
    if (p->rows.live > 0 && p->cols.live > 0)
        f->weights.loss *= (1 + (double)p->rows.copies / (double)p->rows.live) *
                           (1 + (double)p->cols.copies / (double)p->cols.live);

    weyl_factors all;
    WEYL_TRY(weyl_take_factors(p, k + MOST_ADDED, &all));
    all.weights.rank = k;
    for (addition kind = COLUMN_VALUES; kind <= ROW_MEANS; kind++)
        add_component(p, kind, &all);
    if (all.weights.rank == k && p->rows.copies + p->cols.copies == 0)
        return WEYL_OK;
    weyl_copy(p->job, weyl_rows_of(all.left, 0, k), f->left);
    weyl_copy(p->job, weyl_rows_of(all.right, 0, k), f->right);
    weyl_copy(p->job, weyl_rows_of(all.projection, 0, k), f->projection);
    memcpy(all.weights.s, f->weights.s, (size_t)k * sizeof(double));
    memcpy(all.weights.left_cosines, f->weights.left_cosines, (size_t)k * sizeof(double));
    memcpy(all.weights.right_cosines, f->weights.right_cosines, (size_t)k * sizeof(double));
    all.weights.threshold = f->weights.threshold;
    all.weights.loss = f->weights.loss;
    all.left.rows = all.right.rows = all.projection.rows = all.weights.rank;
    *f = all;
    return weyl_refactor(p, f);
}
