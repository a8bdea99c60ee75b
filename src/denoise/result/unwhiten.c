#include "denoise/result/unwhiten.h"

#include <math.h>

#include "denoise/fit/vectors.h"
#include "laws/spike.h"
#include "linalg/basis.h"
#include "linalg/product.h"

static const double LEAST_OVERLAP = 0.01; // A component that was found keeps some weight.

/// The products of one side's live lines, not whitened on that side, with the other side's vectors.
static weyl_status project_lines(const weyl_problem *p, const weyl_candidate *c, int side,
                                 weyl_matrix image) {
    WEYL_SCRATCH(scratch);
    weyl_operator a = c->a;
    if (side == WEYL_COLS && weyl_has_lazy_left(c)) {
        weyl_matrix x;
        WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, image.rows, a.cols, &x, p->job->error));
        weyl_copy(p->job, x, weyl_rows_of(c->left_weights, 0, x.rows));
        WEYL_TRY(weyl_apply_covariance(p->job, c->cov + WEYL_COLS, WEYL_WHITEN, x));
        a.adjust.col_scale = p->cols.mask;
        return weyl_multiply(p->job, &a, &x, NULL, &image);
    }
    a = side == WEYL_ROWS ? a : weyl_operator_transposed(a);
    a.adjust.row_scale = side == WEYL_ROWS ? p->rows.mask : p->cols.mask;
    const weyl_matrix others = weyl_rows_of(c->vectors[!side], 0, image.rows);
    return weyl_multiply(p->job, &a, &others, &image, NULL);
}

/// Lines that the fit did not see get their regression on the other side's vectors.
static weyl_status regress_unseen(const weyl_problem *p, const weyl_candidate *c, int side,
                                  const weyl_weights *w, weyl_matrix vectors) {
    WEYL_SCRATCH(scratch);
    weyl_matrix image;
    WEYL_TRY(
        weyl_alloc_lines(&scratch, WEYL_FLOAT64, w->rank, vectors.cols, &image, p->job->error));
    WEYL_TRY(project_lines(p, c, side, image));
    for (int64_t k = 0; k < w->rank; k++)
        for (int64_t i = 0; i < image.cols && w->observed[k] > 0; i++)
            if (!weyl_uses_line(c->cov + side, i))
                weyl_row(vectors, k)[i] = weyl_row(image, k)[i] / w->observed[k];
    return WEYL_OK;
}

/** A vector's error is spread evenly over the whitened lines, so colouring can make it a larger or
 * a smaller part of the vector. The weights follow (Leeb 2021). */
static void reweigh(const weyl_candidate *c, const weyl_matrix coloured[2], int64_t k,
                    weyl_weights *w) {
    const double sigma = c->fit.estimate.sigma;
    if (!(w->observed[k] < sigma * 0x1p100) || w->left_cosines[k] * w->right_cosines[k] == 0)
        return;
    const double m = c->law.rows;
    const double n = c->law.cols;
    const weyl_spike white = weyl_spike_of(w->observed[k] / sigma, m, n);
    weyl_spike spike = white;
    double *cosines[2] = {&spike.left, &spike.right};
    double *misses[2] = {&spike.left_miss, &spike.right_miss};
    double length = 1;
    for (int side = 0; side < 2; side++) {
        const double *x = weyl_row(coloured[side], k);
        const double square = weyl_dot(x, x, coloured[side].cols);
        const double white_cosine = fmax(*cosines[side], LEAST_OVERLAP);
        *misses[side] = fmin(*misses[side] * c->cov[side].variance / square, 1 - LEAST_OVERLAP);
        *cosines[side] = sqrt(1 - *misses[side]);
        spike.value *= sqrt(square) * *cosines[side] / white_cosine;
        length *= sqrt(square);
    }
    const double eta = w->s[k] / sigma;
    // On real counts the new weights lose more than they gain on planted ones.
    if (c->rule == WEYL_RULE_SHRINK && !weyl_is_levelled(c))
        w->s[k] = sigma * spike.value * spike.left * spike.right / length;
    w->loss += sigma * sigma *
               (weyl_spike_loss(spike, w->s[k] / sigma * length) - weyl_spike_loss(white, eta));
    w->left_cosines[k] *= spike.left / fmax(white.left, LEAST_OVERLAP);
    w->right_cosines[k] *= spike.right / fmax(white.right, LEAST_OVERLAP);
}

/// Colouring undoes the rows' scales, but for the zeros among them.
static weyl_status colour_lazy_left(const weyl_problem *p, const weyl_candidate *c, int64_t rank,
                                    weyl_matrix *coloured) {
    WEYL_SCRATCH(scratch);
    const weyl_noise_covariance *rows = c->cov + WEYL_ROWS;
    double *used = NULL;
    if (rows->used < rows->length)
        WEYL_ALLOC(used, &scratch, rows->length, 1, p->job->error);
    for (int64_t i = 0; used && i < rows->length; i++)
        used[i] = weyl_uses_line(rows, i);
    return weyl_left_gram_root(p->job, c, used, rank, p->scratch, coloured);
}

weyl_status weyl_unwhiten(const weyl_problem *p, const weyl_candidate *c, weyl_factors *f) {
    weyl_weights *w = &f->weights;
    weyl_matrix coloured[2];
    if (f->lazy)
        WEYL_TRY(colour_lazy_left(p, c, w->rank, coloured + WEYL_ROWS));
    for (int side = f->lazy; side < 2; side++) {
        WEYL_TRY(weyl_alloc_lines(p->scratch, WEYL_FLOAT64, w->rank, c->cov[side].length,
                                  coloured + side, p->job->error));
        weyl_copy(p->job, coloured[side], side == WEYL_ROWS ? f->left : f->right);
        WEYL_TRY(weyl_apply_covariance(p->job, c->cov + side, WEYL_COLOUR, coloured[side]));
    }
    for (int64_t k = 0; k < w->rank; k++)
        reweigh(c, coloured, k, w);
    for (int side = f->lazy; side < 2; side++)
        if (c->cov[side].used < weyl_lines_of_side(p, side)->live)
            WEYL_TRY(regress_unseen(p, c, side, w, coloured[side]));
    WEYL_TRY(weyl_project_by_weights(p, f));
    WEYL_TRY(
        weyl_apply_covariance(p->job, c->cov + WEYL_COLS, WEYL_WHITEN_TRANSPOSED, f->projection));
    f->left = coloured[WEYL_ROWS];
    f->right = coloured[WEYL_COLS];
    f->not_orthonormal = true;
    return WEYL_OK;
}
