// The entry points of whitening, which check their arguments.
#include "weyl/whiten.h"
#include "base/arguments.h"

#include <math.h>
#include <stdio.h>

#include "correlate/affine.h"
#include "correlate/rows.h"
#include "correlate/whiten/fit.h"
#include "correlate/whiten/masked.h"
#include "operator/open.h"

enum { WIDEST_SQUARE = 30000 }; // Two matrices of this side take 14 GB.

const char *const *weyl_method_names(void) {
    static const char *const names[] = {"zca", "pca", "cholesky", "zca-cor", "pca-cor", NULL};
    return names;
}

const char *const *weyl_divisor_names(void) {
    static const char *const names[] = {"n-1", "n", "1", NULL};
    return names;
}

weyl_whiten_options weyl_whiten_defaults(void) {
    return (weyl_whiten_options){.center = true};
}

static weyl_status check(const weyl_operator *x, const weyl_whiten_options *o, weyl_error *error) {
    if ((unsigned)o->method > WEYL_METHOD_PCA_COR || (unsigned)o->divisor > WEYL_DIVISOR_1)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "the method or the divisor is unknown; use one of the header's values");
    if (o->ridge != WEYL_RIDGE_AUTO && !(o->ridge >= 0 && isfinite(o->ridge)))
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "ridge is %g; it must be finite and 0 or more, or auto", o->ridge);
    if (o->components < 0 || o->components > x->cols)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "components is %" PRId64 "; %" PRId64 " columns allow 1 to that many",
                         o->components, x->cols);
    if (o->components > 0 && o->method == WEYL_METHOD_CHOLESKY)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "cholesky has no leading directions; leave out components, or use pca");
    if (x->rows < 2 && (o->center || o->divisor == WEYL_DIVISOR_N_MINUS_1))
        return weyl_fail(error, WEYL_ERR_DATA,
                         "the matrix has 1 row; a covariance needs 2 or more");
    if (x->cols > WIDEST_SQUARE && (!weyl_is_pca(o->method) || o->ridge != 0))
        return weyl_fail(error, WEYL_ERR_DATA,
                         "%s%" PRId64 " columns are past the limit of %d for a square whitening "
                         "matrix; use pca or pca-cor without a ridge",
                         weyl_hint_to_transpose(x->rows, x->cols).text, x->cols, WIDEST_SQUARE);
    return WEYL_OK;
}

static weyl_status fit(weyl_job *job, weyl_operator x, int64_t incomplete_rows,
                       const weyl_column_split *split, const weyl_whiten_options *o,
                       weyl_whiten_result *result) {
    WEYL_SCRATCH(scratch);
    WEYL_SCRATCH(keep);
    weyl_whitening w = {.job = job, .options = o, .x = x, .scratch = &scratch, .keep = &keep};
    w.result = (weyl_whiten_result){.rows = x.rows,
                                    .cols = x.cols,
                                    .method = o->method,
                                    .divisor = o->divisor,
                                    .ridge = o->ridge,
                                    .incomplete_rows = incomplete_rows};
    WEYL_TRY(weyl_note_incomplete_rows(job, &keep, &w.result.notes, x.rows, incomplete_rows));
    const double work = (double)x.rows * (double)x.cols * (double)x.cols;
    WEYL_TRY(weyl_run_on(job, &x, work, weyl_fit_whitener, &w));
    if (split->empty_count > 0)
        WEYL_TRY(weyl_add_empty_columns(split, &keep, &w.result, job->error));
    *result = w.result;
    result->memory = weyl_keep(&keep);
    return WEYL_OK;
}

/// So that notes, which count only the kept columns, still tell which of the input's they mean.
static weyl_status name_kept_columns(const weyl_column_split *split, int64_t count,
                                     weyl_scratch *keep, const char *const **names,
                                     weyl_error *error) {
    const char **kept = NULL;
    char(*texts)[48] = NULL;
    WEYL_ALLOC(kept, keep, count, 1, error);
    WEYL_ALLOC(texts, keep, count, 1, error);
    for (int64_t j = 0; j < count; j++) {
        (void)snprintf(texts[j], sizeof *texts, "%" PRId64 " of the input", split->kept[j] + 1);
        kept[j] = *names ? (*names)[split->kept[j]] : texts[j];
    }
    *names = kept;
    return WEYL_OK;
}

/// Without the columns that have no values, and then without the rows that have gaps.
static weyl_status fit_complete_part(weyl_job *job, weyl_matrix x, weyl_status refusal,
                                     weyl_whiten_options o, weyl_whiten_result *result) {
    WEYL_SCRATCH(scratch);
    weyl_column_split split;
    weyl_named_table table = {x, NULL, {o.row_names, o.col_names}};
    int64_t left_out = 0;
    WEYL_TRY(weyl_drop_empty_columns(job, &scratch, &table.data, &split));
    if (split.empty_count > 0)
        WEYL_TRY(name_kept_columns(&split, table.data.cols, &scratch, &o.col_names, job->error));
    table.names.cols = o.col_names;
    const weyl_status status = weyl_keep_complete_rows(job, &scratch, &table, 1, 2, &left_out);
    if (status != WEYL_OK && job->error && job->error->col >= 0)
        job->error->col = split.kept[job->error->col];
    WEYL_TRY(status);
    if (left_out + split.empty_count == 0)
        return refusal;
    const weyl_operator complete = weyl_dense(table.data);
    WEYL_TRY(check(&complete, &o, job->error));
    return fit(job, complete, left_out, &split, &o, result);
}

/// Gaps stop the first scan of the table, so only then is a search for them worth a pass.
static weyl_status run(weyl_job *job, weyl_operator x, const weyl_whiten_options *o,
                       weyl_whiten_result *result) {
    WEYL_SCRATCH(scratch);
    const weyl_status status = fit(job, x, 0, &(weyl_column_split){0}, o, result);
    if (status != WEYL_ERR_DATA || !weyl_costs_of(&x).may_materialize)
        return status;
    WEYL_TRY(weyl_materialize(job, &x, &scratch, &x));
    return fit_complete_part(job, x.data, status, *o, result);
}

weyl_status weyl_whiten(const weyl_matrix *x, const weyl_whiten_options *options,
                        weyl_whiten_result *result, weyl_error *error) {
    WEYL_CLEAR_RESULT(result, error);
    const weyl_whiten_options o = options ? *options : weyl_whiten_defaults();
    weyl_job job;
    WEYL_TRY(weyl_check_matrix(x, "the matrix", error));
    const weyl_operator a = weyl_dense(*x);
    WEYL_TRY(check(&a, &o, error));
    WEYL_TRY(weyl_start(&job, &o.run, error));
    return run(&job, a, &o, result);
}

weyl_status weyl_whiten_distributed(const weyl_blocks *x, const weyl_workers *workers,
                                    const weyl_whiten_options *options, weyl_whiten_result *result,
                                    weyl_error *error) {
    WEYL_CLEAR_RESULT(result, error);
    const weyl_whiten_options o = options ? *options : weyl_whiten_defaults();
    WEYL_SCRATCH(scratch);
    weyl_job job;
    weyl_operator a;
    WEYL_TRY(weyl_start(&job, &o.run, error));
    WEYL_TRY(weyl_open_table(&job, x, workers, &scratch, &a));
    WEYL_TRY(check(&a, &o, error));
    if (weyl_is_short(&a))
        WEYL_TRY(weyl_materialize(&job, &a, &scratch, &a));
    return run(&job, a, &o, result);
}

weyl_status weyl_whiten_blocks(const weyl_blocks *x, const weyl_whiten_options *options,
                               weyl_whiten_result *result, weyl_error *error) {
    return weyl_whiten_distributed(x, NULL, options, result, error);
}

void weyl_whiten_free(weyl_whiten_result *result) {
    if (result)
        weyl_free_result(result, sizeof *result, result->memory);
}

static weyl_status start_with(const weyl_whiten_result *model, weyl_job *job, const weyl_run *run,
                              weyl_error *error) {
    if (!model || !model->mean)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "the model is empty; pass a result of weyl_whiten");
    return weyl_start(job, run, error);
}

weyl_status weyl_whiten_transform(const weyl_whiten_result *model, const weyl_matrix *x,
                                  const weyl_matrix *out, const weyl_run *run, weyl_error *error) {
    weyl_job job;
    WEYL_TRY(start_with(model, &job, run, error));
    return weyl_map_masked(&job, model, false, x, &(weyl_affine){model->mean, model->matrix, NULL},
                           out);
}

weyl_status weyl_whiten_inverse(const weyl_whiten_result *model, const weyl_matrix *z,
                                const weyl_matrix *out, const weyl_run *run, weyl_error *error) {
    weyl_job job;
    WEYL_TRY(start_with(model, &job, run, error));
    const weyl_matrix mean = {model->mean, WEYL_FLOAT64, z ? z->rows : 0, model->cols, 0, 1};
    return weyl_map_masked(&job, model, true, z, &(weyl_affine){NULL, model->inverse, &mean}, out);
}
