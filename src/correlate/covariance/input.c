#include "correlate/covariance/input.h"

#include <math.h>

#include "base/notes.h"
#include "linalg/semidefinite.h"

typedef struct {
    weyl_job *job;
    weyl_scratch *keep;
    const weyl_covariance_options *options;
    weyl_named_table table;
    weyl_covariance_input *in;
} opening;

/// Lists the columns whose `units`, which has an entry for each, are not 0, and closes it up.
static weyl_status list_live_columns(const opening *o) {
    weyl_covariance_input *in = o->in;
    double *logs = NULL;
    WEYL_ALLOC(in->live, o->keep, o->table.data.cols, 1, o->job->error);
    WEYL_ALLOC(logs, o->keep, o->table.data.cols, 2, o->job->error);
    double *ones = logs + o->table.data.cols;
    int64_t count = 0;
    for (int64_t j = 0; j < o->table.data.cols; j++) {
        if (in->units[j] == 0)
            continue;
        in->live[count] = j;
        in->units[count] = in->units[j];
        logs[count] = log(in->units[j]);
        ones[count++] = 1;
    }
    in->sample.cols = count;
    in->sample.log_units = logs;
    in->sample.variances = ones;
    in->sample.freedom = (double)(in->samples - o->options->center);
    return count > 0 ? WEYL_OK
                     : weyl_fail(o->job->error, WEYL_ERR_DATA,
                                 "every column is constant; a covariance needs one that varies");
}

static weyl_status refuse_matrix(const opening *o, const weyl_semidefinite *s) {
    weyl_error *error = o->job->error;
    if (s->verdict == WEYL_INDEFINITE)
        return weyl_fail(error, WEYL_ERR_DATA,
                         "the matrix is not positive semidefinite, so it is no covariance of "
                         "complete rows; give more digits, or the table itself without samples");
    const double value = weyl_get(&o->table.data, s->row, s->col);
    if (s->verdict == WEYL_NOT_FINITE)
        return weyl_refuse_entry(o->job, o->table.names, s->row, s->col, value);
    const weyl_line_name row = weyl_name_line("row", s->row, o->table.names.rows);
    const weyl_line_name col = weyl_name_line("column", s->col, o->table.names.cols);
    if (s->verdict == WEYL_NEGATIVE_VARIANCE)
        return weyl_fail_at(error, s->row, s->col,
                            "the matrix is not positive semidefinite: the variance at %s, %s is "
                            "%g; for a table of observations, leave out samples",
                            row.text, col.text, value);
    return weyl_fail_at(error, s->row, s->col,
                        "the matrix is not symmetric: %g at %s, %s faces %g; for a table of "
                        "observations, leave out samples",
                        value, row.text, col.text, weyl_get(&o->table.data, s->col, s->row));
}

static weyl_status open_matrix(const opening *o) {
    weyl_covariance_input *in = o->in;
    weyl_semidefinite s;
    WEYL_TRY(weyl_test_semidefinite(o->job, o->keep, o->table.data, &s));
    if (s.verdict != WEYL_SEMIDEFINITE)
        return refuse_matrix(o, &s);
    in->samples = o->options->samples;
    in->units = s.deviations;
    in->unit_diagonal = s.unit_diagonal;
    WEYL_TRY(list_live_columns(o));
    const int64_t count = in->sample.cols;
    for (int64_t i = 0; count < s.correlation.rows && i < count; i++)
        for (int64_t j = 0; j < count; j++)
            weyl_row(s.correlation, i)[j] = weyl_row(s.correlation, in->live[i])[in->live[j]];
    in->sample.matrix = weyl_block_of(s.correlation, 0, 0, count, count);
    in->sample.rounding = weyl_epsilon(o->table.data.type) * sqrt((double)count);
    return WEYL_OK;
}

/// The mean and deviation of a column's values. The deviation is 0 if they differ only by rounding.
static weyl_status describe_column(const opening *o, int64_t j) {
    const weyl_matrix x = o->table.data;
    double count = 0;
    double mean = 0;
    double largest = 0;
    for (int64_t i = 0; i < x.rows; i++) {
        const double value = weyl_get(&x, i, j);
        if (isnan(value))
            continue;
        WEYL_TRY(weyl_require_entry(&o->table, i, j, o->job->error));
        count++;
        mean += o->options->center ? value / count - mean / count : 0;
        largest = fmax(largest, fabs(value));
    }
    if (count == 0) {
        o->in->mean[j] = NAN;
        o->in->units[j] = 0;
        o->in->empty_cols++;
        return WEYL_OK;
    }
    if (count == 1)
        return weyl_fail_at(o->job->error, -1, j,
                            "%s has one value, and a variance needs two; leave it out",
                            weyl_name_line("column", j, o->table.names.cols).text);
    double squares = 0;
    for (int64_t i = 0; i < x.rows && largest > 0; i++) {
        const double share = (weyl_get(&x, i, j) - mean) / largest;
        squares += isnan(share) ? 0 : share * share;
    }
    const double deviation = sqrt(squares / (count - o->options->center));
    o->in->mean[j] = mean;
    o->in->units[j] =
        deviation > WEYL_VARYING_ROUNDINGS * weyl_stored_rounding(x.type) ? deviation * largest : 0;
    return WEYL_OK;
}

/// For a table with gaps or constant columns: a scaled copy without those and its empty rows.
static weyl_status copy_table(const opening *o) {
    weyl_covariance_input *in = o->in;
    const weyl_matrix x = o->table.data;
    WEYL_ALLOC(in->mean, o->keep, x.cols, 1, o->job->error);
    for (int64_t j = 0; j < x.cols; j++) {
        WEYL_TRY(describe_column(o, j));
        WEYL_TRY(weyl_poll(o->job, (double)j / (double)x.cols));
    }
    WEYL_TRY(list_live_columns(o));
    weyl_matrix z;
    WEYL_TRY(weyl_alloc_lines(o->keep, WEYL_FLOAT64, x.rows, in->sample.cols, &z, o->job->error));
    z.rows = 0;
    for (int64_t i = 0; i < x.rows; i++) {
        double *row = weyl_row(z, z.rows);
        int64_t gaps = 0;
        for (int64_t j = 0; j < z.cols; j++) {
            row[j] = (weyl_get(&x, i, in->live[j]) - in->mean[in->live[j]]) / in->units[j];
            gaps += isnan(row[j]) != 0;
        }
        z.rows += gaps < z.cols;
        in->missing += gaps < z.cols ? gaps : 0;
    }
    in->samples = z.rows;
    in->sample.table = weyl_dense(z);
    in->sample.freedom = (double)(z.rows - o->options->center);
    if (z.rows >= WEYL_FEWEST_SAMPLES)
        return WEYL_OK;
    return weyl_fail(o->job->error, WEYL_ERR_DATA,
                     "only %" PRId64 " rows have values; a covariance needs %d or more", z.rows,
                     WEYL_FEWEST_SAMPLES);
}

/// As a table of indicators can be, and no sample's covariance is.
static bool is_diagonal(weyl_matrix a) {
    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t j = 0; j < i; j++)
            if (weyl_row(a, i)[j] != 0)
                return false;
    return true;
}

/// A covariance matrix whose `samples` was forgotten would pass for a square table.
static weyl_status refuse_covariance(const opening *o) {
    WEYL_SCRATCH(scratch);
    const weyl_matrix x = o->table.data;
    weyl_semidefinite s;
    if (x.rows != x.cols || fabs(weyl_get(&x, 0, 1) - weyl_get(&x, 1, 0)) >
                                WEYL_PRINTED_ROUNDING * fabs(weyl_get(&x, 0, 0)))
        return WEYL_OK;
    WEYL_TRY(weyl_test_semidefinite(o->job, &scratch, x, &s));
    if (s.verdict != WEYL_SEMIDEFINITE || s.clear_rank < 2 || is_diagonal(s.correlation))
        return WEYL_OK;
    return weyl_fail(
        o->job->error, WEYL_ERR_DATA,
        "this is a %s matrix, being symmetric and semidefinite; give samples, the number "
        "of observations behind it, or if it is a table of them, swap two rows",
        s.unit_diagonal ? "correlation" : "covariance");
}

static weyl_status open_table(const opening *o) {
    weyl_covariance_input *in = o->in;
    const weyl_matrix x = o->table.data;
    weyl_columns columns;
    WEYL_TRY(refuse_covariance(o));
    WEYL_ALLOC(in->units, o->keep, x.cols, 1, o->job->error);
    const weyl_status status =
        weyl_open_columns(o->job, o->keep, &o->table, 1, NULL, o->options->center, &columns);
    if (status == WEYL_ERR_DATA || (status == WEYL_OK && columns.live < x.cols))
        return copy_table(o);
    WEYL_TRY(status);
    in->samples = x.rows;
    in->mean = columns.mean;
    weyl_scale(columns.scale, x.cols, sqrt((double)(x.rows - o->options->center)));
    for (int64_t j = 0; j < x.cols; j++)
        in->units[j] = 1 / columns.scale[j];
    in->sample.table = columns.a;
    in->sample.table.type = WEYL_FLOAT64;
    in->sample.rounding = pow(WEYL_VARYING_ROUNDINGS, 2) *
                          weyl_dot(columns.rounding, columns.rounding, x.cols) / (double)x.cols;
    return list_live_columns(o);
}

weyl_status weyl_open_covariance_input(weyl_job *job, weyl_scratch *keep, weyl_matrix x,
                                       const weyl_covariance_options *options,
                                       weyl_covariance_input *input) {
    const opening o = {
        job, keep, options, {x, NULL, {options->row_names, options->col_names}}, input};
    *input = (weyl_covariance_input){0};
    return options->samples == WEYL_FROM_TABLE ? open_table(&o) : open_matrix(&o);
}
