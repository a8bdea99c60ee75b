#include "denoise/result/fitted_rows.h"

#include <string.h>

#include "base/select.h"
#include "denoise/apply/row_frame.h"
#include "denoise/noise/levelled.h"
#include "denoise/options.h"
#include "denoise/result/remarks.h"
#include "linalg/basis.h"
#include "linalg/product.h"
#include "operator/profile.h"

enum {
    FEWEST_ROWS = 20,  // With fewer, the upper decile is itself an extreme.
    MOST_SORTED = 512, // Their spread is then known to 6%.
    ROWS_PER_FAR = 20, // More than one in so many are a group, not strays.
};

static const double UPPER_DECILE = 1.282; // Of the standard normal law.
// A difference of sums of squares is trusted while their rounding is under this share of it.
static const double MOST_ROUNDING = 1e-4;

/// One number for each row in each array.
typedef struct {
    const weyl_denoise_result *result;
    weyl_row_frame frame;
    double *leverage;
    double *fitted; ///< What the components hold of the row's sum of squares, in units of noise.
    double *q;      ///< The rest, or NaN for a row that shows no noise.
    double *freed;  ///< That over 1 - leverage, which has one law for all rows.
} row_measures;

static inline __attribute__((always_inline)) void
add_component(const row_measures *m, weyl_matrix u, int64_t k, int64_t first, int64_t end) {
    const double square = pow(m->result->observed[k] / m->frame.unit, 2);
    double *restrict leverage = m->leverage;
    double *restrict fitted = m->fitted;
    for (int64_t i = first; i < end; i++) {
        const double x = weyl_get(&u, i, k);
        leverage[i] += x * x;
        fitted[i] += square * x * x;
    }
}

static weyl_matrix contiguous(weyl_matrix u, weyl_type type) {
    return (weyl_matrix){u.data, type, u.rows, u.cols, 1, u.col_stride};
}

static void add_components(void *context, int part, int parts) {
    enum { RUN = 1024 }; // Rows whose sums stay in the first cache.
    const row_measures *m = context;
    const weyl_matrix u = m->result->u;
    const int64_t end = weyl_split(u.rows, RUN, part + 1, parts);
    for (int64_t first = weyl_split(u.rows, RUN, part, parts); first < end; first += RUN) {
        for (int64_t k = 0; k < m->frame.rank; k++) { // Constant layouts let the loop vectorise.
            const int64_t last = weyl_min(first + RUN, end);
            if (u.row_stride != 1)
                add_component(m, u, k, first, last);
            else if (u.type == WEYL_FLOAT32)
                add_component(m, contiguous(u, WEYL_FLOAT32), k, first, last);
            else
                add_component(m, contiguous(u, WEYL_FLOAT64), k, first, last);
        }
    }
}

/// The same where `u` stays with the workers: it is the rows' scores over `s`.
static weyl_status add_remote_components(const weyl_problem *p, const weyl_candidate *c,
                                         const weyl_factors *f, row_measures *m) {
    WEYL_SCRATCH(scratch);
    const int64_t rank = m->frame.rank;
    if (!weyl_is_whitened(c) && !f->reorthogonalized && !p->rows.mask &&
        c->left_profile.step == 1 && rank == c->fit.estimate.rank) { // The fit has measured them.
        const weyl_matrix energies = c->left_profile.energies;
        memcpy(m->leverage, weyl_row(energies, WEYL_LEVERAGE), (size_t)p->y.rows * sizeof(double));
        memcpy(m->fitted, weyl_row(energies, WEYL_FITTED), (size_t)p->y.rows * sizeof(double));
        weyl_scale(m->fitted, p->y.rows, pow(m->frame.unit * p->scale, -2));
        return WEYL_OK;
    }
    weyl_matrix weights;
    weyl_profile profile;
    double *squares = NULL;
    WEYL_ALLOC(squares, &scratch, rank, 1, p->job->error);
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, rank, p->y.cols, &weights, p->job->error));
    weyl_copy(p->job, weights, weyl_rows_of(f->projection, 0, rank));
    for (int64_t k = 0; k < rank; k++) {
        weyl_scale(weyl_row(weights, k), p->y.cols, 1 / p->scale / m->result->s[k]);
        squares[k] = pow(m->result->observed[k] / m->frame.unit, 2);
    }
    WEYL_TRY(
        weyl_profile_image(p->job, &f->source, weights, squares, 1, false, &scratch, &profile));
    memcpy(m->leverage, weyl_row(profile.energies, WEYL_LEVERAGE),
           (size_t)p->y.rows * sizeof(double));
    memcpy(m->fitted, weyl_row(profile.energies, WEYL_FITTED), (size_t)p->y.rows * sizeof(double));
    return WEYL_OK;
}

/// Takes from `q` the squares of the rows' products with `basis`.
static weyl_status subtract_image(weyl_job *job, const weyl_operator *a, weyl_matrix basis,
                                  double *q) {
    WEYL_SCRATCH(scratch);
    weyl_matrix image;
    if (weyl_costs_of(a).row_vectors_costly && a->rows >= a->cols) {
        weyl_profile profile;
        double *ones = NULL;
        WEYL_ALLOC(ones, &scratch, basis.rows, 1, job->error);
        for (int64_t k = 0; k < basis.rows; k++)
            ones[k] = 1;
        WEYL_TRY(weyl_profile_image(job, a, basis, ones, 1, false, &scratch, &profile));
        for (int64_t i = 0; i < a->rows; i++)
            q[i] -= weyl_row(profile.energies, WEYL_LEVERAGE)[i];
        return WEYL_OK;
    }
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, basis.rows, a->rows, &image, job->error));
    WEYL_TRY(weyl_multiply(job, a, &basis, &image, NULL));
    for (int64_t k = 0; k < image.rows; k++)
        for (int64_t i = 0; i < a->rows; i++)
            q[i] -= pow(weyl_row(image, k)[i], 2);
    return WEYL_OK;
}

/// Sets `q` by two passes over the weighted matrix.
static weyl_status project_rows(const weyl_problem *p, const weyl_factors *f, row_measures *m) {
    WEYL_SCRATCH(scratch);
    weyl_job *job = p->job;
    weyl_operator a = f->source;
    weyl_matrix basis;
    weyl_scan scan;
    double *scales = NULL;
    WEYL_ALLOC(scales, &scratch, a.cols, 1, job->error);
    for (int64_t j = 0; j < a.cols; j++)
        scales[j] = m->frame.weights[j] / p->scale;
    a.type = WEYL_FLOAT64;
    a.purpose = WEYL_SCAN_ALL;
    a.adjust.col_scale = scales;
    WEYL_TRY(weyl_frame_basis(job, m->result, &m->frame, &scratch, &basis));
    WEYL_TRY(weyl_scan_lines(job, &a, &scratch, &scan));
    memcpy(m->q, scan.rows.squares, (size_t)a.rows * sizeof *m->q);
    if (basis.rows > 0)
        WEYL_TRY(subtract_image(job, &a, basis, m->q));
    for (int64_t i = 0; i < a.rows; i++)
        if (weyl_epsilon(a.type) * scan.rows.squares[i] >= MOST_ROUNDING * m->q[i])
            m->q[i] = NAN;
    return WEYL_OK;
}

static weyl_status find_residuals(const weyl_problem *p, const weyl_candidate *c,
                                  const weyl_factors *f, row_measures *m) {
    const weyl_scan *scan = &c->input->scan;
    const double variance = pow(m->frame.unit * p->scale, 2);
    const double noise = variance * m->frame.freedom * (double)p->y.rows;
    const bool plain = !weyl_is_whitened(c) && !f->reorthogonalized && !p->cols.mask;
    if (!plain || weyl_epsilon(p->y.type) * scan->total > MOST_ROUNDING * noise)
        return project_rows(p, f, m);
    for (int64_t i = 0; i < p->y.rows; i++)
        m->q[i] = scan->rows.squares[i] * (1 / variance) - m->fitted[i];
    return WEYL_OK;
}

/// Allows for each row's gaps, depth and leverage.
static weyl_status standardise(const weyl_problem *p, const weyl_candidate *c, row_measures *m) {
    WEYL_SCRATCH(scratch);
    const double *gaps = c->input->shares[WEYL_ROWS];
    const double of_mean = m->result->mean ? 1 / m->frame.rows : 0;
    const double per_gap = (m->frame.freedom + (double)m->frame.rank) / m->frame.freedom;
    const bool counts = m->frame.mean_total > 0;
    weyl_scan scan = c->input->scan;
    if (counts && (of_mean > 0 || p->cols.mask)) {
        const weyl_operator raw = weyl_operator_unadjusted(c->input->a);
        WEYL_TRY(weyl_scan_lines(p->job, &raw, &scratch, &scan));
    }
    for (int64_t i = 0; i < p->y.rows; i++) {
        const double free = 1 - m->leverage[i] - of_mean;
        const double share = gaps ? 1 - gaps[i] * per_gap : 1;
        if (counts || gaps)
            m->q[i] /= share * weyl_row_depth(&m->frame, scan.rows.sums[i]);
        if (!weyl_is_live(&p->rows, i) || share <= 0)
            m->q[i] = NAN;
        m->freed[i] = free > 1 - WEYL_SPENT_LEVERAGE ? m->q[i] / free : NAN;
        m->leverage[i] =
            isnan(m->q[i]) && free > 0.5 ? NAN : m->leverage[i] / (free > 0 ? free : 0);
    }
    return WEYL_OK;
}

/** The level that none of `count` values passes but for a false alarm, if their cube roots are
 * normal, as a chi-square's are (Wilson and Hilferty 1931). Their spread comes from the upper
 * decile, and is at least that of a chi-square with this freedom. */
static double far_limit(const double *values, int64_t count, double freedom) {
    double sample[MOST_SORTED];
    int64_t size = 0;
    for (int64_t i = 0; i < count; i += (count - 1) / MOST_SORTED + 1)
        if (values[i] > 0)
            sample[size++] = values[i];
    if (size < FEWEST_ROWS)
        return INFINITY;
    const int64_t decile = 9 * (size - 1) / 10;
    const double upper = weyl_select(sample, size, decile);
    const double median = weyl_select(sample, decile, size / 2);
    const double spread = fmax((cbrt(upper / median) - 1) / UPPER_DECILE, sqrt(2 / (9 * freedom)));
    // The spread has a relative standard error of 1.3 / sqrt(size); two of those are allowed.
    const double scores = sqrt(2 * log((double)count / WEYL_FALSE_ALARM));
    return median * pow(1 + spread * scores * (1 + 2.6 / sqrt((double)size)), 3);
}

/// Lists the rows past that limit, the farthest first, and takes them out of `q` and `freed`.
static weyl_status name_far_rows(const weyl_problem *p, const row_measures *m, double *values,
                                 double freedom, const char *how) {
    const int64_t rows = p->y.rows;
    const double limit = far_limit(values, rows, freedom);
    int64_t count = 0;
    for (int64_t i = 0; i < rows; i++)
        count += values[i] > limit;
    if (count == 0 || count > rows / ROWS_PER_FAR)
        return WEYL_OK;
    weyl_line_list list = {0};
    for (int named = 0; named < weyl_min(count, WEYL_MOST_NAMED); named++) {
        int64_t farthest = -1;
        for (int64_t i = 0; i < rows; i++)
            if (values[i] > (farthest < 0 ? limit : values[farthest]))
                farthest = i;
        weyl_add_line(p, WEYL_ROWS, farthest, &list);
        m->leverage[farthest] = m->q[farthest] = m->freed[farthest] = NAN;
    }
    for (int64_t i = 0; i < rows; i++) {
        if (values[i] > limit) {
            weyl_add_line(p, WEYL_ROWS, i, &list);
            m->leverage[i] = m->q[i] = m->freed[i] = NAN;
        }
    }
    return weyl_remark(p, "Far from the other rows, %s: %s.", how, list.text);
}

/** Column levels that were estimated from these rows flatter them: with f degrees of freedom a
 * level's inverse variance is too large by 2 / (f - 2), times the weight that its own column had.
 * One that comes from a total of t counts is too large by 1 / t. Levelling takes it from the
 * squares of those counts, which has both effects. */
static double optimism(const weyl_problem *p, const weyl_candidate *c, const row_measures *m) {
    const weyl_denoise_result *r = m->result;
    const double freedom = (double)(p->rows.live - m->frame.rank - (r->mean != NULL));
    if (!r->col_noise || weyl_has_covariance(p->options) || freedom < 5)
        return 1;
    double inverse_totals = 0;
    double count = 0;
    double sum = 0;
    double squares = 0;
    for (int64_t j = 0; j < r->cols; j++) {
        const double x = r->col_noise[j] > 0 ? 2 * log(r->col_noise[j] / r->sigma) : 0;
        count += r->col_noise[j] > 0;
        sum += x;
        squares += x * x;
        inverse_totals += r->col_noise[j] > 0 ? 1 / fmax(p->totals[j] / p->scale, 1) : 0;
    }
    if (m->frame.mean_total > 0)
        return 1 + inverse_totals / count + (weyl_is_levelled(c) ? 2 / (freedom - 2) : 0);
    // Shrunk by w, log variances that chance spreads by e vary by w^2 e / (1 - w).
    const double ratio = fmax(squares / count - pow(sum / count, 2), 0) * freedom / 2;
    const double weight = (sqrt(ratio * (ratio + 4)) - ratio) / 2;
    return 1 + weight * 2 / (freedom - 2);
}

/** The variance of Q over its squared mean that the noise alone gives. Given their total, counts
 * with means m_j add sum(1 / m_j) - n^2 / sum(m_j) to a chi-square's variance (Haldane 1937). */
static double chance_spread(const weyl_problem *p, const row_measures *m) {
    const double freedom = m->frame.freedom;
    if (!(m->frame.mean_total > 0))
        return 2 / freedom;
    double count = 0;
    double inverse_means = 0;
    for (int64_t j = 0; j < p->y.cols; j++) {
        count += m->frame.weights[j] > 0;
        if (m->frame.weights[j] > 0)
            inverse_means += m->frame.rows / fmax(p->totals[j] / p->scale, 1);
    }
    return 2 / freedom + fmax(inverse_means / (count * count) - 1 / m->frame.mean_total, 0);
}

static void sum_up(const weyl_problem *p, const weyl_candidate *c, const row_measures *m,
                   weyl_denoise_result *r) {
    double count = 0;
    double q = 0;
    double freed = 0;
    double squares = 0;
    for (int64_t i = 0; i < r->rows; i++) {
        if (isnan(m->freed[i]))
            continue;
        count++;
        q += m->q[i];
        freed += m->freed[i];
        squares += m->freed[i] * m->freed[i];
    }
    if (count < 2 || !(q > 0))
        return;
    const double spread = (squares * count / (freed * freed) - 1) * count / (count - 1);
    const double chance = chance_spread(p, m);
    // It stands unless two standard errors are passed, but the signal of counts always adds to it.
    const double margin = m->frame.mean_total > 0 ? 0 : 2 * sqrt(2 / count);
    r->fitted_q = q / count * optimism(p, c, m);
    r->fitted_q_spread = spread > chance * (1 + margin) ? spread : chance;
}

weyl_status weyl_measure_fitted_rows(const weyl_problem *p, const weyl_candidate *c,
                                     const weyl_factors *f, weyl_denoise_result *r) {
    WEYL_SCRATCH(scratch);
    row_measures m = {.result = r};
    r->fitted_q = r->fitted_q_spread = NAN;
    if (p->spectrum_only || r->symmetric || r->unchanged.data || !(r->sigma > 0))
        return WEYL_OK;
    WEYL_TRY(weyl_frame_rows(p->job, r, &scratch, &m.frame));
    if (m.frame.freedom < 1)
        return WEYL_OK;
    WEYL_ALLOC_ZEROS(m.leverage, &scratch, 3, r->rows, p->job->error);
    m.fitted = m.freed = m.leverage + r->rows; // The one is spent before the other is set.
    m.q = m.fitted + r->rows;
    if (m.frame.rank > 0 && r->u.row_stride == 0)
        WEYL_TRY(add_remote_components(p, c, f, &m));
    else
        weyl_parallel(p->job, weyl_parts(p->job, 16 * (double)(r->rows * m.frame.rank)),
                      add_components, &m);
    WEYL_TRY(find_residuals(p, c, f, &m));
    WEYL_TRY(standardise(p, c, &m));
    const bool thin = r->col_means; // A few counts make a row's measures far from chi-square.
    if (!thin)
        WEYL_TRY(
            name_far_rows(p, &m, m.freed, m.frame.freedom, "in what the components leave (Q)"));
    if (!thin && m.frame.rank > 0)
        WEYL_TRY(name_far_rows(p, &m, m.leverage, (double)m.frame.rank, "in the scores (T2)"));
    sum_up(p, c, &m, r);
    return WEYL_OK;
}
