// Putting back the lines that were set aside. A copy gets its original's estimate, and constant
// lines come back as they were, which can add components.
#include <math.h>
#include <string.h>

#include "denoise/result/factors.h"
#include "linalg/basis.h"
#include "linalg/product.h"

enum { MOST_ADDED = 3 };

static bool is_constant(const weyl_line_set *lines, int64_t index) {
    return lines->source && lines->source[index] == WEYL_CONSTANT_LINE;
}

static bool is_empty(const weyl_line_set *lines, int64_t index) {
    return lines->source && lines->source[index] == WEYL_EMPTY_LINE;
}

/// Zeroes the entries of dead lines or, with `restore`, gives copies their originals'.
static void fill_lines(const weyl_line_set *lines, weyl_matrix vectors, bool restore) {
    for (int64_t i = 0; lines->source && i < vectors.rows; i++) {
        double *x = weyl_row(vectors, i);
        for (int64_t j = 0; restore && j < lines->repeat_count; j++) {
            const weyl_repeat *repeat = lines->repeats + j;
            x[repeat->line] = 0;
            for (int64_t t = 0; t < repeat->terms; t++)
                x[repeat->line] += repeat->factors[t] * x[repeat->of[t]];
        }
        for (int64_t j = 0; j < vectors.cols; j++) {
            const int64_t source = lines->source[j];
            if (source != j && !(restore && source == WEYL_REPEATED_LINE))
                x[j] = restore && source >= 0 ? x[source] : 0;
        }
    }
}

typedef enum { COLUMN_VALUES, ROW_VALUES, ROW_MEANS } addition;

/// Writes one of the exact components as number `f->weights.rank`, and counts it unless it is zero.
static void add_component(const weyl_problem *p, addition kind, weyl_factors *f) {
    const int64_t at = f->weights.rank;
    const double *mean = f->source.adjust.col_shift;
    double *left = weyl_row(f->left, at);
    double *right = weyl_row(f->right, at);
    for (int64_t i = 0; i < p->y.rows; i++) {
        const bool constant = is_constant(&p->rows, i);
        left[i] = kind == COLUMN_VALUES ? !is_empty(&p->rows, i)
                  : !constant           ? 0
                  : kind == ROW_VALUES  ? weyl_constant_of(&p->rows, i)
                                        : -1;
    }
    for (int64_t j = 0; j < p->y.cols; j++) {
        const double shift = mean ? mean[j] : 0;
        if (is_constant(&p->cols, j))
            right[j] = kind == COLUMN_VALUES ? weyl_constant_of(&p->cols, j) - shift : 0;
        else if (is_empty(&p->cols, j))
            right[j] = 0;
        else
            right[j] = kind == ROW_VALUES ? 1 : kind == ROW_MEANS ? shift : 0;
    }
    const double square = weyl_dot(right, right, p->y.cols);
    if (square == 0 || weyl_dot(left, left, p->y.rows) == 0)
        return;
    // A new row has the constant columns too, and is never one of the constant rows.
    for (int64_t j = 0; j < p->y.cols; j++)
        weyl_row(f->projection, at)[j] = kind == COLUMN_VALUES ? right[j] / square : 0;
    f->weights.observed[at] = f->weights.s[at] = f->weights.left_cosines[at] =
        f->weights.right_cosines[at] = 1;
    f->weights.rank++;
}

/// One SVD cannot hold components that differ by more than the precision of its numbers.
static weyl_status check_range(const weyl_problem *p, const weyl_factors *all, int64_t fitted,
                               weyl_fit *fit) {
    const double weakest = fitted > 0 ? all->weights.observed[fitted - 1] : all->norm;
    for (int64_t i = fitted; i < all->weights.rank && p->rows.live * p->cols.live > 0; i++) {
        const double *left = weyl_row(all->left, i);
        const double *right = weyl_row(all->right, i);
        if (sqrt(weyl_dot(left, left, p->y.rows)) * sqrt(weyl_dot(right, right, p->y.cols)) >
            1e12 * weakest) {
            *fit = WEYL_FIT_POOR;
            return weyl_remark(p, "The constant lines are so large that the rest is lost in their "
                                  "rounding. Leave them out, or use center.");
        }
    }
    return WEYL_OK;
}

bool weyl_restoring_adds(const weyl_problem *p) {
    return p->rows.values || (p->options->center ? p->rows.constant > 0 : p->cols.values != NULL);
}

weyl_status weyl_restore_lines(const weyl_problem *p, weyl_factors *f, weyl_fit *fit) {
    if (!p->rows.source && !p->cols.source)
        return f->not_orthonormal ? weyl_reorthogonalize_svd(p, false, f) : WEYL_OK;
    const int64_t k = f->weights.rank;
    if (!f->lazy)
        fill_lines(&p->rows, f->left, true);
    fill_lines(&p->cols, f->right, true);
    fill_lines(&p->cols, f->projection, false);
    if (p->rows.live > 0 && p->cols.live > 0)
        f->weights.loss *= (1 + (double)p->rows.copies / (double)p->rows.live) *
                           (1 + (double)p->cols.copies / (double)p->cols.live);

    weyl_factors all = {f->source, f->norm, .weights.rank = k};
    if (weyl_restoring_adds(p)) {
        WEYL_TRY(weyl_alloc_factors(p, k + MOST_ADDED, p->y.rows, &all));
        all.weights.rank = k;
        for (addition kind = COLUMN_VALUES; kind <= ROW_MEANS; kind++)
            add_component(p, kind, &all);
    }
    if (all.weights.rank == k) {
        const bool grown =
            p->rows.copies + p->cols.copies + p->rows.repeat_count + p->cols.repeat_count > 0;
        return grown || f->not_orthonormal ? weyl_reorthogonalize_svd(p, !f->not_orthonormal, f)
                                           : WEYL_OK;
    }
    memcpy(all.weights.observed, f->weights.observed, (size_t)k * sizeof(double));
    WEYL_TRY(check_range(p, &all, k, fit));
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
    return weyl_reorthogonalize_svd(p, true, f);
}
