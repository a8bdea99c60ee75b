// The entry points of CCA, which check their arguments and choose between a stream and a copy.
#include "base/arguments.h"
#include "correlate/affine.h"
#include "correlate/algebra.h"
#include "correlate/cca/analysis.h"
#include "correlate/rows.h"
#include "operator/open.h"

enum {
    // Chosen to catch a mistyped number: either takes hours on a small table.
    MOST_PERMUTATIONS = 1000000000,
    MOST_RESAMPLES = 1000000,
    FEWEST_FREE_ROWS =
        3, // Besides one for the mean: with two, any columns can correlate perfectly.
};

const char *const *weyl_shuffle_names(void) {
    static const char *const names[] = {"auto", "rows", "shift", NULL};
    return names;
}

weyl_cca_options weyl_cca_defaults(void) {
    return (weyl_cca_options){.ridge = WEYL_RIDGE_IF_NEEDED, .center = true};
}

static weyl_status check_rows(const weyl_matrix *a, const weyl_matrix *b, int first, int second,
                              weyl_error *error) {
    WEYL_TRY(weyl_check_matrix(b, weyl_cca_table_names[second], error));
    if (a->rows == b->rows)
        return WEYL_OK;
    return weyl_fail(error, WEYL_ERR_DATA,
                     "there are %" PRId64 " rows in %s but %" PRId64
                     " in %s; each needs one row for each observation",
                     a->rows, weyl_cca_table_names[first], b->rows, weyl_cca_table_names[second]);
}

static weyl_status check_order(int64_t rows, const weyl_cca_options *o, weyl_error *error) {
    if ((unsigned)o->shuffle > WEYL_SHUFFLE_SHIFT)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "shuffle is unknown; use one of the header's values");
    if (o->groups.rows == 0 && o->groups.cols == 0)
        return WEYL_OK;
    WEYL_TRY(weyl_check_matrix(&o->groups, "groups", error));
    if (o->shuffle == WEYL_SHUFFLE_SHIFT)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "groups allows for any dependence within a group; leave out shuffle");
    if (o->groups.rows == rows && o->groups.cols == 1)
        return WEYL_OK;
    return weyl_fail(error, WEYL_ERR_DATA,
                     "groups is %" PRId64 " x %" PRId64
                     "; it needs one value for each of the %" PRId64 " rows",
                     o->groups.rows, o->groups.cols, rows);
}

static weyl_status check(int64_t rows, const weyl_cca_options *o, weyl_error *error) {
    WEYL_TRY(check_order(rows, o, error));
    if (o->ridge != WEYL_RIDGE_IF_NEEDED && o->ridge != WEYL_RIDGE_AUTO &&
        !(o->ridge >= 0 && o->ridge <= 1))
        return weyl_fail(error, WEYL_ERR_ARGUMENT, "ridge is %g; it must be from 0 to 1, or auto",
                         o->ridge);
    if (o->components < 0 || o->permutations < 0 || o->permutations > MOST_PERMUTATIONS ||
        o->bootstrap < 0 || o->bootstrap > MOST_RESAMPLES)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "components, permutations and bootstrap cannot be negative, and "
                         "the most is %d permutations and %d for bootstrap",
                         MOST_PERMUTATIONS, MOST_RESAMPLES);
    if (rows < FEWEST_FREE_ROWS + o->center)
        return weyl_fail(error, WEYL_ERR_DATA,
                         "there are too few rows (%" PRId64 "); CCA needs %d or more", rows,
                         FEWEST_FREE_ROWS + o->center);
    if (o->folds != 0 && (o->folds < 2 || o->folds > rows))
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "folds is %" PRId64 "; it must be from 2 to the number of rows, %" PRId64,
                         o->folds, rows);
    return WEYL_OK;
}

static weyl_cca_data data_of(const weyl_matrix tables[WEYL_CCA_TABLES], const weyl_operator *joined,
                             const weyl_cca_options *o) {
    return (weyl_cca_data){
        {{tables[0], weyl_cca_table_names[0], {o->row_names, o->x_names}},
         {tables[1], weyl_cca_table_names[1], {o->row_names, o->y_names}},
         {tables[2], weyl_cca_table_names[2], {o->row_names, o->confound_names}}},
        o->center,
        joined,
        o->groups,
        o->shuffle == WEYL_SHUFFLE_SHIFT};
}

/// Gaps stop the first scan of the tables, so only then is a search for them worth a pass.
static weyl_status analyse_in_memory(weyl_job *job, const weyl_matrix tables[WEYL_CCA_TABLES],
                                     const weyl_cca_options *o, weyl_cca_result *result) {
    WEYL_SCRATCH(scratch);
    weyl_cca_data data = data_of(tables, NULL, o);
    const weyl_status status =
        data.groups.data ? WEYL_ERR_DATA : weyl_analyse_cca(job, &data, 0, o, result);
    if (status != WEYL_ERR_DATA)
        return status;
    weyl_named_table all[] = {data.tables[0],
                              data.tables[1],
                              data.tables[2],
                              {data.groups, "groups", {o->row_names, NULL}}};
    int64_t left_out = 0;
    WEYL_TRY(weyl_keep_complete_rows(job, &scratch, all, WEYL_CCA_TABLES + 1,
                                     weyl_max(FEWEST_FREE_ROWS + o->center, o->folds), &left_out));
    if (left_out == 0 && !data.groups.data)
        return status;
    memcpy(data.tables, all, sizeof data.tables);
    data.groups = all[WEYL_CCA_TABLES].data;
    return weyl_analyse_cca(job, &data, left_out, o, result);
}

weyl_status weyl_cca(const weyl_matrix *x, const weyl_matrix *y, const weyl_cca_options *options,
                     weyl_cca_result *result, weyl_error *error) {
    WEYL_CLEAR_RESULT(result, error);
    const weyl_cca_options o = options ? *options : weyl_cca_defaults();
    weyl_job job;
    WEYL_TRY(weyl_check_matrix(x, weyl_cca_table_names[WEYL_SIDE_X], error));
    WEYL_TRY(check_rows(x, y, WEYL_SIDE_X, WEYL_SIDE_Y, error));
    if (o.confounds.rows != 0 || o.confounds.cols != 0)
        WEYL_TRY(check_rows(x, &o.confounds, WEYL_SIDE_X, WEYL_CONFOUNDS, error));
    WEYL_TRY(check(x->rows, &o, error));
    WEYL_TRY(weyl_start(&job, &o.run, error));
    return analyse_in_memory(&job, (weyl_matrix[]){*x, *y, o.confounds}, &o, result);
}

/// Cuts `whole` into the tables, and gives each its own type back.
static weyl_status split_tables(weyl_job *job, weyl_matrix whole, weyl_scratch *keep,
                                weyl_matrix tables[WEYL_CCA_TABLES]) {
    for (int64_t t = 0, first = 0; t < WEYL_CCA_TABLES && tables[t].cols > 0; t++) {
        const weyl_matrix part = weyl_cols_of(whole, first, tables[t].cols);
        first += part.cols;
        if (tables[t].type == part.type)
            tables[t] = part;
        else
            WEYL_TRY(weyl_scaled(job, keep, tables[t].type, part, NULL, NULL, tables + t));
    }
    return WEYL_OK;
}

weyl_status weyl_cca_distributed(const weyl_blocks *source, const weyl_workers *workers,
                                 const weyl_matrix shapes[3], const weyl_cca_options *options,
                                 weyl_cca_result *result, weyl_error *error) {
    WEYL_CLEAR_RESULT(result, error);
    const weyl_cca_options o = options ? *options : weyl_cca_defaults();
    WEYL_SCRATCH(scratch);
    weyl_job job;
    weyl_operator joined;
    weyl_operator whole;
    weyl_matrix tables[WEYL_CCA_TABLES] = {shapes[0], shapes[1], shapes[2]};
    WEYL_TRY(weyl_start(&job, &o.run, error));
    WEYL_TRY(weyl_open_table(&job, source, workers, &scratch, &joined));
    if (tables[0].cols < 1 || tables[1].cols < 1 || tables[2].cols < 0 || o.confounds.cols != 0)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "X and Y each need at least one of the source's %" PRId64
                         " columns, and any confounds must be the rest",
                         joined.cols);
    WEYL_TRY(check(joined.rows, &o, error));
    const bool resampled = o.permutations > 0 || o.bootstrap > 0 || o.folds > 0 || o.groups.data ||
                           (o.ridge != 0 && o.ridge != WEYL_RIDGE_IF_NEEDED);
    if (!resampled && !weyl_is_short(&joined)) {
        const weyl_cca_data data = data_of(tables, &joined, &o);
        const weyl_status status = weyl_analyse_cca(&job, &data, 0, &o, result);
        if (status != WEYL_ERR_DATA || !weyl_costs_of(&joined).may_materialize)
            return status; // Otherwise it may have met a gap.
    }
    WEYL_TRY(weyl_materialize(&job, &joined, &scratch, &whole));
    if (!whole.backend)
        return weyl_refuse_copy(&job, &joined,
                                "a ridge, groups, folds, permutations or a bootstrap");
    WEYL_TRY(split_tables(&job, whole.data, &scratch, tables));
    return analyse_in_memory(&job, tables, &o, result);
}

weyl_status weyl_cca_blocks(const weyl_blocks *tables, int64_t x_cols, int64_t y_cols,
                            const weyl_cca_options *options, weyl_cca_result *result,
                            weyl_error *error) {
    weyl_matrix shapes[WEYL_CCA_TABLES] = {0};
    if (tables && x_cols > 0 && x_cols < tables->cols && y_cols > 0) {
        const int64_t cols[] = {x_cols, y_cols, tables->cols - x_cols - y_cols};
        for (int t = 0; t < WEYL_CCA_TABLES; t++)
            shapes[t] = weyl_row_major(NULL, tables->type, tables->rows, cols[t]);
    }
    return weyl_cca_distributed(tables, NULL, shapes, options, result, error);
}

void weyl_cca_free(weyl_cca_result *result) {
    if (result)
        weyl_free_result(result, sizeof *result, result->memory);
}

weyl_status weyl_cca_scores(const weyl_cca_result *model, weyl_side side, const weyl_matrix *rows,
                            const weyl_matrix *confounds, const weyl_matrix *out,
                            const weyl_run *run, weyl_error *error) {
    if (!model || !model->x_mean || !model->y_mean || (unsigned)side > WEYL_SIDE_Y)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "pass a result of weyl_cca, and WEYL_SIDE_X or WEYL_SIDE_Y");
    if ((model->confound_cols > 0) != (confounds != NULL))
        return weyl_fail(error, WEYL_ERR_ARGUMENT, "%s",
                         confounds ? "the model was fitted without confounds; leave them out"
                                   : "the model was fitted with confounds; give those of these "
                                     "rows too");
    weyl_job job;
    WEYL_TRY(weyl_start(&job, run, error));
    const bool x = side == WEYL_SIDE_X;
    const weyl_affine own = {x ? model->x_mean : model->y_mean,
                             x ? model->x_weights : model->y_weights, NULL};
    WEYL_TRY(weyl_map_checked(&job, rows, weyl_cca_table_names[side], &own, out));
    if (!confounds)
        return WEYL_OK;
    WEYL_TRY(check_rows(rows, confounds, (int)side, WEYL_CONFOUNDS, error));
    const weyl_affine rest = {model->confound_mean,
                              x ? model->x_confound_weights : model->y_confound_weights, out};
    return weyl_map_checked(&job, confounds, weyl_cca_table_names[WEYL_CONFOUNDS], &rest, out);
}
