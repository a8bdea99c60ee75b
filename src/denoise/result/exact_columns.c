#include "denoise/result/exact_columns.h"

#include "linalg/basis.h"
#include "linalg/product.h"
#include "operator/extremes.h"

enum { SAMPLED_ROWS = 16 };

/// A few rows rule it out for most matrices.
static weyl_status may_have_two_values(const weyl_problem *p, const weyl_operator *a, bool *may) {
    WEYL_SCRATCH(scratch);
    weyl_matrix rows;
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, weyl_min(SAMPLED_ROWS, a->rows), a->cols,
                               &rows, p->job->error));
    WEYL_TRY(weyl_read(p->job, a, 0, 0, rows));
    *may = false;
    for (int64_t j = 0; j < a->cols && !*may; j++) {
        const double first = weyl_row(rows, 0)[j];
        double second = first;
        *may = weyl_is_live(&p->cols, j);
        for (int64_t i = 1; i < rows.rows && *may; i++) {
            const double x = weyl_row(rows, i)[j];
            second = second == first ? x : second;
            *may = x == first || x == second;
        }
    }
    return WEYL_OK;
}

/// Only two values give the variance (greatest - mean)(mean - least) (Bhatia and Davis 2000).
static weyl_status mark_two_valued(const weyl_problem *p, const weyl_candidate *c, bool *marks) {
    WEYL_SCRATCH(scratch);
    weyl_operator a = c->a;
    a.adjust.row_scale = NULL;
    a.type = WEYL_FLOAT64;
    bool may = false;
    WEYL_TRY(may_have_two_values(p, &a, &may));
    if (!may)
        return WEYL_OK;
    weyl_extremes ends;
    weyl_scan scan;
    WEYL_TRY(weyl_find_extremes(p->job, &a, &scratch, NULL, &ends));
    WEYL_TRY(weyl_scan_lines(p->job, &a, &scratch, &scan));
    for (int64_t j = 0; j < a.cols; j++) {
        const double mean = scan.cols.sums[j] / (double)a.rows;
        const double square = scan.cols.squares[j] / (double)a.rows;
        const double most = (ends.greatest[j] - mean) * (mean - ends.least[j]);
        marks[j] = square - mean * mean >= most * (1 - sqrt(weyl_epsilon(a.type)));
    }
    return WEYL_OK;
}

weyl_status weyl_find_exact_columns(const weyl_problem *p, const weyl_candidate *c,
                                    weyl_exact_columns *exact) {
    WEYL_SCRATCH(scratch);
    *exact = (weyl_exact_columns){0};
    if (!c->floorless || weyl_is_levelled(c) || p->law.symmetric || weyl_is_mostly_zero(p) ||
        c->rule != WEYL_RULE_SHRINK)
        return WEYL_OK;
    bool *two_valued = NULL;
    WEYL_ALLOC_ZEROS(two_valued, &scratch, p->y.cols, 1, p->job->error);
    WEYL_ALLOC(exact->cols, p->scratch, p->y.cols, 1, p->job->error);
    WEYL_TRY(mark_two_valued(p, c, two_valued));
    // The sum of m squares of noise is under m - 2 sqrt(m t) with a chance of at most exp(-t)
    // (Laurent and Massart 2000). Here that is 1 in 1000 for all columns together.
    const double m = (double)p->rows.live;
    const double least = pow(c->fit.estimate.sigma, 2) * (1 - c->input->share) *
                         (m - 1 - 2 * sqrt(m * log(1000 * (double)p->cols.live)));
    for (int64_t j = 0; j < p->y.cols; j++) {
        const double spread = c->scan.cols.squares[j] - pow(c->scan.cols.sums[j], 2) / m;
        if (weyl_is_live(&p->cols, j) && (two_valued[j] || spread < least))
            exact->cols[exact->count++] = j;
    }
    if (exact->count >= weyl_law_size(&c->law)) // They are the table, as with votes or genotypes.
        exact->count = 0;
    return WEYL_OK;
}

weyl_status weyl_keep_exact_columns(const weyl_problem *p, const weyl_candidate *c,
                                    weyl_exact_columns exact, weyl_factors *f) {
    if (exact.count == 0)
        return WEYL_OK;
    const weyl_weights *old = &f->weights;
    const int64_t rank = old->rank;
    weyl_factors all = *f;
    WEYL_TRY(weyl_alloc_factors(p, rank + exact.count, p->y.rows, &all));
    weyl_copy(p->job, weyl_rows_of(all.left, 0, rank), f->left);
    weyl_copy(p->job, weyl_rows_of(all.right, 0, rank), f->right);
    weyl_copy(p->job, weyl_rows_of(all.projection, 0, rank), f->projection);
    for (int64_t k = 0; k < all.weights.rank; k++) {
        double *right = weyl_row(all.right, k);
        for (int64_t i = 0; k < rank && i < exact.count; i++)
            right[exact.cols[i]] = 0;
        for (int64_t j = 0; k >= rank && j < p->y.cols; j++)
            right[j] = weyl_row(all.projection, k)[j] = j == exact.cols[k - rank];
        all.weights.observed[k] = k < rank ? old->observed[k] : 1;
        all.weights.s[k] = k < rank ? old->s[k] : 1;
        all.weights.left_cosines[k] = k < rank ? old->left_cosines[k] : 1;
        all.weights.right_cosines[k] = k < rank ? old->right_cosines[k] : 1;
    }
    const weyl_matrix axes = weyl_rows_of(all.right, rank, exact.count);
    const weyl_matrix columns = weyl_rows_of(all.left, rank, exact.count);
    weyl_operator a = c->a;
    a.type = WEYL_FLOAT64;
    WEYL_TRY(weyl_multiply(p->job, &a, &axes, &columns, NULL));
    all.weights.threshold = old->threshold;
    all.weights.loss = old->loss;
    *f = all;
    WEYL_TRY(weyl_reorthogonalize_svd(p, true, f));
    const weyl_line_name name = weyl_name_of(p, WEYL_COLS, exact.cols[0]);
    if (exact.count == 1)
        return weyl_remark(p,
                           "The noise cannot be in %s, which has two values or varies too "
                           "little. It was kept as it is.",
                           name.text);
    return weyl_remark(p,
                       "The noise cannot be in %" PRId64 " columns that have two values or vary "
                       "too little; the first is %s. They were kept as they are.",
                       exact.count, name.text);
}
