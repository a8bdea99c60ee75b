// Counts are taken to be Poisson with log rates x + e, where x has low rank and e is independent
// with variance tau. The two factors of x are found in turn by variational Bayes, with a prior
// variance for each component, so that spare ones vanish. Overdispersion leaves tau
// near its value about the estimate under test. Rates with a structure take it towards 0.
#include "denoise/noise/log_link.h"

#include <math.h>

#include "linalg/basis.h"

#include "linalg/product.h"
#include "linalg/svd.h"

enum { LINES_PER_COMPONENT = 3, SWEEPS = 12, MOMENT_STEPS = 20 };

static const double STALLED = 0.9;   // A sweep's factor on tau.
static const double FAR_SQUARE = 20; // Over the variance. Chance passes it once in 130000 entries.
static const double WIDEST_LOG = 40; // Past the logarithm of any exact count.

typedef struct {
    weyl_job *job;
    weyl_matrix y;
    weyl_matrix factors[2]; ///< One row for each line.
    weyl_matrix
        covariances[2]; ///< Of each line's factor, flattened. The next regression uses them up.
    weyl_matrix x;      ///< Their product.
    /// Each count as an observation of its log rate, and one over the variance of that.
    weyl_matrix targets, weights;
    weyl_matrix variances[2]; ///< Of each x, from the doubt about its row's, or column's, factor.
    double priors[2][WEYL_LOG_LINK_RANK];
    double tau;
} log_fit;

/** The weight of log y is the secant (y - rate) / (log y - x), so that the weighted residual is
 * Poisson's score. A zero has no logarithm, and takes Newton's step instead. */
static double observe(double count, double x, double tau, double *target) {
    const double rate = exp(x);
    *target = count > 0 ? log(count) : x - 1;
    const double weight = fabs(*target - x) > 1e-6 ? (count - rate) / (*target - x) : rate;
    return isnan(count) ? 0 : weight / (1 + tau * weight);
}

static weyl_status multiply_factors(log_fit *f) {
    WEYL_TRY(weyl_product(f->job, WEYL_FLOAT64, f->x, f->factors[0], weyl_transposed(f->factors[1]),
                          NULL));
    double *x = f->x.data;
    for (int64_t at = 0; at < f->x.rows * f->x.cols; at++)
        x[at] = fmin(fmax(x[at], -WIDEST_LOG), WIDEST_LOG);
    return WEYL_OK;
}

/// Inverts a flattened n x n matrix. `room` has n + WEYL_INVERSE_ROOM lines of n, padded with
/// zeros.
static void invert(const weyl_job *job, double *a, weyl_matrix room) {
    const int64_t n = room.cols;
    weyl_copy(job, weyl_rows_of(room, 0, n), weyl_doubles(a, n, n));
    weyl_tables(job)->invert_definite(room.data, n, room.row_stride, weyl_row(room, n));
    weyl_copy(job, weyl_doubles(a, n, n), weyl_rows_of(room, 0, n));
}

static weyl_matrix by_lines(weyl_matrix a, int side) {
    return side == 0 ? a : weyl_transposed(a);
}

/// Regresses every line of one side on the other side's factor.
static weyl_status regress(log_fit *f, int side) {
    WEYL_SCRATCH(scratch);
    weyl_job *job = f->job;
    const weyl_matrix own = f->factors[side];
    const weyl_matrix other = f->factors[!side];
    const int64_t k = own.cols;
    weyl_matrix pairs;
    const weyl_matrix covariances = f->covariances[side];
    weyl_matrix weighted;
    weyl_matrix sums;
    weyl_matrix room;
    WEYL_TRY(weyl_alloc_blank(job, &scratch, k + WEYL_INVERSE_ROOM, k, &room));
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, other.rows, k * k, &pairs, job->error));
    WEYL_TRY(
        weyl_alloc_matrix(&scratch, WEYL_FLOAT64, f->y.rows, f->y.cols, &weighted, job->error));
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, own.rows, k, &sums, job->error));
    for (int64_t i = 0; i < f->y.rows; i++) {
        double *targets = weyl_row(f->targets, i);
        double *weights = weyl_row(f->weights, i);
        for (int64_t j = 0; j < f->y.cols; j++) {
            weights[j] = observe(weyl_row(f->y, i)[j], weyl_row(f->x, i)[j], f->tau, targets + j);
            weyl_row(weighted, i)[j] = weights[j] * targets[j];
        }
    }
    for (int64_t j = 0; j < other.rows; j++)
        for (int64_t a = 0; a < k; a++)
            for (int64_t b = 0; b < k; b++)
                weyl_row(pairs, j)[a * k + b] = weyl_row(other, j)[a] * weyl_row(other, j)[b];
    const weyl_matrix moments_of_other = f->covariances[!side];
    for (int64_t j = 0; j < other.rows; j++)
        weyl_kernels_for(job, WEYL_FLOAT64)
            ->accumulate(weyl_row(moments_of_other, j), weyl_row(pairs, j), k * k);
    WEYL_TRY(weyl_product(job, WEYL_FLOAT64, covariances, by_lines(f->weights, side),
                          moments_of_other, NULL));
    WEYL_TRY(weyl_product(job, WEYL_FLOAT64, sums, by_lines(weighted, side), other, NULL));
    double moments[WEYL_LOG_LINK_RANK] = {0};
    for (int64_t i = 0; i < own.rows; i++) {
        double *covariance = weyl_row(covariances, i);
        for (int64_t a = 0; a < k; a++)
            covariance[a * k + a] += 1 / f->priors[side][a];
        invert(job, covariance, room);
        for (int64_t a = 0; a < k; a++) {
            const double mean = weyl_dot(covariance + a * k, weyl_row(sums, i), k);
            weyl_row(own, i)[a] = mean;
            moments[a] += mean * mean + covariance[a * k + a];
        }
    }
    for (int64_t a = 0; a < k; a++)
        f->priors[side][a] = moments[a] / (double)own.rows;
    WEYL_TRY(weyl_product(job, WEYL_FLOAT64, by_lines(f->variances[side], side), covariances,
                          weyl_transposed(pairs), NULL));
    return multiply_factors(f);
}

/// Leaving the entry out divides its residual by this. The odds h / (1 - h) of its lines add up.
static double free_share(const log_fit *f, int64_t i, int64_t j) {
    double odds = 0;
    for (int side = 0; side < 2; side++) {
        const double h = weyl_row(f->weights, i)[j] * weyl_row(f->variances[side], i)[j];
        odds += h / fmax(1 - h, 1e-12);
    }
    return 1 / (1 + odds);
}

static double residual_at(const log_fit *f, int64_t i, int64_t j) {
    return weyl_row(f->targets, i)[j] - weyl_row(f->x, i)[j];
}

/// A step towards the most likely tau, where sum (w r)^2 = sum w f for residuals r with weights w
/// and free shares f.
static double step_of(double squares, double freedom) {
    return fmin(fmax(squares / freedom, 0.25), 2);
}

static double step_of_fit(const log_fit *f) {
    double squares = 0;
    double freedom = 0;
    for (int64_t i = 0; i < f->y.rows; i++) {
        for (int64_t j = 0; j < f->y.cols; j++) {
            const double weight = weyl_row(f->weights, i)[j];
            if (!(weight > 0))
                continue;
            squares += pow(weight * residual_at(f, i, j), 2);
            freedom += weight * free_share(f, i, j);
        }
    }
    return step_of(squares, freedom);
}

/// Half a count keeps the logarithm of a zero finite.
static double log_count(double count) {
    return log(fmax(count, 0) + 0.5);
}

/// tau, if x is the estimate. It uses `targets` and `weights` for room.
static double spread_about(log_fit *f, weyl_matrix estimate) {
    const double *y = f->y.data;
    const double *means = estimate.data;
    double *residuals = f->targets.data;
    double *weights = f->weights.data;
    int64_t count = 0;
    for (int64_t at = 0; at < f->y.rows * f->y.cols; at++) {
        if (!(y[at] > 0))
            continue;
        const double x = log_count(means[at]);
        weights[count] = observe(y[at] + 0.5, x, 0, residuals + count);
        residuals[count++] -= x;
    }
    double tau = 1;
    for (int step = 0; step < MOMENT_STEPS; step++) {
        double squares = 0;
        double freedom = 0;
        for (int64_t at = 0; at < count; at++) {
            const double weight = weights[at] / (1 + tau * weights[at]);
            squares += pow(weight * residuals[at], 2);
            freedom += weight;
        }
        tau *= step_of(squares, freedom);
    }
    return tau;
}

/// From the SVD of the logarithms, with the estimate in the gaps.
static weyl_status start(log_fit *f, weyl_matrix estimate, int64_t most, weyl_scratch *keep) {
    weyl_error *error = f->job->error;
    const int64_t lines[2] = {f->y.rows, f->y.cols};
    const int64_t size = weyl_min(lines[0], lines[1]);
    const int64_t rank = weyl_min(most, size / LINES_PER_COMPONENT);
    weyl_matrix *blocks[] = {&f->x, &f->targets, &f->weights, f->variances, f->variances + 1};
    for (size_t i = 0; i < sizeof blocks / sizeof(void *); i++)
        WEYL_TRY(weyl_alloc_matrix(keep, WEYL_FLOAT64, lines[0], lines[1], blocks[i], error));
    for (int64_t i = 0; i < lines[0]; i++)
        for (int64_t j = 0; j < lines[1]; j++)
            weyl_row(f->x, i)[j] =
                log_count(weyl_row(isnan(weyl_row(f->y, i)[j]) ? estimate : f->y, i)[j]);
    double values[WEYL_LOG_LINK_SIDE];
    const weyl_matrix vectors[2] = {weyl_doubles(f->targets.data, lines[0], size),
                                    weyl_transposed(weyl_doubles(f->weights.data, size, lines[1]))};
    WEYL_TRY(weyl_svd(f->job, f->x, vectors[0].data, values, vectors[1].data));
    for (int side = 0; side < 2; side++) {
        WEYL_TRY(
            weyl_alloc_matrix(keep, WEYL_FLOAT64, lines[side], rank, f->factors + side, error));
        WEYL_TRY(weyl_alloc_blank(f->job, keep, lines[side], rank * rank, f->covariances + side));
        for (int64_t k = 0; k < rank; k++) {
            const double value = fmax(values[k], 1e-6);
            f->priors[side][k] = value / (double)lines[side];
            for (int64_t i = 0; i < lines[side]; i++)
                weyl_row(f->factors[side], i)[k] = weyl_get(vectors + side, i, k) * sqrt(value);
        }
    }
    f->tau = weyl_dot(values + rank, values + rank, size - rank) /
             (double)((size - rank) * weyl_max(lines[0], lines[1]));
    return multiply_factors(f);
}

/** The share of the estimate's squared residuals that the fit leaves. An outlier pulls the fit
 * towards it, so a far count is left whole if the others predict under half of its excess. */
static double share_left(const log_fit *f, weyl_matrix estimate) {
    double before = 0;
    double after = 0;
    for (int64_t i = 0; i < f->y.rows; i++) {
        for (int64_t j = 0; j < f->y.cols; j++) {
            const double count = weyl_row(f->y, i)[j];
            const double mean = weyl_row(estimate, i)[j];
            if (isnan(count))
                continue;
            const double held_out = residual_at(f, i, j) / free_share(f, i, j);
            const double excess = log_count(count) - log_count(mean);
            const double square = weyl_row(f->weights, i)[j] * residual_at(f, i, j) * held_out;
            const double removed = pow(count - mean, 2);
            const bool far = square > FAR_SQUARE && held_out / excess > 0.5;
            before += removed;
            after += far ? removed : fmin(pow(count - exp(weyl_row(f->x, i)[j]), 2), removed);
        }
    }
    return after / before;
}

/** Whether the fit predicts each count from the others better than the estimate does with that
 * count in view. Errors of the logarithms are weighted so that the estimate's sum to Pearson's. */
static bool predicts_better(const log_fit *f, weyl_matrix estimate) {
    double gain = 0;
    for (int64_t i = 0; i < f->y.rows; i++) {
        for (int64_t j = 0; j < f->y.cols; j++) {
            const double count = weyl_row(f->y, i)[j];
            const double mean = fmax(weyl_row(estimate, i)[j], 0);
            const double excess = log_count(count) - log_count(mean);
            if (isnan(count) || excess == 0)
                continue;
            const double predicted =
                weyl_row(f->targets, i)[j] - residual_at(f, i, j) / free_share(f, i, j);
            const double error = log_count(count) - log_count(exp(fmin(predicted, WIDEST_LOG)));
            gain += pow(count - mean, 2) / (count + mean + 1) * (1 - pow(error / excess, 2));
        }
    }
    return gain > 0;
}

weyl_status weyl_test_log_link(weyl_job *job, weyl_matrix counts, weyl_matrix estimate,
                               int64_t rank, double *left) {
    WEYL_SCRATCH(scratch);
    log_fit f = {job, .y = counts};
    WEYL_TRY(start(&f, estimate, rank, &scratch));
    const double spread = spread_about(&f, estimate);
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        WEYL_TRY(regress(&f, 0));
        WEYL_TRY(regress(&f, 1));
        const double step = step_of_fit(&f);
        f.tau *= step;
        if (sweep > 1 && step > STALLED)
            break;
    }
    const double share = share_left(&f, estimate);
    *left = !(share < 0.5)                  ? 1
            : predicts_better(&f, estimate) ? 0
                                            : share * fmin(f.tau / spread, 1);
    return WEYL_OK;
}
