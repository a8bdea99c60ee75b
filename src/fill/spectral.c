#include "fill/spectral.h"

#include "linalg/basis.h"
#include "linalg/cosine.h"
#include "linalg/product.h"
#include "linalg/smooth.h"

// Measured on real tables: more rounds or steps gain under 1%.
enum { ROUNDS = 4, STEPS = 15, FIXED_POINT_STEPS = 10 };

typedef struct {
    weyl_spectral p;
    weyl_matrix work, spare; ///< Of the shape of `z`.
    weyl_matrix inverse;     ///< One over the variance of each coefficient.
    weyl_matrix unknown;     ///< The part of that variance which the gaps leave open.
    double *blocks;          ///< The preconditioner: an inverse for each column's gaps; or NULL.
    double *vectors;         ///< Four, with an entry for each gap.
} solver;

static bool has_eigenvectors(const solver *s) {
    return !s->p.cosines && s->p.gaussian;
}

/// Takes the columns of `*a` to the basis or back. The result may be in `*spare`, and they swap.
static weyl_status turn_across(const solver *s, bool back, weyl_matrix *a, weyl_matrix *spare) {
    if (s->p.cosines)
        return weyl_cosine_transform(s->p.job, weyl_transposed(*a), back);
    if (!s->p.gaussian)
        return WEYL_OK;
    const weyl_matrix v = s->p.gaussian->vectors;
    const weyl_matrix from = *a;
    *a = *spare;
    *spare = from;
    return weyl_product(s->p.job, WEYL_FLOAT64, *a, back ? weyl_transposed(v) : v, from, NULL);
}

static weyl_status transform(solver *s, bool back) {
    WEYL_TRY(turn_across(s, back, &s->work, &s->spare));
    return weyl_cosine_transform(s->p.job, s->work, back);
}

/// Adds `factor` times `values` to the gaps of `a` or, with a factor of 0, reads them.
static void exchange(const solver *s, weyl_matrix a, double factor, double *values) {
    const weyl_mask *gaps = s->p.gaps;
    for (int64_t j = 0; j < a.cols; j++) {
        for (int64_t at = gaps->starts[j]; at < gaps->starts[j + 1]; at++) {
            if (factor == 0)
                values[at] = weyl_row(a, gaps->cols[at])[j];
            else
                weyl_row(a, gaps->cols[at])[j] += factor * values[at];
        }
    }
}

/// The gaps' part of the inverse covariance times `work`.
static weyl_status apply_precision(solver *s, double *out) {
    WEYL_TRY(transform(s, false));
    double *x = s->work.data;
    for (int64_t at = 0; at < s->work.rows * s->work.cols; at++)
        x[at] *= weyl_row(s->inverse, 0)[at];
    WEYL_TRY(transform(s, true));
    exchange(s, s->work, 0, out);
    return WEYL_OK;
}

/// Smooths the shapes of the series' spectra across them. Their sizes come from the Gaussian model.
static weyl_status smooth_shapes(solver *s) {
    WEYL_SCRATCH(scratch);
    const int64_t n = s->work.rows;
    const int64_t m = s->work.cols;
    const double *precisions = s->p.gaussian ? s->p.gaussian->values : NULL;
    double *sizes = NULL;
    WEYL_ALLOC(sizes, &scratch, n, 2 + (precisions ? n : 1), s->p.job->error);
    double *ratios = sizes + n;
    const weyl_matrix weights = {ratios + n, WEYL_FLOAT64, n, n, precisions ? n : 0, 1};
    for (int64_t k = 0; k < n; k++) {
        sizes[k] = weyl_sum_of(weyl_row(s->work, k), m) / (double)m;
        weyl_scale(weyl_row(s->work, k), m, 1 / sizes[k]);
        ratios[k] = precisions ? sizes[k] * precisions[k] : 1;
        const double own = weyl_mean_around(WEYL_COMPONENT_WINDOW, NULL, n, k).own;
        for (int64_t j = 0; precisions && j < n; j++)
            weyl_row(weights, k)[j] = own * weyl_window_weight(WEYL_COMPONENT_WINDOW, k, j);
        if (!precisions)
            weyl_row(weights, 0)[k] = 1 / (double)n;
    }
    weyl_sort(ratios, n);
    const int64_t distinct = precisions ? n : 1;
    WEYL_TRY(weyl_shaped_product(s->p.job, weyl_rows_of(s->inverse, 0, distinct),
                                 weyl_rows_of(weights, 0, distinct), s->work, NULL));
    WEYL_TRY(weyl_smooth_powers(s->p.job, weyl_rows_of(s->inverse, 0, distinct)));
    for (int64_t k = n - 1; k >= 0; k--)
        for (int64_t f = 0; f < m; f++)
            weyl_row(s->inverse, k)[f] = weyl_row(s->inverse, precisions ? k : 0)[f] *
                                         (precisions ? ratios[n / 2] / precisions[k] : sizes[k]);
    return WEYL_OK;
}

static weyl_status smooth_both_ways(solver *s) {
    const weyl_matrix turned = weyl_doubles(s->spare.data, s->work.cols, s->work.rows);
    WEYL_TRY(weyl_smooth_powers(s->p.job, s->work));
    weyl_copy(s->p.job, turned, weyl_transposed(s->work));
    WEYL_TRY(weyl_smooth_powers(s->p.job, turned));
    weyl_copy(s->p.job, s->inverse, weyl_transposed(turned));
    return WEYL_OK;
}

/** Under random gaps, a coefficient of variance p keeps p / (1 + g p) unknown, where g makes the
 * mean of g p / (1 + g p) the observed share. */
static weyl_status estimate_variances(solver *s) {
    const int64_t count = s->work.rows * s->work.cols;
    double *p = s->inverse.data;
    double *unknown = s->unknown.data;
    weyl_copy(s->p.job, s->work, s->p.z);
    WEYL_TRY(transform(s, false));
    double *power = s->work.data;
    const double least = 1e-15 * weyl_dot(power, power, count) / (double)count + 0x1p-500;
    for (int64_t at = 0; at < count; at++)
        power[at] = power[at] * power[at] + unknown[at] + least;
    WEYL_TRY(s->p.cosines ? smooth_both_ways(s) : smooth_shapes(s));
    double g = 0;
    for (int64_t at = 0; at < count; at++)
        g += 1 / p[at] / (double)count;
    for (int step = 0; step < FIXED_POINT_STEPS; step++) { // Newton's, on the log odds.
        double known = 0;
        double slope = 0;
#pragma omp simd reduction(+ : known, slope)
        for (int64_t at = 0; at < count; at++) {
            const double open = 1 / (1 + g * p[at]);
            known += 1 - open;
            slope += open * (1 - open);
        }
        g *= exp(fmax(fmin(((double)(count - s->p.gaps->count) - known) / slope, 2), -2));
    }
    for (int64_t at = 0; at < count; at++) {
        unknown[at] = p[at] / (1 + g * p[at]);
        p[at] = 1 / p[at];
    }
    return WEYL_OK;
}

/// Each column's block is that of the inverse covariance averaged over the frequencies.
static weyl_status prepare_blocks(const solver *s) {
    WEYL_SCRATCH(scratch);
    const int64_t n = s->work.rows;
    const weyl_mask *gaps = s->p.gaps;
    weyl_matrix precision;
    weyl_matrix spare;
    weyl_matrix work;
    WEYL_TRY(weyl_alloc_blank(s->p.job, &scratch, n, n, &precision));
    WEYL_TRY(weyl_alloc_blank(s->p.job, &scratch, n, n, &spare));
    WEYL_TRY(weyl_alloc_blank(s->p.job, &scratch, WEYL_INVERSE_ROOM, n, &work));
    for (int64_t k = 0; k < n; k++)
        weyl_row(precision, k)[k] = 1;
    WEYL_TRY(turn_across(s, false, &precision, &spare));
    for (int64_t k = 0; k < n; k++)
        weyl_scale(weyl_row(precision, k), n, weyl_sum_of(weyl_row(s->inverse, k), s->work.cols));
    WEYL_TRY(turn_across(s, true, &precision, &spare));
    double *block = s->blocks;
    for (int64_t j = 0; j < s->work.cols; j++) {
        const int64_t count = weyl_gaps_in(gaps, j);
        const int64_t stride = weyl_padded(count, WEYL_FLOAT64);
        const int64_t *lines = gaps->cols + gaps->starts[j];
        for (int64_t a = 0; a < count; a++)
            for (int64_t b = 0; b <= a; b++)
                block[a * stride + b] = weyl_row(precision, lines[a])[lines[b]];
        weyl_tables(s->p.job)->invert_definite(block, count, stride, work.data);
        block += count * stride;
    }
    return weyl_poll(s->p.job, NAN);
}

static void precondition(const solver *s, const double *x, double *out) {
    const weyl_mask *gaps = s->p.gaps;
    const double *row = s->blocks;
    for (int64_t j = 0; j < s->work.cols; j++) {
        const int64_t count = weyl_gaps_in(gaps, j);
        for (int64_t at = gaps->starts[j]; at < gaps->starts[j + 1]; at++) {
            out[at] = row ? weyl_dot(row, x + gaps->starts[j], count) : x[at];
            row = row ? row + weyl_padded(count, WEYL_FLOAT64) : NULL;
        }
    }
}

/// Conjugate gradients on the sum of the squared coefficients over their variances.
static weyl_status minimise(solver *s) {
    const int64_t count = s->p.gaps->count;
    double *gradient = s->vectors;
    double *scaled = gradient + count;
    double *direction = scaled + count;
    double *image = direction + count;
    double before = INFINITY;
    weyl_copy(s->p.job, s->work, s->p.z);
    WEYL_TRY(apply_precision(s, gradient));
    for (int step = 0; step < STEPS; step++) {
        precondition(s, gradient, scaled);
        const double square = weyl_dot(gradient, scaled, count);
        if (!(square > 0))
            break;
        for (int64_t at = 0; at < count; at++)
            direction[at] = scaled[at] + square / before * direction[at];
        memset(s->work.data, 0, (size_t)(s->work.rows * s->work.cols) * sizeof(double));
        exchange(s, s->work, 1, direction);
        WEYL_TRY(apply_precision(s, image));
        const double length = square / weyl_dot(direction, image, count);
        if (!(length > 0 && isfinite(length)))
            break;
        exchange(s, s->p.z, -length, direction);
        for (int64_t at = 0; at < count; at++)
            gradient[at] -= length * image[at];
        before = square;
    }
    return WEYL_OK;
}

weyl_status weyl_fill_spectrally(const weyl_spectral *p) {
    WEYL_SCRATCH(scratch);
    const int64_t n = p->z.rows;
    const int64_t m = p->z.cols;
    solver s = {.p = *p};
    weyl_matrix *matrices[] = {&s.work, &s.spare, &s.inverse, &s.unknown};
    for (int i = 0; i < 4; i++) {
        double *x = NULL;
        WEYL_ALLOC_ZEROS(x, &scratch, n, m, p->job->error);
        *matrices[i] = weyl_doubles(x, n, m);
    }
    int64_t room = 0;
    for (int64_t j = 0; j < m; j++)
        room += weyl_gaps_in(p->gaps, j) * weyl_padded(weyl_gaps_in(p->gaps, j), WEYL_FLOAT64);
    if (p->gaussian) // Its blocks were affordable, so these are.
        WEYL_ALLOC_ZEROS(s.blocks, &scratch, room, 1, p->job->error);
    WEYL_ALLOC_ZEROS(s.vectors, &scratch, 4 * p->gaps->count + n, 1, p->job->error);
    double *means = s.vectors + 4 * p->gaps->count;
    const double *scales = has_eigenvectors(&s) ? p->gaussian->scales : NULL;
    for (int64_t k = 0; k < n; k++)
        means[k] = weyl_sum_of(weyl_row(p->z, k), m) / (double)m;
    const double mean = weyl_sum_of(means, n) / (double)n;
    for (int64_t k = 0; k < n; k++) {
        means[k] = p->cosines ? mean : means[k];
        for (int64_t j = 0; j < m; j++)
            weyl_row(p->z, k)[j] = (weyl_row(p->z, k)[j] - means[k]) * (scales ? scales[k] : 1);
    }
    for (int round = 0; round < ROUNDS; round++) {
        WEYL_TRY(estimate_variances(&s));
        if (s.blocks)
            WEYL_TRY(prepare_blocks(&s));
        WEYL_TRY(minimise(&s));
    }
    for (int64_t k = 0; k < n; k++)
        for (int64_t j = 0; j < m; j++)
            weyl_row(p->z, k)[j] = weyl_row(p->z, k)[j] / (scales ? scales[k] : 1) + means[k];
    return WEYL_OK;
}
