// The entry points of covariance estimation, and the result in the input's columns and units.
#include "weyl/covariance.h"

#include <math.h>

#include "base/arguments.h"
#include "base/notes.h"
#include "correlate/covariance/gaps.h"
#include "correlate/covariance/input.h"
#include "correlate/rows.h"
#include "operator/empty_columns.h"

enum { WIDEST = 25000 }; // The result's three matrices of this side take 15 GB.

typedef struct {
    weyl_job *job;
    weyl_matrix x;
    const weyl_covariance_options *options;
    weyl_scratch *scratch, *keep;
    weyl_covariance_input in;
    weyl_spectral_covariance estimate;
    weyl_covariance_result result;
} cleaning;

weyl_covariance_options weyl_covariance_defaults(void) {
    return (weyl_covariance_options){.samples = WEYL_FROM_TABLE, .center = true};
}

static weyl_status check(const weyl_matrix *x, const weyl_covariance_options *o,
                         weyl_error *error) {
    WEYL_TRY(weyl_check_matrix(x, "the matrix", error));
    const bool table = o->samples == WEYL_FROM_TABLE;
    if (!table && o->samples < WEYL_FEWEST_SAMPLES)
        return weyl_fail(error, WEYL_ERR_ARGUMENT, "samples is %" PRId64 "; it must be %d or more",
                         o->samples, WEYL_FEWEST_SAMPLES);
    if (!table && x->rows != x->cols)
        return weyl_fail(error, WEYL_ERR_DATA,
                         "with samples the matrix must be square and symmetric, but it is %" PRId64
                         " x %" PRId64 "; for a table of observations, leave out samples",
                         x->rows, x->cols);
    const weyl_hint hint = weyl_hint_to_transpose(x->rows, x->cols);
    if (table && x->rows < WEYL_FEWEST_SAMPLES)
        return weyl_fail(error, WEYL_ERR_DATA,
                         "%s%she table has %" PRId64 " row%s; a covariance needs %d or more",
                         hint.text, *hint.text ? "T" : "t", x->rows, x->rows == 1 ? "" : "s",
                         WEYL_FEWEST_SAMPLES);
    if (x->cols > WIDEST)
        return weyl_fail(error, WEYL_ERR_DATA,
                         "%s%" PRId64 " columns are past the limit of %d for a covariance matrix; "
                         "choose fewer",
                         hint.text, x->cols, WIDEST);
    return WEYL_OK;
}

static weyl_status fit_with_gaps(cleaning *c, weyl_matrix covariance, weyl_matrix precision) {
    WEYL_SCRATCH(scratch);
    const weyl_covariance_input *in = &c->in;
    double *shift = NULL;
    WEYL_ALLOC_ZEROS(shift, &scratch, covariance.cols, 1, c->job->error);
    WEYL_TRY(weyl_estimate_with_gaps(c->job, c->scratch, in->sample.table.data, in->sample,
                                     c->options->center ? shift : NULL, covariance, &c->estimate));
    for (int64_t j = 0; j < covariance.cols; j++)
        in->mean[in->live[j]] += shift[j] * in->units[j];
    weyl_matrix inverse;
    int64_t pivots = 0;
    weyl_copy(c->job, precision, covariance);
    WEYL_TRY(weyl_cholesky(c->job, precision, 0, &pivots));
    if (pivots < precision.rows)
        return weyl_fail(c->job->error, WEYL_ERR_CONVERGENCE,
                         "the columns are too close to dependent; leave out those that follow "
                         "from others");
    WEYL_TRY(weyl_invert_factor(c->job, &scratch, precision, &inverse));
    const weyl_operator root = weyl_dense(inverse);
    return weyl_gram(c->job, &root, precision);
}

/// Moves the leading block of `a` to the rows and columns in `live`, and makes the rest I.
static void spread_out(weyl_matrix a, const int64_t *live, int64_t count) {
    for (int64_t i = a.rows - 1, from_row = count - 1; i >= 0; i--) {
        const bool row_is_live = from_row >= 0 && live[from_row] == i;
        for (int64_t j = a.cols - 1, from_col = count - 1; j >= 0; j--) {
            const bool col_is_live = from_col >= 0 && live[from_col] == j;
            weyl_row(a, i)[j] =
                row_is_live && col_is_live ? weyl_row(a, from_row)[from_col] : (double)(i == j);
            from_col -= col_is_live;
        }
        from_row -= row_is_live;
    }
}

/// `to` = diag(scale) `from` diag(scale), which stays symmetric to the last bit.
static void scale_both_sides(weyl_matrix to, weyl_matrix from, const double *scale) {
    for (int64_t i = 0; i < to.rows; i++) {
        double *out = weyl_row(to, i);
        const double *row = weyl_row(from, i);
        const double own = scale[i];
        for (int64_t j = 0; j < to.cols; j++)
            out[j] = row[j] * (own * scale[j]);
    }
}

static weyl_status restore_units(cleaning *c) {
    weyl_covariance_result *r = &c->result;
    const weyl_covariance_input *in = &c->in;
    const int64_t count = in->sample.cols;
    double *units = NULL;
    WEYL_ALLOC(units, c->scratch, r->cols, 2, c->job->error);
    double *per_deviation = units + r->cols;
    double least = INFINITY;
    for (int64_t j = 0; j < count; j++)
        least = fmin(least, in->units[j] * sqrt(weyl_row(r->covariance, j)[j]));
    for (int64_t j = 0; j < r->cols; j++) // A constant column: as if one row had varied that much.
        units[j] = least / sqrt((double)r->samples);
    for (int64_t j = 0; j < count; j++)
        units[in->live[j]] = in->units[j];
    if (count < r->cols) {
        spread_out(r->covariance, in->live, count);
        spread_out(r->precision, in->live, count);
    }
    for (int64_t j = 0; j < r->cols; j++) {
        per_deviation[j] = 1 / sqrt(weyl_row(r->covariance, j)[j]);
        units[j] = in->unit_diagonal ? per_deviation[j] : units[j];
    }
    scale_both_sides(r->correlation, r->covariance, per_deviation);
    scale_both_sides(r->covariance, r->covariance, units);
    for (int64_t j = 0; j < r->cols; j++)
        units[j] = 1 / units[j];
    scale_both_sides(r->precision, r->precision, units);
    for (int64_t j = 0; j < r->cols; j++) {
        weyl_row(r->correlation, j)[j] = 1;
        if (in->unit_diagonal)
            weyl_row(r->covariance, j)[j] = 1;
        if (!isnormal(weyl_row(r->covariance, j)[j]) || !isnormal(weyl_row(r->precision, j)[j]))
            return weyl_fail_at(c->job->error, -1, j,
                                "the variance of %s, or its inverse, is past the range of "
                                "floating-point numbers; change its unit",
                                weyl_name_line("column", j, c->options->col_names).text);
    }
    return WEYL_OK;
}

static void blank_empty_columns(const weyl_covariance_result *r) {
    const weyl_matrix forms[] = {r->covariance, r->correlation, r->precision};
    for (const weyl_matrix *a = forms; a < forms + sizeof forms / sizeof *forms; a++)
        for (int64_t i = 0; i < r->cols; i++)
            for (int64_t j = 0; j < r->cols; j++)
                if (isnan(r->mean[i]) || isnan(r->mean[j]))
                    weyl_row(*a, i)[j] = NAN;
}

#define NOTE(c, ...) weyl_note(&(c)->result.notes, (c)->keep, (c)->job->error, __VA_ARGS__)

static weyl_status write_notes(cleaning *c) {
    weyl_covariance_result *r = &c->result;
    const weyl_sample *s = &c->in.sample;
    WEYL_TRY(weyl_note_if_wide(c->job, c->keep, &r->notes, r->rows, r->cols));
    if (c->in.mean && r->samples < r->rows)
        WEYL_TRY(NOTE(c, "Rows without values were left out: %" PRId64 ".", r->rows - r->samples));
    int64_t first = 0;
    for (int64_t live = 0; first < r->cols; first++) {
        if (live < s->cols && c->in.live[live] == first)
            live++;
        else if (!r->mean || !isnan(r->mean[first]))
            break;
    }
    WEYL_TRY(weyl_note_empty_columns(&r->notes, c->keep, c->in.empty_cols, c->job->error));
    if (first < r->cols)
        WEYL_TRY(NOTE(c,
                      "Constant columns get an arbitrary small variance, and no "
                      "correlation: %" PRId64 ", the first being %s.",
                      r->cols - s->cols - c->in.empty_cols,
                      weyl_name_line("column", first, c->options->col_names).text));
    if (r->rank == s->cols || (double)s->cols > s->freedom)
        return WEYL_OK;
    return NOTE(c,
                "The columns depend on each other, and vary in only %" PRId64 " directions. The "
                "others get an arbitrary small variance, which dominates the precision.",
                r->rank);
}

static weyl_status keep_numbers(cleaning *c, const double *from, int64_t count, double **to) {
    WEYL_ALLOC_ZEROS(*to, c->keep, c->result.cols, 1, c->job->error);
    memcpy(*to, from, (size_t)count * sizeof *from);
    return WEYL_OK;
}

static weyl_status clean(void *context) {
    cleaning *c = context;
    weyl_job *job = c->job;
    weyl_covariance_result *r = &c->result;
    job->stage = "estimating the covariance";
    WEYL_TRY(weyl_open_covariance_input(job, c->scratch, c->x, c->options, &c->in));
    WEYL_TRY(
        weyl_alloc_matrix(c->keep, WEYL_FLOAT64, r->cols, r->cols, &r->covariance, job->error));
    WEYL_TRY(
        weyl_alloc_matrix(c->keep, WEYL_FLOAT64, r->cols, r->cols, &r->correlation, job->error));
    WEYL_TRY(weyl_alloc_matrix(c->keep, WEYL_FLOAT64, r->cols, r->cols, &r->precision, job->error));
    const int64_t count = c->in.sample.cols;
    const weyl_matrix covariance = weyl_block_of(r->covariance, 0, 0, count, count);
    const weyl_matrix precision = weyl_block_of(r->precision, 0, 0, count, count);
    if (c->in.missing > 0) {
        WEYL_TRY(fit_with_gaps(c, covariance, precision));
    } else {
        WEYL_TRY(weyl_estimate_covariance(job, c->scratch, &c->in.sample, &c->estimate));
        WEYL_TRY(weyl_expand_covariance(job, &c->estimate, false, covariance));
        WEYL_TRY(weyl_expand_covariance(job, &c->estimate, true, precision));
    }
    r->samples = c->in.samples;
    r->missing = c->in.missing;
    r->rank = c->estimate.rank;
    WEYL_TRY(restore_units(c));
    WEYL_TRY(keep_numbers(c, c->estimate.values, r->rank, &r->sample_eigenvalues));
    WEYL_TRY(keep_numbers(c, c->estimate.cleaned, count, &r->cleaned_eigenvalues));
    if (c->in.mean)
        WEYL_TRY(keep_numbers(c, c->in.mean, r->cols, &r->mean));
    if (c->in.empty_cols > 0)
        blank_empty_columns(r);
    return write_notes(c);
}

weyl_status weyl_covariance(const weyl_matrix *x, const weyl_covariance_options *options,
                            weyl_covariance_result *result, weyl_error *error) {
    WEYL_CLEAR_RESULT(result, error);
    const weyl_covariance_options o = options ? *options : weyl_covariance_defaults();
    WEYL_SCRATCH(scratch);
    WEYL_SCRATCH(keep);
    weyl_job job;
    WEYL_TRY(check(x, &o, error));
    WEYL_TRY(weyl_start(&job, &o.run, error));
    cleaning c = {.job = &job,
                  .x = *x,
                  .options = &o,
                  .scratch = &scratch,
                  .keep = &keep,
                  .result = {.rows = x->rows, .cols = x->cols}};
    const double work = (double)(x->rows + x->cols) * (double)x->cols * (double)x->cols;
    WEYL_TRY(weyl_with_team(&job, work, clean, &c));
    *result = c.result;
    result->memory = weyl_keep(&keep);
    return WEYL_OK;
}

void weyl_covariance_free(weyl_covariance_result *result) {
    if (result)
        weyl_free_result(result, sizeof *result, result->memory);
}
