#include "correlate/root.h"

#include <math.h>

#include "correlate/algebra.h"
#include "operator/tall_qr.h"

// Whitening by a Gram matrix of unit columns errs by about epsilon times its `gain`: here 1e-9.
static const double MOST_GAIN = 4e6;
// In single precision the trace of the inverse, beyond 2 for each column, may give 6e-5.
static const double MOST_FLOAT_TRACE = 500;
// Up to this trace for each column the error is 1e-14, which a second factorisation cannot improve.
static const double EXACT_TRACE = 30;
// Eigenvectors serve singular values down to this share of the largest: epsilon / 1e-8 is refined.
static const double LEAST_RATIO = 1e-4;
// A smaller pivot has under six correct digits, so its column may follow from the earlier ones.
static const double LEAST_PIVOT = 1e-10;
// Chosen: a direction counts only if its rounding, once whitened, is at most this long.
static const double MOST_WHITENED_ROUNDING = 0.25;

enum {
    MOST_DEPENDENT = 16, // Checking each takes a vector as long as a column.
    QR_SPARING_ROWS =
        4, // For each column. Chosen: with fewer, a QR costs about what the check does.
    SVD_ERROR_EPSILONS =
        8, // An allowance for LAPACK's error in a singular value, against the largest.
};

typedef struct {
    weyl_root root;
    double trace; ///< Of the inverse Gram matrix. Infinite if the rank is in doubt.
    /// The norm of W E W' for the whitener W and random errors E of size 1: about the longest row
    /// of W times its Frobenius norm. Infinite with `trace`.
    double gain;
} attempt;

/** Factors the columns that have a `rounding`. They go in reverse order, which turns the upper
 * triangle of Cholesky's method into the lower one of Cholesky whitening. */
static weyl_status factor_gram(weyl_job *job, weyl_scratch *keep, weyl_matrix gram,
                               const double *rounding, attempt *out) {
    WEYL_SCRATCH(scratch);
    int64_t *live = NULL;
    int64_t k = 0;
    WEYL_ALLOC(live, &scratch, gram.cols, 1, job->error);
    for (int64_t j = gram.cols - 1; j >= 0; j--)
        if (rounding[j] > 0)
            live[k++] = j;
    weyl_matrix factor;
    weyl_matrix inverse;
    WEYL_TRY(weyl_alloc_blank(job, &scratch, k, k, &factor));
    for (int64_t i = 0; i < k; i++)
        for (int64_t j = i; j < k; j++)
            weyl_row(factor, i)[j] = weyl_row(gram, live[i])[live[j]];
    out->trace = out->gain = INFINITY;
    int64_t pivots = 0;
    WEYL_TRY(weyl_cholesky(job, factor, 0, &pivots));
    if (pivots < k)
        return WEYL_OK;
    WEYL_TRY(weyl_invert_factor(job, &scratch, factor, &inverse));

    weyl_matrix weights;
    WEYL_TRY(weyl_alloc_blank(job, keep, k, gram.cols, &out->root.r));
    WEYL_TRY(weyl_alloc_blank(job, keep, k, gram.cols, &weights));
    double trace = 0;
    double longest = 0;
    double noise = 0; // The squared length that rounding has once it is whitened.
    for (int64_t i = 0; i < k; i++) {
        for (int64_t j = i; j < k; j++)
            weyl_row(out->root.r, k - 1 - i)[live[j]] = weyl_row(factor, i)[j];
        const double square = weyl_dot(weyl_row(inverse, i), weyl_row(inverse, i), i + 1);
        trace += square;
        longest = fmax(longest, square);
        for (int64_t j = 0; j <= i; j++) {
            const double weight = weyl_row(inverse, i)[j];
            weyl_row(weights, k - 1 - i)[live[j]] = weight;
            noise += weight * weight * rounding[live[j]] * rounding[live[j]];
        }
    }
    out->root.inverse = weyl_transposed(weights);
    out->trace = sqrt(noise) < MOST_WHITENED_ROUNDING ? trace : INFINITY;
    out->gain = sqrt(out->trace * fmax(longest, 1));
    return WEYL_OK;
}

/** Extends a root of the other columns to the `count` dependent ones. A Gram matrix cannot tell a
 * dependence from a small difference, so one more pass measures what each relation leaves. */
static weyl_status add_dependent(weyl_job *job, const weyl_operator *a, weyl_matrix gram,
                                 const double *rounding, const int64_t *dependent, int64_t count,
                                 attempt *out) {
    WEYL_SCRATCH(scratch);
    const weyl_matrix inverse = out->root.inverse;
    weyl_matrix back;
    weyl_matrix within;
    weyl_matrix relations;
    weyl_matrix image;
    WEYL_TRY(weyl_alloc_blank(job, &scratch, count, a->cols, &back));
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, count, a->rows, &image, job->error));
    for (int64_t i = 0; i < count; i++)
        weyl_copy(job, weyl_rows_of(back, i, 1), weyl_rows_of(gram, dependent[i], 1));
    WEYL_TRY(weyl_times(job, &scratch, back, inverse, &within));
    WEYL_TRY(weyl_times(job, &scratch, within, weyl_transposed(inverse), &relations));
    for (int64_t i = 0; i < count; i++)
        weyl_row(relations, i)[dependent[i]] = -1;
    WEYL_TRY(weyl_multiply(job, a, &relations, &image, &back));
    WEYL_TRY(weyl_times(job, &scratch, back, inverse, &within));
    for (int64_t i = 0; i < count; i++) {
        // What lies within the other columns' span is the error of the relation itself.
        const double error = weyl_dot(weyl_row(within, i), weyl_row(within, i), within.cols);
        double left = weyl_dot(weyl_row(image, i), weyl_row(image, i), image.cols) - error;
        for (int64_t j = 0; j < a->cols; j++)
            left -= pow(weyl_row(relations, i)[j] * rounding[j], 2);
        if (!(left <= 0))
            out->trace = out->gain = INFINITY;
        weyl_scale(weyl_row(within, i), within.cols, -1);
    }
    WEYL_TRY(
        weyl_product(job, WEYL_FLOAT64, within, relations, weyl_transposed(out->root.r), &within));
    for (int64_t i = 0; i < count; i++)
        weyl_copy(job, weyl_cols_of(out->root.r, dependent[i], 1),
                  weyl_transposed(weyl_rows_of(within, i, 1)));
    return WEYL_OK;
}

/// Spares the QR factorisation where a few columns are copies or sums of well-conditioned ones.
static weyl_status try_without_dependent(weyl_job *job, weyl_scratch *keep, const weyl_operator *a,
                                         weyl_matrix gram, const double *rounding, attempt *out) {
    WEYL_SCRATCH(scratch);
    weyl_matrix factor;
    double *others = NULL;
    int64_t dependent[MOST_DEPENDENT];
    int64_t count = 0;
    WEYL_ALLOC(others, &scratch, a->cols, 1, job->error);
    WEYL_TRY(weyl_scaled(job, &scratch, WEYL_FLOAT64, gram, NULL, NULL, &factor));
    int64_t pivots = 0;
    WEYL_TRY(weyl_cholesky(job, factor, LEAST_PIVOT, &pivots));
    for (int64_t j = 0; j < a->cols; j++) {
        others[j] = weyl_row(factor, j)[j] > 0 ? rounding[j] : 0;
        if (others[j] < rounding[j] && count == MOST_DEPENDENT)
            return WEYL_OK;
        if (others[j] < rounding[j])
            dependent[count++] = j;
    }
    if (count > 0)
        WEYL_TRY(factor_gram(job, keep, gram, others, out));
    return out->gain <= MOST_GAIN ? add_dependent(job, a, gram, rounding, dependent, count, out)
                                  : WEYL_OK;
}

static weyl_status form_gram(weyl_job *job, const weyl_operator *a, const double *ridge,
                             weyl_matrix gram) {
    WEYL_TRY(weyl_gram(job, a, gram));
    for (int64_t j = 0; ridge && j < a->cols; j++)
        weyl_row(gram, j)[j] += ridge[j] * ridge[j];
    return WEYL_OK;
}

static weyl_status try_gram(weyl_job *job, weyl_scratch *keep, const weyl_operator *a,
                            weyl_matrix gram, const double *rounding, bool with_ridge,
                            attempt *out) {
    WEYL_TRY(factor_gram(job, keep, gram, rounding, out));
    return out->gain > MOST_GAIN && a->rows > QR_SPARING_ROWS * a->cols && !with_ridge
               ? try_without_dependent(job, keep, a, gram, rounding, out)
               : WEYL_OK;
}

weyl_status weyl_root_of_gram(weyl_job *job, weyl_scratch *keep, weyl_matrix gram,
                              const double *rounding, weyl_root *root) {
    attempt tried = {0};
    WEYL_TRY(factor_gram(job, keep, gram, rounding, &tried));
    *root = tried.gain <= MOST_GAIN ? tried.root : (weyl_root){0};
    return WEYL_OK;
}

weyl_status weyl_start_root(weyl_job *job, weyl_scratch *keep, const weyl_columns *columns,
                            const double *ridge, weyl_root *root) {
    weyl_operator a = columns->a;
    *root = (weyl_root){0};
    if (a.rows <= a.cols && !ridge)
        return WEYL_OK;
    WEYL_TRY(weyl_alloc_lines(keep, WEYL_FLOAT64, a.cols, a.cols, &root->gram, job->error));
    if (a.type == WEYL_FLOAT32) {
        attempt tried = {0};
        WEYL_TRY(form_gram(job, &a, ridge, root->gram));
        WEYL_TRY(factor_gram(job, keep, root->gram, columns->rounding, &tried));
        if (tried.trace <= MOST_FLOAT_TRACE + 2 * (double)a.cols) {
            *root = (weyl_root){tried.root.r, tried.root.inverse, root->gram};
            return WEYL_OK;
        }
    }
    a.type = WEYL_FLOAT64;
    return form_gram(job, &a, ridge, root->gram);
}

weyl_status weyl_finish_root(weyl_job *job, weyl_scratch *keep, const weyl_columns *columns,
                             const double *ridge, weyl_root *root) {
    weyl_operator a = columns->a;
    const bool tall = a.rows > a.cols;
    a.type = WEYL_FLOAT64;
    if (root->gram.data && !root->inverse.data) {
        attempt tried = {0};
        WEYL_TRY(try_gram(job, keep, &a, root->gram, columns->rounding, ridge, &tried));
        *root = tried.gain <= MOST_GAIN ? tried.root : *root;
    }
    if (root->inverse.data)
        return WEYL_OK;
    const int64_t rows = weyl_min(a.rows, a.cols);
    double *r = NULL;
    WEYL_ALLOC_ZEROS(r, keep, rows + (ridge ? a.cols : 0), a.cols, job->error);
    *root = (weyl_root){.r = weyl_doubles(r, rows, a.cols)};
    if (tall)
        WEYL_TRY(weyl_tall_qr(job, &a, r));
    else
        WEYL_TRY(weyl_read(job, &a, 0, 0, root->r));
    for (int64_t j = 0; ridge && j < a.cols; j++)
        weyl_row(root->r, root->r.rows++)[j] = ridge[j];
    return WEYL_OK;
}

/// For a matrix scaled to errors of length 1 in every column: their norm, and an SVD's own error.
static double rounding_floor(weyl_matrix r, double largest) {
    return 1 + sqrt((double)r.cols / (double)r.rows) +
           SVD_ERROR_EPSILONS * weyl_epsilon(WEYL_FLOAT64) * largest;
}

/// Weights for the singular directions of `r` that stand above its rounding.
static weyl_status truncate_span(weyl_job *job, weyl_scratch *keep, weyl_matrix r,
                                 const double *rounding, int64_t most, weyl_matrix *weights) {
    WEYL_SCRATCH(scratch);
    most = weyl_min(most, weyl_min(r.rows, r.cols));
    double *scale = NULL;
    WEYL_ALLOC(scale, &scratch, r.cols, 1, job->error);
    for (int64_t j = 0; j < r.cols; j++)
        scale[j] = rounding[j] > 0 ? 1 / rounding[j] : 0;
    weyl_matrix scaled;
    weyl_triplets found;
    WEYL_TRY(weyl_scaled(job, &scratch, WEYL_FLOAT64, r, NULL, scale, &scaled));
    WEYL_TRY(weyl_leading_triplets(job, &scratch, scaled, most, LEAST_RATIO, &found));
    double *s = found.values;
    const double floor = rounding_floor(r, s[0]);
    int64_t rank = 0;
    for (; rank < most && s[rank] > floor; rank++)
        s[rank] = 1 / s[rank];
    return weyl_scaled(job, keep, WEYL_FLOAT64, weyl_transposed(weyl_rows_of(found.right, 0, rank)),
                       scale, s, weights);
}

/// Makes nearly orthonormal vectors orthonormal to rounding error.
static weyl_status refine(weyl_job *job, weyl_scratch *keep, weyl_span *span) {
    WEYL_SCRATCH(scratch);
    weyl_matrix factor;
    weyl_matrix inverse;
    WEYL_TRY(weyl_row_products(job, &scratch, span->vectors, &factor));
    int64_t pivots = 0;
    WEYL_TRY(weyl_cholesky(job, factor, 0, &pivots));
    if (pivots < factor.rows)
        return weyl_fail(job->error, WEYL_ERR_CONVERGENCE,
                         "the columns are too close to dependent to separate; use a ridge");
    WEYL_TRY(weyl_invert_factor(job, &scratch, factor, &inverse));
    WEYL_TRY(weyl_times(job, keep, span->weights, weyl_transposed(inverse), &span->weights));
    return weyl_times(job, keep, inverse, span->vectors, &span->vectors);
}

weyl_status weyl_span_of(weyl_job *job, weyl_scratch *keep, weyl_matrix r, const double *rounding,
                         int64_t most, weyl_span *span) {
    WEYL_SCRATCH(scratch);
    attempt tried = {.trace = INFINITY, .gain = INFINITY};
    if (r.rows == 0 || most == 0) {
        WEYL_TRY(weyl_alloc_blank(job, keep, r.cols, 0, &span->weights));
        return weyl_alloc_blank(job, keep, 0, r.rows, &span->vectors);
    }
    const weyl_operator a = weyl_dense(r);
    if (r.rows >= r.cols) {
        weyl_matrix gram;
        WEYL_TRY(weyl_row_products(job, &scratch, weyl_transposed(r), &gram));
        WEYL_TRY(try_gram(job, keep, &a, gram, rounding, false, &tried));
    }
    span->weights = tried.root.inverse;
    if (!(tried.gain <= MOST_GAIN))
        WEYL_TRY(truncate_span(job, keep, r, rounding, most, &span->weights));
    WEYL_TRY(
        weyl_times(job, keep, weyl_transposed(span->weights), weyl_transposed(r), &span->vectors));
    return tried.trace <= EXACT_TRACE * (double)r.cols ? WEYL_OK : refine(job, keep, span);
}

weyl_status weyl_span_of_triangle(weyl_job *job, weyl_scratch *keep, weyl_matrix r,
                                  const double *rounding, weyl_span *span) {
    WEYL_SCRATCH(scratch);
    *span = (weyl_span){0};
    for (int64_t i = 0; i < r.rows; i++)
        if (!(rounding[i] > 0 && fabs(weyl_row(r, i)[i]) > rounding[i]))
            return WEYL_OK;
    weyl_matrix factor;
    weyl_matrix inverse;
    WEYL_TRY(weyl_scaled(job, &scratch, WEYL_FLOAT64, weyl_transposed(r), NULL, NULL, &factor));
    for (int64_t i = 0; i < r.rows; i++)
        weyl_scale(weyl_row(factor, i), i, -1);
    WEYL_TRY(weyl_invert_factor(job, &scratch, factor, &inverse));
    double largest = 0; // Frobenius norms bound the extreme singular values.
    double per_smallest = 0;
    for (int64_t i = 0; i < r.rows; i++) {
        for (int64_t j = 0; j <= i; j++) {
            largest += pow(weyl_row(factor, i)[j] / rounding[i], 2);
            per_smallest += pow(weyl_row(inverse, i)[j] * rounding[j], 2);
        }
    }
    if (!(sqrt(per_smallest) * rounding_floor(r, sqrt(largest)) < MOST_WHITENED_ROUNDING))
        return WEYL_OK;
    span->weights = weyl_transposed(inverse);
    WEYL_TRY(weyl_times(job, &scratch, inverse, weyl_transposed(r), &span->vectors));
    return refine(job, keep, span);
}
