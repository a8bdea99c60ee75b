// A whole spectrum, beside the law of the white noise that weyl_denoise finds in it.
#include "weyl/spectrum.h"

#include <math.h>

#include "base/arguments.h"
#include "base/notes.h"
#include "laws/bulk.h"
#include "laws/laws.h"
#include "linalg/basis.h"
#include "operator/finite.h"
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

static weyl_status find_values(weyl_job *job, weyl_matrix y, weyl_scratch *keep,
                               weyl_spectrum_result *r) {
    WEYL_SCRATCH(scratch);
    weyl_operator a;
    weyl_scan scan;
    WEYL_TRY(weyl_open(job, y, (weyl_names){0}, &scratch, &a, &scan));
    const double scale = weyl_scale_of(&a);
    r->symmetric = weyl_is_symmetric(job, y, scale, scan.total);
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
    return WEYL_OK;
}

/// Compares the values that are left after the components with the law.
static weyl_status describe_bulk(weyl_spectrum_result *r, weyl_scratch *keep, weyl_error *error) {
    const int64_t count = r->count - r->rank;
    const double *values = r->values;
    for (int64_t taken = 0, last = r->count - 1; taken < r->rank; taken++) {
        if (*values >= -r->values[last])
            values++;
        else
            last--;
    }
    const weyl_bulk law = {(double)(r->rows - r->rank), (double)(r->cols - r->rank), r->symmetric};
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
    r->edge = fmin(white.sigma * weyl_edge((double)r->rows, (double)r->cols), white.threshold);
    r->rank = white.rank;
    r->fit = weyl_fit_names()[white.fit];
    for (int64_t i = 0; i < white.notes.count; i++)
        WEYL_TRY(weyl_note(&r->notes, keep, job->error, "%s", white.notes.text[i]));
    return r->sigma > 0 && r->rank < r->count ? describe_bulk(r, keep, job->error) : WEYL_OK;
}

weyl_status weyl_spectrum_of(const weyl_matrix *y, const weyl_run *run,
                             weyl_spectrum_result *result, weyl_error *error) {
    WEYL_SCRATCH(keep);
    weyl_job job;
    WEYL_CLEAR_RESULT(result, error);
    WEYL_TRY(weyl_check_matrix(y, "the matrix", error));
    WEYL_TRY(weyl_start(&job, run, error));
    weyl_spectrum_result r = {.rows = y->rows,
                              .cols = y->cols,
                              .count = weyl_min(y->rows, y->cols),
                              .sigma = NAN,
                              .edge = NAN,
                              .rank = WEYL_UNKNOWN,
                              .law_distance = NAN,
                              .bins = WEYL_UNKNOWN};
    WEYL_TRY(find_values(&job, *y, &keep, &r));
    WEYL_TRY(fit_noise(&job, y, &keep, &r));
    r.memory = weyl_keep(&keep);
    *result = r;
    return WEYL_OK;
}

void weyl_spectrum_free(weyl_spectrum_result *result) {
    if (result)
        weyl_free_result(result, sizeof *result, result->memory);
}
