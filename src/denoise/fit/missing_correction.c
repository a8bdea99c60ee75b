#include "denoise/fit/missing_correction.h"

#include <math.h>

#include "linalg/basis.h"

double weyl_observed_freedom(const weyl_problem *p, const weyl_noise_law *model, int64_t rank) {
    return model->rows * model->cols * (1 - p->gaps.share) -
           (double)rank * (model->rows + model->cols - (double)rank);
}

double weyl_correlation_from_gaps(const weyl_problem *p, const weyl_noise_side *side) {
    return weyl_side_mixes(side) ? p->gaps.share / (1 - p->gaps.share) / 2 : 0;
}

/// The variance, over the squared mean, of the share of its noise that each line keeps.
static double unevenness(const weyl_problem *p, const weyl_candidate *t, int side) {
    const double *missing = side == WEYL_ROWS ? p->gaps.row_shares : p->gaps.col_shares;
    double sum = 0;
    double squares = 0;
    for (int64_t i = 0; i < t->sides[side].length; i++) {
        double leverage = 0;
        for (int64_t k = 0; k < t->vectors[side].rows; k++)
            leverage += pow(weyl_row(t->vectors[side], k)[i], 2);
        const double kept = weyl_side_uses(t->sides + side, i)
                                ? (1 - missing[i]) / (1 - p->gaps.share * (1 - leverage))
                                : 0;
        sum += kept;
        squares += kept * kept;
    }
    return squares * (double)t->sides[side].used / (sum * sum) - 1 +
           2 * pow(weyl_correlation_from_gaps(p, t->sides + side), 2);
}

// Unequal lines widen the spectrum by their variance, against a width of short side over long.
void weyl_judge_diluted(const weyl_problem *p, weyl_candidate *t) {
    weyl_rank_estimate *level = &t->fit.level;
    const double lines[2] = {t->model.rows, t->model.cols};
    const double longer = fmax(lines[0], lines[1]);
    const double seen = level->misfit;
    // Half as much again: gaps also tie the lines together, through the fit.
    for (int side = 0; side < 2; side++)
        level->misfit -= 1.5 * unevenness(p, t, side) * longer / lines[side];
    // At a high rank the allowance is so wide that any spectrum would pass.
    const bool high = 4 * level->rank > weyl_model_size(&t->model);
    level->left =
        (high ? seen : level->misfit) <= WEYL_NO_FLOOR ? WEYL_LEFT_WHITE : WEYL_LEFT_NOT_WHITE;
}

void weyl_allow_for_gaps(const weyl_problem *p, weyl_candidate *t, weyl_weights *w) {
    weyl_rank_estimate *level = &t->fit.level;
    const double rank = (double)level->rank;
    const double observed = 1 - p->gaps.share;
    const double freedom = weyl_observed_freedom(p, &t->model, level->rank);
    // Where the fit has more parameters than that, the gaps were filled at a lower rank.
    const double complete = (t->model.rows - rank) * (t->model.cols - rank);
    const double dilution = freedom > complete * observed / 2 ? complete / freedom : 1 / observed;
    level->sigma *= sqrt(dilution);
    level->measured *= sqrt(dilution);
    w->loss *= dilution / observed;
    for (int64_t k = 0; k < w->rank; k++) {
        double *cosines[2] = {w->left_cosines + k, w->right_cosines + k};
        for (int side = 0; side < 2; side++)
            *cosines[side] = sqrt(fmax(1 - (1 - pow(*cosines[side], 2)) * dilution / observed, 0));
    }
}
