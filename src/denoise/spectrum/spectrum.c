// A whole spectrum, beside the law of the white noise that weyl_denoise finds in it.
#include "weyl/spectrum.h"

#include <math.h>
#include <stdio.h>

#include "base/arguments.h"
#include "base/notes.h"
#include "denoise/spectrum/derived.h"
#include "denoise/spectrum/parallel.h"
#include "laws/bulk.h"
#include "laws/laws.h"
#include "linalg/basis.h"
#include "linalg/product.h"
#include "operator/empty_columns.h"
#include "operator/mask.h"
#include "operator/symmetry.h"
#include "solvers/values.h"

enum { LARGEST_EXACT = 64, MOST_BINS = 10, FEWEST_IN_BIN = 4 };

typedef struct {
    weyl_job *job;
    const weyl_operator *a;
    double *values;
} eigen_task;

static weyl_status eigenvalues(void *context) {
    const eigen_task *t = context;
    return weyl_eigen_all(t->job, t->a, t->values, NULL);
}

/// Replaces `*y` by a copy without the rows that are marked.
static weyl_status drop_rows(weyl_job *job, const bool *marks, weyl_scratch *keep, weyl_matrix *y) {
    WEYL_SCRATCH(scratch);
    int64_t *rows = NULL;
    int64_t count = 0;
    weyl_matrix copy;
    WEYL_ALLOC(rows, &scratch, y->rows, 1, job->error);
    for (int64_t i = 0; i < y->rows; i++)
        if (!marks[i])
            rows[count++] = i;
    WEYL_TRY(weyl_alloc_matrix(keep, y->type, count, y->cols, &copy, job->error));
    weyl_gather_rows(job, copy, *y, rows);
    *y = copy;
    return WEYL_OK;
}

/// Opens `*y`, which becomes a copy of its complete rows if it has gaps.
static weyl_status open_complete_rows(weyl_job *job, weyl_matrix *y, weyl_scratch *keep,
                                      weyl_operator *a, weyl_scan *scan) {
    WEYL_SCRATCH(scratch);
    bool missing = false;
    bool *marks = NULL;
    weyl_mask gaps;
    *a = weyl_dense(*y);
    WEYL_TRY(weyl_open_operator(job, (weyl_names){0}, keep, a, scan, &missing));
    if (!missing)
        return WEYL_OK;
    WEYL_TRY(weyl_find_missing(job, a, (weyl_names){0}, &scratch, &gaps));
    WEYL_ALLOC(marks, &scratch, y->rows, 1, job->error);
    for (int64_t i = 0; i < y->rows; i++)
        marks[i] = gaps.starts[i + 1] > gaps.starts[i];
    WEYL_TRY(drop_rows(job, marks, keep, y));
    if (y->rows == 0)
        return weyl_fail(job->error, WEYL_ERR_DATA,
                         "every row has a missing value, and a spectrum needs complete rows; leave "
                         "out the emptiest columns, or use denoise");
    return weyl_open(job, *y, (weyl_names){0}, keep, a, scan);
}

static weyl_status find_values(weyl_job *job, weyl_operator a, weyl_scan scan, weyl_scratch *keep,
                               weyl_spectrum_result *r) {
    const double scale = weyl_scale_of(&a);
    r->symmetric = weyl_is_symmetric(job, a.data, scale, scan.total);
    r->law = r->symmetric ? "semicircle" : "marchenko-pastur";
    WEYL_ALLOC(r->values, keep, r->count, 1, job->error);
    weyl_values_request request = {.relative = r->count > LARGEST_EXACT ? 1e-10 : 0,
                                   .values = r->values};
    eigen_task task = {job, &a, r->values};
    WEYL_TRY(r->symmetric ? weyl_with_team(job, pow((double)r->count, 3), eigenvalues, &task)
                          : weyl_singular_values(job, weyl_upright(a), &request));
    r->frobenius = sqrt(weyl_dot(r->values, r->values, r->count)) / scale;
    weyl_scale(r->values, r->count, 1 / scale);
    if (isinf(r->frobenius))
        return weyl_fail(job->error, WEYL_ERR_DATA, "the norm is past 1.8e308; use smaller units");
    const double rounding = sqrt((double)r->count) * 4 * weyl_epsilon(a.data_type);
    const double largest = fmax(r->values[0], -r->values[r->count - 1]);
    for (int64_t i = 0; i < r->count; i++)
        r->numerical_rank += fabs(r->values[i]) > fmax(rounding, request.relative) * largest;
    return WEYL_OK;
}

/// A derived line repeats the noise of others, which would pass for a component. `*y` loses those.
static weyl_status drop_derived_lines(weyl_job *job, weyl_operator a, const int64_t *kept_cols,
                                      weyl_scratch *scratch, weyl_scratch *keep, weyl_matrix *y,
                                      weyl_spectrum_result *r) {
    const bool wide = a.rows < a.cols;
    bool *marks = NULL;
    int64_t count = 0;
    int64_t first = 0;
    WEYL_ALLOC_ZEROS(marks, scratch, r->count, 1, job->error);
    WEYL_TRY(weyl_find_derived_columns(job, weyl_upright(a), r->values, marks, &count));
    if (count == 0)
        return WEYL_OK;
    weyl_matrix lines = wide ? *y : weyl_transposed(*y);
    WEYL_TRY(drop_rows(job, marks, scratch, &lines));
    *y = wide ? lines : weyl_transposed(lines);
    r->numerical_rank = weyl_min(r->numerical_rank, r->count - count);
    while (!marks[first])
        first++;
    char more[48] = "";
    if (count > 1)
        snprintf(more, sizeof more, " and %" PRId64 " more", count - 1);
    return weyl_note(&r->notes, keep, job->error,
                     "The numerical rank is %" PRId64 ", as %s %" PRId64 "%s can be computed from "
                     "the others. The noise and the components were judged without %s.",
                     r->numerical_rank, wide ? "row" : "column",
                     (wide ? first : kept_cols[first]) + 1, more, count > 1 ? "them" : "it");
}

/// Compares the values that are left after the components with the law.
static weyl_status describe_bulk(const weyl_matrix *y, weyl_spectrum_result *r, weyl_scratch *keep,
                                 weyl_error *error) {
    const int64_t count = weyl_min(y->rows, y->cols) - r->rank;
    const double *values = r->values;
    for (int64_t taken = 0, last = r->count - 1; taken < r->rank; taken++) {
        if (*values >= -r->values[last])
            values++;
        else
            last--;
    }
    const weyl_bulk law = {(double)(y->rows - r->rank), (double)(y->cols - r->rank), r->symmetric};
    r->law_distance = weyl_bulk_distance(law, r->sigma, values, count);
    r->bins = weyl_max(weyl_min(count / FEWEST_IN_BIN, MOST_BINS), 1);
    WEYL_ALLOC(r->bin_centers, keep, 2, r->bins, error);
    WEYL_ALLOC_ZEROS(r->bin_counts, keep, r->bins, 1, error);
    r->bin_expected = r->bin_centers + r->bins;
    const double low = weyl_bulk_floor(law);
    const double width = (weyl_edge(law.rows, law.cols) - low) / (double)r->bins;
    for (int64_t bin = 0; bin < r->bins; bin++) {
        const double start = low + width * (double)bin;
        r->bin_centers[bin] = r->sigma * (start + width / 2);
        r->bin_expected[bin] =
            (double)count * (weyl_bulk_cdf(law, start + width) - weyl_bulk_cdf(law, start));
    }
    for (int64_t i = 0; i < count; i++) {
        const double place = (values[i] / r->sigma - low) / width;
        r->bin_counts[(int64_t)fmin(fmax(place, 0), (double)(r->bins - 1))]++;
    }
    return WEYL_OK;
}

static weyl_status fit_noise(const weyl_job *job, const weyl_matrix *y, weyl_scratch *keep,
                             weyl_spectrum_result *r) {
    if (r->count < 3)
        return WEYL_OK;
    weyl_denoise_options options = weyl_denoise_defaults();
    options.noise = WEYL_NOISE_WHITE;
    options.run = job->run;
    __attribute__((cleanup(weyl_denoise_free))) weyl_denoise_result white = {0};
    WEYL_TRY(weyl_denoise(y, &options, &white, job->error));
    if (white.unchanged.data)
        return WEYL_OK;
    r->sigma = white.sigma;
    // The threshold is the lower only where lines without noise narrow the law.
    r->edge = fmin(white.sigma * weyl_edge((double)y->rows, (double)y->cols), white.threshold);
    r->rank = white.rank;
    r->fit = weyl_fit_names()[white.fit];
    for (int64_t i = 0; i < white.notes.count; i++)
        WEYL_TRY(weyl_note(&r->notes, keep, job->error, "%s", white.notes.text[i]));
    return r->sigma > 0 && r->rank < weyl_min(y->rows, y->cols)
               ? describe_bulk(y, r, keep, job->error)
               : WEYL_OK;
}

weyl_status weyl_spectrum_of(const weyl_matrix *y, const weyl_run *run,
                             weyl_spectrum_result *result, weyl_error *error) {
    WEYL_SCRATCH(keep);
    weyl_job job;
    WEYL_CLEAR_RESULT(result, error);
    WEYL_TRY(weyl_check_matrix(y, "the matrix", error));
    WEYL_TRY(weyl_start(&job, run, error));
    WEYL_SCRATCH(scratch);
    weyl_matrix used = *y;
    weyl_operator a;
    weyl_scan scan;
    weyl_column_split split;
    WEYL_TRY(weyl_drop_empty_columns(&job, &scratch, &used, &split));
    WEYL_TRY(open_complete_rows(&job, &used, &scratch, &a, &scan));
    weyl_spectrum_result r = {.rows = a.rows,
                              .cols = a.cols,
                              .count = weyl_min(a.rows, a.cols),
                              .parallel_rank = WEYL_UNKNOWN,
                              .sigma = NAN,
                              .edge = NAN,
                              .rank = WEYL_UNKNOWN,
                              .law_distance = NAN,
                              .bins = WEYL_UNKNOWN};
    if (!weyl_can_sweep(r.count, r.count))
        return weyl_fail(
            error, WEYL_ERR_MEMORY,
            "finding all %" PRId64 " values needs %.0f MiB in memory at once; raise the "
            "limit (--memory), or use denoise for the leading ones",
            r.count, ceil((double)r.count * (double)r.count * sizeof(double) / 0x1p20));
    WEYL_TRY(weyl_note_empty_columns(&r.notes, &keep, split.empty_count, error));
    if (a.rows < y->rows)
        WEYL_TRY(weyl_note(&r.notes, &keep, error,
                           "Only the %" PRId64 " complete rows of %" PRId64 " were used.", a.rows,
                           y->rows));
    WEYL_TRY(find_values(&job, a, scan, &keep, &r));
    if (!r.symmetric) {
        WEYL_TRY(drop_derived_lines(&job, a, split.kept, &scratch, &keep, &used, &r));
        const weyl_operator columns = used.cols < a.cols ? weyl_dense(used) : a;
        WEYL_TRY(weyl_parallel_rank(&job, weyl_adjusted_like(columns, &a), &r.parallel_rank));
    }
    WEYL_TRY(fit_noise(&job, &used, &keep, &r));
    r.memory = weyl_keep(&keep);
    *result = r;
    return WEYL_OK;
}

void weyl_spectrum_free(weyl_spectrum_result *result) {
    if (result)
        weyl_free_result(result, sizeof *result, result->memory);
}
