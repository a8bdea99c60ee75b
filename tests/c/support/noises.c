#include "support/noises.h"

/// Of levels spread 30-fold, in random order and with a mean of 1.
static weyl_matrix spread_variances(int64_t count) {
    const weyl_matrix levels = weyl_doubles(geometric(1, 900, count), 1, count);
    const weyl_matrix mean = column_means(weyl_transposed(levels));
    return columns_at(affine(levels, 1 / weyl_get(&mean, 0, 0), 0), permutation(count));
}

static double poisson(double mean) {
    double count = 0;
    double time = -log(uniform(1e-300, 1));
    while (time < mean) {
        time -= log(uniform(1e-300, 1));
        count++;
    }
    return count;
}

static problem counts(shape size) {
    weyl_matrix sides[2] = {noise(GAUSSIAN, size.rows, size.rank),
                            noise(GAUSSIAN, size.rank, size.cols)};
    for (int side = 0; side < 2; side++)
        for (int64_t i = 0; i < sides[side].rows; i++)
            for (int64_t j = 0; j < sides[side].cols; j++)
                weyl_set(sides + side, i, j, 2 * exp(weyl_get(sides + side, i, j)));
    const problem p = {zeros(size.rows, size.cols), product(sides[0], sides[1]),
                       weyl_denoise_defaults(), WEYL_NOISE_POISSON};
    for (int64_t i = 0; i < size.rows; i++)
        for (int64_t j = 0; j < size.cols; j++)
            weyl_set(&p.y, i, j, poisson(weyl_get(&p.signal, i, j)));
    return p;
}

problem draw(kind which, shape size) {
    if (which == COUNTS)
        return counts(size);
    const bool serial = which == SERIAL || which == COVARIANCE;
    const weyl_matrix e = noise(GAUSSIAN, size.rows, size.cols);
    const weyl_matrix variances = spread_variances(size.cols);
    for (int64_t i = 0; i < size.rows && which != WHITE; i++)
        for (int64_t j = serial; j < size.cols; j++)
            weyl_set(&e, i, j,
                     serial ? 0.8 * weyl_get(&e, i, j - 1) + 0.6 * weyl_get(&e, i, j)
                            : sqrt(weyl_get(&variances, 0, j)) * weyl_get(&e, i, j));
    problem p = {.signal = clear_signal(size), .options = weyl_denoise_defaults()};
    p.y = sum(p.signal, e);
    p.model = serial           ? WEYL_NOISE_CORRELATED
              : which == WHITE ? WEYL_NOISE_WHITE
                               : WEYL_NOISE_UNEQUAL;
    if (which == VARIANCES)
        p.options.col_cov = variances;
    if (which == COVARIANCE) {
        p.options.col_cov = zeros(size.cols, size.cols);
        for (int64_t i = 0; i < size.cols; i++)
            for (int64_t j = 0; j < size.cols; j++)
                weyl_set(&p.options.col_cov, i, j, pow(0.8, fabs((double)(i - j))));
    }
    return p;
}

problem turned(problem p) {
    p.y = weyl_transposed(p.y);
    p.signal = weyl_transposed(p.signal);
    p.options.row_cov = p.options.col_cov;
    p.options.col_cov = (weyl_matrix){0};
    return p;
}

void punch_gaps(weyl_matrix y, double share) {
    for (int64_t i = 0; i < y.rows; i++)
        for (int64_t j = 0; j < y.cols; j++)
            if (uniform(0, 1) < share)
                weyl_set(&y, i, j, NAN);
}
