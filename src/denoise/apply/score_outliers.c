// An outlier moves the fit of its whole row, so the furthest entries are left out first, and any
// may come back once the row has been scored without them.
#include "denoise/apply/score_outliers.h"

#include "base/select.h"
#include "denoise/apply/score_missing.h"
#include "denoise/fit/inspect.h"
#include "linalg/basis.h"
#include "linalg/product.h"

enum { BLOCK_ENTRIES = 1 << 13, MOST_ROUNDS = 24 };

// A row with this many times the model's noise is of another kind, and is measured by itself.
static const double LOUD_ROW = 1.5;
static const double LEAST_FREEDOM = 0.01; // Of 1 - leverage: it magnifies a residual tenfold.

typedef struct {
    const weyl_denoise_result *model;
    weyl_completion completion;
    weyl_matrix y, scores;
    weyl_matrix components, projection; ///< Both rank x cols.
    double *weights;                    ///< 1 / (a column's relative level x sqrt(freedoms)).
    double *freedoms;                   ///< 1 - leverage.
    double far;                         ///< In a row's own level, which has an error of its own.
    int64_t height;
    weyl_matrix blocks; ///< For each part: rows less the mean, their residuals, and one for work.
    int64_t *left_out;  ///< For each part: columns, and whether each is among them.
} screening;

/// Writes the weighted sizes of the residuals of `y`, which holds the rows from `first` on.
static void measure_residuals(const screening *s, int64_t first, weyl_matrix y, weyl_matrix out) {
    const weyl_matrix weights = weyl_transposed(weyl_cols_of(s->scores, first, y.rows));
    weyl_kernels_for(s->completion.job, WEYL_FLOAT64)
        ->combine(weyl_lines_of(out), &weights, weyl_lines_of(s->components), y.cols, false, NULL);
    for (int64_t i = 0; i < y.rows; i++) {
        const double *data = weyl_row(y, i);
        double *x = weyl_row(out, i);
        for (int64_t j = 0; j < y.cols; j++)
            x[j] = fabs(data[j] - x[j]) * s->weights[j];
    }
}

static double limit_of(const screening *s, const double *sizes, double *work) {
    int64_t count = 0;
    for (int64_t j = 0; j < s->y.cols; j++)
        if (s->weights[j] > 0 && !isnan(sizes[j]))
            work[count++] = sizes[j];
    const double level = weyl_quantile(work, count, 0.5) / WEYL_MEDIAN_SIZE;
    const double ratio = level / s->model->sigma;
    const double limit = s->model->outlier_limit;
    if (count < s->scores.rows + WEYL_FEWEST_LINES / 2) // Too few to tell which one is wrong.
        return INFINITY;
    // A median of few sizes may be well below the level.
    const double own = s->far * level * (1 + 10 / (double)(count - s->scores.rows));
    return ratio < LOUD_ROW ? limit * fmax(ratio, 1) : fmax(limit, own);
}

/// Updates `out`, which is 1 for the entries that are left out, and says whether it changed.
static bool choose_outliers(const screening *s, const double *sizes, double *work, int64_t *out) {
    const double limit = limit_of(s, sizes, work);
    double largest = 0;
    double leverage = 0;
    for (int64_t j = 0; j < s->y.cols; j++) {
        if (!out[j] && sizes[j] > largest) {
            largest = sizes[j];
            leverage = 1 - s->freedoms[j];
        }
    }
    // What an outlier does to other residuals grows with the root of its leverage.
    const double least_new = fmax(limit, largest * fmin(sqrt(leverage), 0.8));
    bool changed = false;
    for (int64_t j = 0; j < s->y.cols; j++) {
        // Left out, an entry's residual has variance 1 / freedom in place of freedom.
        const bool far =
            out[j] ? sizes[j] * s->freedoms[j] > limit : sizes[j] >= least_new && sizes[j] > limit;
        changed |= far != out[j];
        out[j] = far;
    }
    return changed;
}

static void rescore(const screening *s, int part, int64_t row, weyl_matrix y, weyl_matrix sizes,
                    weyl_matrix work) {
    const int64_t n = y.cols;
    const double *data = y.data;
    int64_t *cols = s->left_out + 2 * n * part;
    int64_t *out = cols + n;
    double *kept = work.data;
    for (int64_t j = 0; j < n; j++)
        out[j] = 0;
    for (int round = 0; round < MOST_ROUNDS && choose_outliers(s, sizes.data, kept, out); round++) {
        int64_t count = 0;
        for (int64_t j = 0; j < n; j++) {
            const bool gap = out[j] || isnan(data[j]);
            kept[j] = gap ? 0 : data[j];
            cols[count] = j;
            count += gap;
        }
        for (int64_t k = 0; k < s->scores.rows; k++)
            weyl_row(s->scores, k)[row] = weyl_dot(kept, weyl_row(s->projection, k), n);
        weyl_complete_row(&s->completion, part, cols, count, weyl_cols_of(s->scores, row, 1));
        measure_residuals(s, row, y, sizes);
    }
}

static void screen_part(void *context, int part, int parts) {
    const screening *s = context;
    weyl_job *job = s->completion.job;
    const int64_t top = part * (2 * s->height + 1);
    const int64_t end = weyl_split(s->y.rows, 1, part + 1, parts);
    const double limit = s->model->outlier_limit;
    for (int64_t first = weyl_split(s->y.rows, 1, part, parts);
         first < end && weyl_proceed(job, NAN); first += s->height) {
        const weyl_matrix given = weyl_rows_of(s->y, first, weyl_min(s->height, end - first));
        const weyl_matrix y = weyl_rows_of(s->blocks, top + 1, given.rows);
        const weyl_matrix sizes = weyl_rows_of(s->blocks, top + 1 + s->height, given.rows);
        weyl_kernels_for(job, WEYL_FLOAT64)
            ->pack(y.data, y.row_stride, &given, &(weyl_adjust){.col_shift = s->model->mean});
        measure_residuals(s, first, y, sizes);
        for (int64_t i = 0; i < y.rows; i++) {
            const double *size = weyl_row(sizes, i);
            int64_t j = 0;
            while (j < y.cols && !(size[j] > limit))
                j++;
            if (j < y.cols)
                rescore(s, part, first + i, weyl_rows_of(y, i, 1), weyl_rows_of(sizes, i, 1),
                        weyl_rows_of(s->blocks, top, 1));
        }
    }
}

weyl_status weyl_score_outliers(weyl_job *job, const weyl_denoise_result *model, weyl_matrix y,
                                weyl_matrix scores) {
    WEYL_SCRATCH(scratch);
    const int64_t rank = scores.rows;
    const int64_t n = y.cols;
    if (!(model->outlier_limit > 0) || rank == 0)
        return WEYL_OK;
    const int parts = weyl_parts(job, (double)y.rows * (double)n * (double)(2 * rank + 16));
    screening s = {model, .y = y, .scores = scores,
                   .height = weyl_min(BLOCK_ENTRIES / n + 4, y.rows)};
    WEYL_TRY(weyl_start_completion(job, model, parts, &scratch, &s.completion));
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, rank, n, &s.components, job->error));
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, rank, n, &s.projection, job->error));
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, parts * (2 * s.height + 1), n, &s.blocks,
                              job->error));
    WEYL_ALLOC(s.left_out, &scratch, 2L * parts, n, job->error);
    WEYL_ALLOC(s.weights, &scratch, 2, n, job->error);
    weyl_copy(job, s.components, model->vt);
    weyl_copy(job, s.projection, weyl_transposed(model->projection));
    s.freedoms = s.weights + n;
    s.far = weyl_far_limit(1e3 * (double)n); // As for a thousand rows, however many come at once.
    for (int64_t j = 0; j < n; j++) {
        const double leverage = weyl_dot(weyl_row(s.completion.components, j),
                                         weyl_row(s.completion.projection, j), rank);
        const double level = model->col_noise ? model->col_noise[j] / model->sigma : 1;
        s.freedoms[j] = fmin(fmax(1 - leverage, LEAST_FREEDOM), 1);
        s.weights[j] = level > 0 ? 1 / (level * sqrt(s.freedoms[j])) : 0;
    }
    job->stage = "looking for outliers";
    weyl_parallel(job, parts, screen_part, &s);
    return weyl_poll(job, NAN);
}
