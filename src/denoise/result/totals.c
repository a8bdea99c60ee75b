// Noise adds the sum of all squared entries to the squared length of either side's totals. That
// gives their cosines with the true ones, and so the weight of least squared error.
#include "denoise/result/totals.h"

#include "linalg/basis.h"

weyl_status weyl_keep_totals(const weyl_problem *p, const weyl_candidate *c, weyl_factors *f,
                             weyl_pending_certificate *pending) {
    const weyl_denoise_options *o = p->options;
    if (!weyl_is_levelled(c) || f->weights.rank > 0 || (p->least < 0 && p->greatest > 0) ||
        o->center || o->rank >= 0 || o->rule != WEYL_RULE_SHRINK)
        return WEYL_OK;
    const weyl_scan *scan = &c->input->scan;
    const double threshold = f->weights.threshold;
    double total = 0;
    for (int64_t j = 0; j < p->y.cols; j++)
        total += scan->cols.sums[j];
    WEYL_TRY(weyl_alloc_factors(p, 1, p->y.rows, f));
    weyl_weights *w = &f->weights;
    const weyl_matrix vectors[2] = {f->left, f->right};
    double *cosines[2] = {w->left_cosines, w->right_cosines};
    double lengths[2];
    for (int side = 0; side < 2; side++) {
        const double *sums = side == WEYL_ROWS ? scan->rows.sums : scan->cols.sums;
        const double square = weyl_dot(sums, sums, vectors[side].cols);
        const double if_even = total * total / (double)weyl_lines_of_side(p, side)->live;
        lengths[side] = side == WEYL_ROWS ? copysign(sqrt(square), total) : sqrt(square);
        *cosines[side] = sqrt(fmin(fmax(square - scan->total, if_even) / square, 1));
        for (int64_t i = 0; i < vectors[side].cols; i++)
            weyl_row(vectors[side], 0)[i] = sums[i] / lengths[side];
    }
    const double overlap = *cosines[0] * *cosines[1];
    *w->observed = lengths[0] * lengths[1] / total;
    *w->s = *w->observed * overlap * overlap;
    w->loss = pow(*w->observed * overlap, 2) * (1 - overlap * overlap);
    w->threshold = threshold;
    for (int64_t j = 0; j < p->y.cols; j++)
        weyl_row(f->projection, 0)[j] = *w->s / lengths[WEYL_ROWS];
    f->not_orthonormal = true;
    pending->certificate = weyl_no_certificate(o->delta, "No component stands above the noise.");
    return weyl_remark(p, "No component stands above the noise, so the estimate rests on the "
                          "totals of the rows and columns.");
}
