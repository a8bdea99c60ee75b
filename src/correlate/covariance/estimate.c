// Eigenvalue shrinkage assumes rows of one size, and knows nothing of the columns' units. So a
// pilot fit of a few factors first sets a scale for each column and a weight for each row.
#include "correlate/covariance/estimate.h"

#include <math.h>

#include "correlate/covariance/shrink.h"
#include "linalg/eigen.h"

// Weights can bias the estimate by a fixed share, while their gain falls with columns over rows.
// They fade beyond this many rows a column: chosen so that the bias stays below the sampling error.
static const double WEIGHTED_ROWS = 10;
// A row of nearly zeros, such as a holiday's, counts as this share of the mean squared length.
static const double LEAST_ROW_SHARE = 1.0 / 16;
// Chosen so that a column that the factors explain cannot outweigh the others a thousandfold.
static const double LEAST_RESIDUAL_SHARE = 1e-3;

typedef struct {
    weyl_job *job;
    const weyl_sample *sample;
    weyl_spectral_covariance *out;
    double *row_scale, *col_scale; ///< Of the table as the sample has it.
} fit;

/// The table with its columns scaled, and if `weighted` such that A'A is the covariance.
static weyl_operator scaled_table(const fit *f, bool weighted) {
    weyl_operator a = f->sample->table;
    a.adjust.col_scale = f->col_scale;
    a.adjust.row_scale = weighted ? f->row_scale : NULL;
    return a;
}

/// Pools the variances in `deviations`, in the columns' own units, and takes their roots.
static void scale_columns(const fit *f, double freedom) {
    const weyl_sample *s = f->sample;
    const double *given = s->table.adjust.col_scale;
    double *deviations = f->out->deviations;
    for (int64_t j = 0; j < s->cols; j++)
        deviations[j] = log(deviations[j]) + 2 * s->log_units[j];
    weyl_pool_log_variances(deviations, s->cols, freedom);
    for (int64_t j = 0; j < s->cols; j++) {
        deviations[j] = exp(deviations[j] / 2 - s->log_units[j]);
        f->col_scale[j] = (given ? given[j] : 1) / deviations[j];
    }
}

/** Weighs each row by 1 over its pooled squared distance (after Tyler 1987), and keeps the sum of
 * squares. The distances are in `weights`, unless they go `by_length`. */
static weyl_status weigh_rows(const fit *f, bool by_length) {
    WEYL_SCRATCH(scratch);
    const weyl_operator a = scaled_table(f, false);
    double *weights = f->out->weights;
    weyl_scan scan;
    WEYL_TRY(weyl_scan_lines(f->job, &a, &scratch, &scan));
    const double *distances = by_length ? scan.rows.squares : weights;
    double least = 0;
    for (int64_t i = 0; i < a.rows; i++)
        least += distances[i] * LEAST_ROW_SHARE / (double)a.rows;
    for (int64_t i = 0; i < a.rows; i++)
        weights[i] = log(distances[i] > least ? distances[i] : least);
    weyl_pool_log_variances(weights, a.rows, (double)a.cols);
    for (int64_t i = 0; i < a.rows; i++)
        weights[i] = exp(-weights[i]);
    const double level = scan.total / weyl_dot(weights, scan.rows.squares, a.rows);
    const double share = fmin(1, WEIGHTED_ROWS * (double)a.cols / f->sample->freedom);
    for (int64_t i = 0; i < a.rows; i++) {
        weights[i] = 1 + share * (level * weights[i] - 1);
        f->row_scale[i] = sqrt(weights[i] / f->sample->freedom);
    }
    return WEYL_OK;
}

/// The covariance of the scaled columns, or if the rows are fewer, the products of those.
static weyl_status form_products(const fit *f, weyl_scratch *keep, weyl_eigen *eigen) {
    const weyl_sample *s = f->sample;
    weyl_operator a = scaled_table(f, true);
    if (a.backend && a.rows < a.cols)
        a = weyl_operator_transposed(a);
    WEYL_TRY(weyl_eigen_alloc(f->job, keep, a.backend ? a.cols : s->cols, eigen));
    if (a.backend)
        return weyl_gram(f->job, &a, eigen->a);
    weyl_kernels_for(f->job, WEYL_FLOAT64)
        ->pack(eigen->a.data, eigen->a.row_stride, &s->matrix,
               &(weyl_adjust){.row_scale = f->col_scale, .col_scale = f->col_scale});
    return WEYL_OK;
}

static int64_t count_above_rounding(const weyl_sample *s, const double *values, int64_t count) {
    double trace = 0;
    for (int64_t i = 0; i < count; i++)
        trace += values[i];
    // A negative eigenvalue shows how far rounding has moved the others.
    const double limit = fmax(fmax(s->rounding * trace / (double)s->cols, -2 * values[count - 1]),
                              WEYL_NULL_EIGENVALUE * values[0]);
    int64_t rank = 1;
    while (rank < count && (double)rank < s->freedom && values[rank] > limit)
        rank++;
    return rank;
}

/// Sets `values`, `rank` and `vectors`, of which a `pilot` gets only the factors'.
static weyl_status decompose(const fit *f, weyl_scratch *keep, bool pilot) {
    WEYL_SCRATCH(scratch);
    weyl_job *job = f->job;
    const weyl_sample *s = f->sample;
    weyl_spectral_covariance *out = f->out;
    weyl_eigen eigen;
    WEYL_TRY(form_products(f, &scratch, &eigen));
    WEYL_TRY(weyl_eigen_reduce(job, &eigen));
    const int64_t size = eigen.t.n;
    WEYL_TRY(weyl_eigen_values(job, &eigen, 0, size, out->values));
    out->rank = count_above_rounding(s, out->values, size);
    const int64_t count =
        pilot ? weyl_count_factors(out->values, out->rank, s->cols, s->freedom) : out->rank;
    WEYL_TRY(weyl_alloc_lines(keep, WEYL_FLOAT64, count, s->cols, &out->vectors, job->error));
    if (size == s->cols || count == 0)
        return weyl_eigen_vectors(job, &eigen, out->values, out->vectors);
    const weyl_operator a = scaled_table(f, true);
    weyl_matrix left;
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, count, size, &left, job->error));
    WEYL_TRY(weyl_eigen_vectors(job, &eigen, out->values, left));
    for (int64_t k = 0; k < count; k++)
        weyl_scale(weyl_row(left, k), size, 1 / sqrt(out->values[k]));
    WEYL_TRY(weyl_multiply(job, &a, NULL, &left, &out->vectors));
    // Vectors k and l are orthogonal to epsilon values[0] / sqrt(values[k] values[l]).
    const bool graded = out->values[count - 1] < WEYL_RESOLVED_RATIO * out->values[0];
    return graded ? weyl_orthonormalize(job, out->vectors, NULL) : WEYL_OK;
}

/// What the factors leave of each scaled column's variance, over what they would leave of noise.
static weyl_status measure_residuals(const fit *f, double *residuals) {
    WEYL_SCRATCH(scratch);
    const weyl_operator a = scaled_table(f, true);
    const weyl_matrix v = f->out->vectors;
    weyl_scan scan = {0};
    if (a.backend)
        WEYL_TRY(weyl_scan_lines(f->job, &a, &scratch, &scan));
    for (int64_t j = 0; j < v.cols; j++) {
        const double variance = a.backend ? scan.cols.squares[j] : pow(f->col_scale[j], 2);
        double explained = 0;
        double leverage = 0;
        for (int64_t k = 0; k < v.rows; k++) {
            const double square = weyl_row(v, k)[j] * weyl_row(v, k)[j];
            explained += f->out->values[k] * square;
            leverage += square;
        }
        residuals[j] = fmax((variance - explained) / fmax(1 - leverage, LEAST_RESIDUAL_SHARE),
                            LEAST_RESIDUAL_SHARE * variance);
    }
    return WEYL_OK;
}

/// Puts in `weights` each row's squared Mahalanobis distance under the factors and `residuals`.
static weyl_status measure_distances(const fit *f, const double *residuals) {
    WEYL_SCRATCH(scratch);
    weyl_job *job = f->job;
    const weyl_matrix v = f->out->vectors;
    const int64_t k = v.rows;
    weyl_operator a = scaled_table(f, false);
    double *scale = NULL;
    WEYL_ALLOC(scale, &scratch, a.cols, 1, job->error);
    for (int64_t j = 0; j < a.cols; j++)
        scale[j] = 1 / sqrt(residuals[j]);
    // With the residuals scaled to 1 the covariance is I + B'B, and its inverse is I - C'C, where
    // C = U^-T B and U'U = I + B B'.
    weyl_matrix b = {0};
    weyl_matrix scores = {0};
    if (k > 0) {
        weyl_matrix factor;
        weyl_matrix inverse;
        int64_t pivots = 0;
        WEYL_TRY(weyl_scaled(job, &scratch, WEYL_FLOAT64, v, NULL, scale, &b));
        for (int64_t i = 0; i < k; i++)
            weyl_scale(weyl_row(b, i), a.cols, sqrt(f->out->values[i]));
        WEYL_TRY(weyl_row_products(job, &scratch, b, &factor));
        for (int64_t i = 0; i < k; i++)
            weyl_row(factor, i)[i] += 1;
        WEYL_TRY(weyl_cholesky(job, factor, 0, &pivots));
        WEYL_TRY(weyl_invert_factor(job, &scratch, factor, &inverse));
        WEYL_TRY(weyl_times(job, &scratch, inverse, b, &b));
        WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, k, a.rows, &scores, job->error));
    }
    for (int64_t j = 0; j < a.cols; j++)
        scale[j] *= f->col_scale[j];
    a.adjust.col_scale = scale;
    weyl_scan scan;
    WEYL_TRY(weyl_scan_lines(job, &a, &scratch, &scan));
    if (k > 0)
        WEYL_TRY(weyl_multiply(job, &a, &b, &scores, NULL));
    scores.cols = a.rows;
    weyl_column_squares(scores, f->out->weights);
    for (int64_t i = 0; i < a.rows; i++)
        f->out->weights[i] = scan.rows.squares[i] - f->out->weights[i];
    return WEYL_OK;
}

static weyl_status fit_scales(const fit *f) {
    WEYL_SCRATCH(scratch);
    const weyl_sample *s = f->sample;
    double *deviations = f->out->deviations;
    double *residuals = NULL;
    WEYL_ALLOC(residuals, &scratch, s->cols, 1, f->job->error);
    for (int64_t j = 0; j < s->cols; j++)
        deviations[j] = s->variances ? s->variances[j] : 1;
    scale_columns(f, s->freedom);
    if (s->table.backend)
        WEYL_TRY(weigh_rows(f, true));
    WEYL_TRY(decompose(f, &scratch, true));
    WEYL_TRY(measure_residuals(f, residuals));
    if (s->table.backend)
        WEYL_TRY(measure_distances(f, residuals));
    for (int64_t j = 0; j < s->cols; j++)
        deviations[j] *= deviations[j] * residuals[j];
    scale_columns(f, s->freedom - (double)f->out->vectors.rows);
    return s->table.backend ? weigh_rows(f, false) : WEYL_OK;
}

weyl_status weyl_estimate_covariance(weyl_job *job, weyl_scratch *keep, const weyl_sample *sample,
                                     weyl_spectral_covariance *estimate) {
    WEYL_SCRATCH(scratch);
    const int64_t cols = sample->cols;
    fit f = {.job = job, .sample = sample, .out = estimate};
    WEYL_ALLOC_ZEROS(estimate->values, keep, 3, cols, job->error);
    estimate->cleaned = estimate->values + cols;
    estimate->deviations = estimate->cleaned + cols;
    WEYL_ALLOC(estimate->weights, keep, sample->table.rows, 1, job->error);
    WEYL_ALLOC(f.row_scale, &scratch, sample->table.rows, 1, job->error);
    WEYL_ALLOC(f.col_scale, &scratch, cols, 1, job->error);
    WEYL_TRY(fit_scales(&f));
    WEYL_TRY(decompose(&f, keep, false));
    weyl_shrink_eigenvalues(estimate->values, estimate->rank, cols, sample->freedom,
                            estimate->cleaned);
    return WEYL_OK;
}

weyl_status weyl_expand_covariance(weyl_job *job, const weyl_spectral_covariance *e, bool inverse,
                                   weyl_matrix out) {
    WEYL_SCRATCH(scratch);
    double *roots = NULL;
    WEYL_ALLOC(roots, &scratch, e->rank + out.cols, 1, job->error);
    double *scale = roots + e->rank;
    const double last = e->cleaned[out.cols - 1];
    const double rest = e->rank == out.cols ? 0 : inverse ? 1 / last : last;
    for (int64_t k = 0; k < e->rank; k++)
        roots[k] = sqrt(fabs((inverse ? 1 / e->cleaned[k] : e->cleaned[k]) - rest));
    for (int64_t j = 0; j < out.cols; j++)
        scale[j] = inverse ? 1 / e->deviations[j] : e->deviations[j];
    weyl_operator root = weyl_dense(e->vectors);
    root.adjust = (weyl_adjust){.row_scale = roots, .col_scale = scale};
    WEYL_TRY(weyl_gram(job, &root, out));
    for (int64_t j = 0; rest > 0 && j < out.cols; j++) {
        if (inverse) // `rest` is then the largest eigenvalue.
            weyl_scale(weyl_row(out, j), out.cols, -1);
        weyl_row(out, j)[j] += rest * scale[j] * scale[j];
    }
    return WEYL_OK;
}
