#include "denoise/fit/missing_correction.h"

#include <math.h>

#include "linalg/basis.h"

double weyl_observed_freedom(const weyl_candidate *c, int64_t rank) {
    const weyl_noise_law *law = &c->law;
    return law->rows * law->cols * (1 - c->input->share) -
           (double)rank * (law->rows + law->cols - (double)rank);
}

double weyl_correlation_from_gaps(const weyl_candidate *c, int side) {
    return weyl_mixes_lines(c->cov + side) ? c->input->share / (1 - c->input->share) / 2 : 0;
}

/// The variance, over the squared mean, of the share of its noise that each line keeps.
static double unevenness(const weyl_candidate *c, int side) {
    const double *missing = c->input->shares[side];
    double sum = 0;
    double squares = 0;
    for (int64_t i = 0; i < c->cov[side].length; i++) {
        double leverage = 0;
        for (int64_t k = 0; k < c->vectors[side].rows; k++)
            leverage += pow(weyl_row(c->vectors[side], k)[i], 2);
        const double kept = weyl_uses_line(c->cov + side, i)
                                ? (1 - missing[i]) / (1 - c->input->share * (1 - leverage))
                                : 0;
        sum += kept;
        squares += kept * kept;
    }
    return squares * (double)c->cov[side].used / (sum * sum) - 1 +
           2 * pow(weyl_correlation_from_gaps(c, side), 2);
}

// Unequal lines widen the spectrum by their variance, against a width of short side over long.
void weyl_correct_misfit_for_gaps(weyl_candidate *c) {
    weyl_rank_estimate *estimate = &c->fit.estimate;
    const double lines[2] = {c->law.rows, c->law.cols};
    const double longer = fmax(lines[0], lines[1]);
    const double seen = estimate->misfit;
    // The factor 1.5 is empirical: imputation also correlates the lines.
    for (int side = 0; side < 2; side++)
        estimate->misfit -= 1.5 * unevenness(c, side) * longer / lines[side];
    // At a high rank the allowance is so wide that any spectrum would pass.
    const bool high = !weyl_has_low_rank(c) && !c->input->has_floor;
    if (c->input->has_floor)
        estimate->misfit = fmin(estimate->misfit, 0);
    estimate->residual = (high ? seen : estimate->misfit) <= WEYL_NO_FLOOR
                             ? WEYL_RESIDUAL_WHITE
                             : WEYL_RESIDUAL_NOT_WHITE;
}

void weyl_correct_weights_for_gaps(weyl_candidate *c, weyl_weights *w) {
    weyl_rank_estimate *estimate = &c->fit.estimate;
    const double rank = (double)estimate->rank;
    const double observed = 1 - c->input->share;
    const double freedom = weyl_observed_freedom(c, estimate->rank);
    // Where the fit has more parameters than that, the gaps were filled at a lower rank.
    const double complete = (c->law.rows - rank) * (c->law.cols - rank);
    const double dilution = freedom > complete * observed / 2 ? complete / freedom : 1 / observed;
    estimate->sigma *= sqrt(dilution);
    estimate->measured *= sqrt(dilution);
    w->loss *= dilution / observed;
    // That assumes gaps at random. The posterior knows where they are, but its priors follow the
    // lines' levels, with which it was measured to overstate the error up to twice.
    const weyl_input *in = c->input;
    if (c->floorless)
        w->loss += in->share * in->loss;
    else if (in->loss > 0 && !weyl_is_whitened(c) && w->rank == in->rank &&
             c->rule == WEYL_RULE_SHRINK)
        w->loss = in->loss;
    else if (in->diluted)
        w->loss = fmax(w->loss, in->loss / 2);
    for (int64_t k = 0; k < w->rank; k++) {
        double *cosines[2] = {w->left_cosines + k, w->right_cosines + k};
        for (int side = 0; side < 2; side++)
            *cosines[side] = sqrt(fmax(1 - (1 - pow(*cosines[side], 2)) * dilution / observed, 0));
    }
}
