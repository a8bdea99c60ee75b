// With r_i the sum of squares in line i, and tau the squared spectral radius of the noise's
// non-backtracking matrix, line i is divided by sqrt(tau + r_i - w_i), where w_i is its least
// square. For a graph this counts the negative eigenvalues of the Bethe Hessian (Saade, Krzakala
// and Zdeborova 2014), and for dense white noise it divides by sigma. Lines of unequal noise are
// first balanced by a damped form of Landa and Kluger's (2023) iteration.
#include "denoise/noise/levelled_scales.h"

#include <math.h>

#include "denoise/fit/fit.h"
#include "denoise/fit/vectors.h"
#include "linalg/basis.h"
#include "linalg/product.h"
#include "operator/nonzeros.h"

enum { MOST_STEPS = 20 };

// These three were measured on planted sparse matrices, graphs and counts.
static const double BALANCED = 1.02;    // tau over its value for equal lines.
static const double BY_CHANCE = 4;      // That ratio's excess, times the entries in a line.
static const double LEAST_RADIUS = 0.1; // Over the mean of r. A forest's own radius is 0.
static const double ROUNDING = 1e-12;   // Of a sum of squares, which is found by a subtraction.

static weyl_status sum_squares(const weyl_problem *p, const weyl_input *input,
                               const weyl_rough_estimate *e, double *const scales[2],
                               weyl_scratch *keep, weyl_nonzero_sums *sums) {
    WEYL_SCRATCH(scratch);
    weyl_job *job = p->job;
    const int64_t rank = e->factors[0].rows;
    weyl_operator a = input->a;
    a.adjust = (weyl_adjust){a.adjust.scale, .row_scale = scales[0], .col_scale = scales[1]};
    weyl_matrix scaled[2];
    weyl_matrix gram;
    for (int side = 0; side < 2; side++) {
        WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, rank, e->factors[side].cols,
                                  scaled + side, job->error));
        weyl_kernels_for(job, WEYL_FLOAT64)
            ->pack(scaled[side].data, scaled[side].row_stride, e->factors + side,
                   &(weyl_adjust){.col_scale = scales[side]});
    }
    WEYL_TRY(weyl_sum_nonzeros(job, &a, scaled[0], scaled[1], keep, sums));
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, rank, rank, &gram, job->error));
    for (int side = 0; side < 2; side++) {
        const int64_t count = scaled[side].cols;
        double *r = sums->cross[side];
        weyl_matrix image;
        WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, rank + 1, count, &image, job->error));
        double *fitted = weyl_row(image, rank);
        image.rows = rank;
        WEYL_TRY(weyl_product(job, WEYL_FLOAT64, gram, scaled[!side],
                              weyl_transposed(scaled[!side]), NULL));
        WEYL_TRY(weyl_product(job, WEYL_FLOAT64, image, gram, scaled[side], NULL));
        for (int64_t i = 0; i < count; i++)
            fitted[i] = 0;
        for (int64_t k = 0; k < rank; k++)
            for (int64_t i = 0; i < count; i++)
                fitted[i] += weyl_row(image, k)[i] * weyl_row(scaled[side], k)[i];
        for (int64_t i = 0; i < count; i++)
            r[i] = fmax(r[i] + fitted[i], ROUNDING * fitted[i]) * e->lifts[side][i];
    }
    return WEYL_OK;
}

weyl_status weyl_sum_noise(const weyl_problem *p, const weyl_input *input,
                           const weyl_rough_estimate *estimate, double *const scales[2],
                           weyl_scratch *keep, double *sums[2]) {
    weyl_nonzero_sums all;
    WEYL_TRY(sum_squares(p, input, estimate, scales, keep, &all));
    sums[0] = all.cross[0];
    sums[1] = all.cross[1];
    return WEYL_OK;
}

weyl_status weyl_shrunk_estimate(const weyl_problem *p, const weyl_candidate *c, weyl_scratch *keep,
                                 weyl_rough_estimate *estimate, double *frees[2]) {
    WEYL_SCRATCH(scratch);
    weyl_matrix vectors[2] = {c->vectors[0], c->vectors[1]};
    weyl_weights w;
    WEYL_TRY(weyl_weigh_components(p, c, &scratch, &w));
    if (weyl_has_lazy_left(c))
        WEYL_TRY(weyl_fit_vectors(p->job, &c->fit, w.rank, &scratch, vectors, vectors + 1));
    *estimate = (weyl_rough_estimate){0};
    for (int side = 0; side < 2; side++) {
        const int64_t count = c->cov[side].length;
        const double *levels = c->cov[side].levels;
        weyl_matrix *factor = estimate->factors + side;
        WEYL_TRY(weyl_alloc_lines(keep, WEYL_FLOAT64, w.rank + (c->mean != NULL), count, factor,
                                  p->job->error));
        WEYL_ALLOC(frees[side], keep, 2, count, p->job->error);
        estimate->lifts[side] = frees[side] + count;
        for (int64_t i = 0; i < count; i++) {
            frees[side][i] = estimate->lifts[side][i] = 1;
            if (c->mean)
                weyl_row(*factor, w.rank)[i] = side == WEYL_ROWS ? 1 : c->mean[i];
        }
        for (int64_t k = 0; k < w.rank; k++) {
            const double *x = weyl_row(vectors[side], k);
            const double root = sqrt(w.s[k]);
            const double kept = w.s[k] > 0 ? w.s[k] / w.observed[k] : 0;
            for (int64_t i = 0; i < count; i++) {
                frees[side][i] -= x[i] * x[i] * kept;
                weyl_row(*factor, k)[i] = x[i] * root * (levels ? levels[i] : 1);
            }
        }
    }
    return WEYL_OK;
}

/// tau, and the mean of r on each side. A step cannot go back along its entry, hence the fourths.
static double squared_radius(const weyl_problem *p, const weyl_candidate *c,
                             const weyl_nonzero_sums *sums, double means[2]) {
    double product = 1;
    for (int side = 0; side < 2; side++) {
        const double *r = sums->cross[side];
        const double total = weyl_sum_of(r, c->cov[side].length);
        means[side] = total / (double)weyl_lines_of_side(p, side)->live;
        product *= fmax((weyl_dot(r, r, c->cov[side].length) - sums->fourth) / total,
                        LEAST_RADIUS * means[side]);
    }
    return sqrt(product);
}

/** Whether a few counts hold most of the squares. tau is then a small difference of large sums, and
 * its least value is far too high, until their lines are scaled down. */
static bool has_spikes(const weyl_problem *p, const weyl_nonzero_sums *sums,
                       const double means[2]) {
    const double total = means[WEYL_ROWS] * (double)p->rows.live;
    return p->counts && LEAST_RADIUS * sums->fourth / total > fmax(means[0], means[1]);
}

static weyl_status set_covariances(const weyl_problem *p, const weyl_nonzero_sums *sums, double tau,
                                   double *const balance[2], weyl_candidate *c) {
    const double unit = sqrt(tau) * (sqrt((double)p->rows.live) + sqrt((double)p->cols.live));
    weyl_release(&c->cov_memory);
    c->levelled = (weyl_levelling){.edge = 1};
    for (int side = 0; side < 2; side++) {
        const int from = p->symmetry.found ? WEYL_ROWS : side;
        const weyl_line_set *lines = weyl_lines_of_side(p, side);
        const int64_t count = c->cov[side].length;
        double *variances = NULL;
        WEYL_ALLOC(variances, &c->cov_memory, count, 1, p->job->error);
        for (int64_t i = 0; i < count; i++) {
            const double r = sums->cross[from][i];
            const double least = fmin(sums->least[from][i], fmin(r, tau));
            const double scale = balance[from][i];
            variances[i] = scale > 0 ? (tau + r - least) / unit / scale / scale : 0;
        }
        c->levelled.edge *= sqrt(weyl_sum_of(variances, count) / (double)lines->live);
        WEYL_TRY(weyl_diagonal_covariance(lines, count, variances, NULL, &c->cov_memory,
                                          c->cov + side, p->job->error));
    }
    return WEYL_OK;
}

weyl_status weyl_level_lines(const weyl_problem *p, const weyl_rough_estimate *estimate,
                             bool afresh, double *const balance[2], weyl_candidate *c) {
    const double side_length = sqrt((double)p->rows.live * (double)p->cols.live);
    const double allowed = BALANCED + BY_CHANCE * side_length / p->nonzeros;
    // So that a line's sum of squares is at most about 1, and fourth powers stay in range.
    const double unit = pow(side_length / c->input->scan.total, 0.25);
    for (int side = 0; afresh && side < 2; side++)
        for (int64_t i = 0; i < c->cov[side].length; i++)
            balance[side][i] = weyl_is_live(weyl_lines_of_side(p, side), i) ? unit : 0;
    p->job->stage = "levelling lines";
    for (int step = 0;; step++) {
        WEYL_SCRATCH(scratch);
        weyl_nonzero_sums sums;
        double means[2];
        WEYL_TRY(sum_squares(p, c->input, estimate, balance, &scratch, &sums));
        const double tau = squared_radius(p, c, &sums, means);
        if (!isnormal(tau)) { // No noise is left.
            c->levelled.edge = 0;
            return WEYL_OK;
        }
        const bool balanced =
            tau < allowed * sqrt(means[0] * means[1]) && !has_spikes(p, &sums, means);
        if (!afresh || step == MOST_STEPS || balanced)
            return set_covariances(p, &sums, tau, balance, c);
        for (int side = 0; side < 2; side++)
            for (int64_t i = 0; i < c->cov[side].length; i++)
                balance[side][i] *= sqrt(sqrt((means[side] + tau) / (sums.cross[side][i] + tau)));
    }
}
