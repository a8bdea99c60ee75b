#include "denoise/noise/depth.h"

#include "denoise/options.h"

// Between the logarithms of the rows' totals and levels: the one explains half of the other.
static const double LEAST_CORRELATION = 0.7;

bool weyl_noise_follows_totals(const weyl_problem *p, const weyl_candidate *c) {
    const double *levels = c->cov[WEYL_ROWS].levels;
    double sums[5] = {0}; // Of the logarithms x and y: x, y, x^2, y^2 and x y.
    double count = 0;
    const double *means = c->input->a.adjust.col_shift;
    double shift = 0;
    for (int64_t j = 0; means && j < p->y.cols; j++)
        shift += weyl_is_live(&p->cols, j) ? means[j] : 0;
    for (int64_t i = 0; levels && i < p->y.rows; i++) {
        const double total = c->input->scan.rows.sums[i] + shift;
        if (!(total > 0 && levels[i] > 0))
            continue;
        const double x = log(total);
        const double y = log(levels[i]);
        const double terms[] = {x, y, x * x, y * y, x * y};
        for (int k = 0; k < 5; k++)
            sums[k] += terms[k];
        count++;
    }
    return count * sums[4] - sums[0] * sums[1] >
           LEAST_CORRELATION *
               sqrt((count * sums[2] - sums[0] * sums[0]) * (count * sums[3] - sums[1] * sums[1]));
}

void weyl_recognise_depth(const weyl_problem *p, weyl_candidate *c) {
    if (p->counts && weyl_estimates_noise(p->options) && c->noise == WEYL_NOISE_UNEQUAL &&
        weyl_noise_follows_totals(p, c))
        c->noise = WEYL_NOISE_COUNTS;
}
