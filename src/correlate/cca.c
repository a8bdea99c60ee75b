// The whole job: reduce, pair, test, resample, publish.
#include <math.h>
#include <string.h>

#include "base/notes.h"
#include "correlate/affine.h"
#include "correlate/algebra.h"
#include "correlate/resample.h"
#include "correlate/ridge.h"
#include "correlate/shared.h"
#include "laws/canonical.h"

enum {
    RIDGE_FOLDS = 5,
    RIDGE_COMPONENTS = 10,
    LEAST_TRAINING_ROWS = 3,
    MOST_PERMUTATIONS = 1000000000,
    MOST_RESAMPLES = 1000000,
};

// A test must not use a ridge that was chosen on the same pairing of rows.
static const double TESTING_RIDGE = 0.5;
static const char *const TABLE_NAMES[] = {"X", "Y", "the confounds"};

typedef struct {
    weyl_cca_fit fit;
    const weyl_cca_options *options;
    weyl_scratch *scratch, *keep;
    double asked_ridge; ///< A number or WEYL_RIDGE_AUTO.
    weyl_ridge_basis basis;
    weyl_cca_result result;
} analysis;

#define NOTE(a, ...) weyl_note(&(a)->result.notes, (a)->keep, (a)->fit.job->error, __VA_ARGS__)

weyl_cca_options weyl_cca_defaults(void) {
    return (weyl_cca_options){.ridge = WEYL_RIDGE_IF_NEEDED, .center = true};
}

static weyl_status refuse_flat(const analysis *a, int side) {
    return weyl_fail(a->fit.job->error, WEYL_ERR_DATA,
                     "every column of %s is constant%s; CCA needs one that varies",
                     TABLE_NAMES[side],
                     a->result.confound_cols > 0 ? " or explained by the confounds" : "");
}

static weyl_status settle_folds(analysis *a) {
    weyl_cca_result *r = &a->result;
    r->folds = a->options->folds;
    if (r->folds == 0 && a->asked_ridge != 0)
        r->folds = weyl_min(RIDGE_FOLDS, r->rows);
    if (r->folds == 0)
        return WEYL_OK;
    const int64_t training = r->rows - (r->rows + r->folds - 1) / r->folds;
    if (training >= LEAST_TRAINING_ROWS + a->fit.reduced.confounds.weights.cols)
        return WEYL_OK;
    return weyl_fail(a->fit.job->error, WEYL_ERR_DATA,
                     "%" PRId64 " rows are too few to cross-validate in %" PRId64
                     " folds; use more rows, or fewer columns and no ridge",
                     r->rows, r->folds);
}

static weyl_status fit_plain(analysis *a) {
    weyl_cca_fit *fit = &a->fit;
    WEYL_TRY(weyl_plain_pairs(fit->job, a->scratch, &fit->reduced, a->options->permutations > 0,
                              &fit->pairs));
    const int64_t ranks = fit->pairs.sides[0].rank + fit->pairs.sides[1].rank;
    if ((double)ranks >= fit->reduced.freedom)
        return weyl_fail(fit->job->error, WEYL_ERR_DATA,
                         "%" PRId64 " rows are too few for %" PRId64 " + %" PRId64
                         " columns: without a ridge, any data correlates perfectly or nearly so; "
                         "use a ridge above 0, or auto",
                         a->result.rows, a->result.x_cols, a->result.y_cols);
    if (2 * (double)ranks < fit->reduced.freedom)
        return WEYL_OK;
    return NOTE(a, "With so few rows for the columns, chance inflates the correlations. A ridge of "
                   "auto gives steadier weights and held-out correlations.");
}

static weyl_status fit_ridge(analysis *a) {
    weyl_cca_fit *fit = &a->fit;
    double *ridge = &a->result.ridge;
    *ridge = a->asked_ridge;
    if (*ridge == WEYL_RIDGE_AUTO) {
        fit->job->stage = "choosing the ridge";
        WEYL_TRY(weyl_choose_ridge(fit->job, &fit->data, ridge));
    }
    const int64_t count = a->options->components ? a->options->components : RIDGE_COMPONENTS;
    WEYL_TRY(weyl_prepare_ridge(fit->job, a->scratch, &fit->reduced, &a->basis));
    WEYL_TRY(weyl_ridge_pairs(fit->job, a->scratch, &a->basis, ridge, 1, count, &fit->pairs));
    return NOTE(a,
                "%s ridge of %g was %s. Trust the held-out correlations: those of the fitted rows "
                "are inflated.",
                a->options->ridge == WEYL_RIDGE_IF_NEEDED
                    ? "With this many columns for the rows, plain CCA finds correlations of 1 in "
                      "any data, so a"
                    : "A",
                *ridge, a->asked_ridge == WEYL_RIDGE_AUTO ? "chosen by cross-validation" : "used");
}

static weyl_status count_components(analysis *a) {
    weyl_cca_result *r = &a->result;
    const weyl_pairs *pairs = &a->fit.pairs;
    r->x_rank = pairs->sides[0].rank;
    r->y_rank = pairs->sides[1].rank;
    r->components = a->options->components ? a->options->components : pairs->count;
    if (pairs->count == 0)
        return refuse_flat(a, r->x_rank > 0);
    if (r->components > pairs->count)
        return weyl_fail(a->fit.job->error, WEYL_ERR_ARGUMENT,
                         "components is %" PRId64 "; tables of rank %" PRId64 " and %" PRId64
                         " allow 1 to %" PRId64,
                         r->components, r->x_rank, r->y_rank, pairs->count);
    for (int side = 0; side < 2 && r->ridge == 0; side++)
        if (pairs->sides[side].rank < a->fit.data.tables[side].data.cols)
            WEYL_TRY(NOTE(a,
                          "The %" PRId64 " columns of %s have rank %" PRId64 ": some are constant "
                          "or follow from others, so other weights give the same scores.",
                          a->fit.data.tables[side].data.cols, TABLE_NAMES[side],
                          pairs->sides[side].rank));
    return WEYL_OK;
}

static weyl_status test_parametric(analysis *a) {
    weyl_cca_result *r = &a->result;
    const weyl_canonical c = {(double)r->x_rank, (double)r->y_rank, a->fit.reduced.freedom,
                              a->fit.pairs.correlations};
    double **const arrays[] = {&r->wilks, &r->f_values, &r->df1, &r->df2, &r->p_values};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        WEYL_TAKE(*arrays[i], a->keep, r->components, 1, a->fit.job->error);
    for (int64_t k = 0; k < r->components; k++) {
        const weyl_f_test test = weyl_wilks_test(&c, k);
        r->wilks[k] = test.statistic;
        r->f_values[k] = test.f;
        r->df1[k] = test.df1;
        r->df2[k] = test.df2;
        r->p_values[k] = test.p_value;
    }
    const weyl_f_test pillai = weyl_pillai_test(&c);
    const weyl_f_test hotelling = weyl_hotelling_test(&c);
    const weyl_f_test roy = weyl_roy_test(&c);
    r->pillai = pillai.statistic;
    r->pillai_p_value = pillai.p_value;
    r->hotelling = hotelling.statistic;
    r->hotelling_p_value = hotelling.p_value;
    r->roy = roy.statistic;
    r->roy_p_value = roy.p_value;
    r->chance_correlation = weyl_chance_correlation(c.p, c.q, c.freedom);
    return WEYL_OK;
}

static weyl_status resample(analysis *a) {
    weyl_cca_result *r = &a->result;
    weyl_job *job = a->fit.job;
    if (r->folds > 0) {
        job->stage = "cross-validating";
        WEYL_TAKE(r->held_out_correlations, a->keep, r->components, 1, job->error);
        WEYL_TRY(weyl_held_out(&a->fit, a->asked_ridge, r->folds, r->components,
                               r->held_out_correlations));
    }
    if (r->permutations > 0) {
        job->stage = "permuting";
        weyl_pairs whiteners;
        if (r->ridge > 0)
            WEYL_TRY(weyl_ridge_whiteners(job, a->scratch, &a->basis,
                                          a->asked_ridge > 0 ? r->ridge : TESTING_RIDGE,
                                          &whiteners));
        WEYL_TAKE(r->permutation_p_values, a->keep, r->components, 1, job->error);
        WEYL_TRY(weyl_permutation_test(&a->fit, r->ridge > 0 ? &whiteners : NULL, r->permutations,
                                       r->components, r->permutation_p_values));
    }
    if (r->bootstrap == 0)
        return WEYL_OK;
    job->stage = "bootstrapping";
    WEYL_TAKE(r->stability, a->keep, r->components, 1, job->error);
    return weyl_stability(&a->fit, r->ridge, r->bootstrap, r->components, r->stability);
}

static weyl_status keep_numbers(analysis *a, const double *from, int64_t count, double **to) {
    WEYL_TAKE(*to, a->keep, count, 1, a->fit.job->error);
    memcpy(*to, from, (size_t)count * sizeof *from);
    return WEYL_OK;
}

static weyl_status publish(analysis *a) {
    weyl_cca_result *r = &a->result;
    const weyl_reduced *d = &a->fit.reduced;
    const weyl_variates *x = &a->fit.pairs.sides[WEYL_SIDE_X];
    const weyl_variates *y = &a->fit.pairs.sides[WEYL_SIDE_Y];
    const weyl_named_table *tables = a->fit.data.tables;
    double *signs = NULL;
    WEYL_TAKE_ZEROS(signs, a->scratch, r->components, 1, a->fit.job->error);
    for (int64_t j = 0; j < r->x_cols; j++) {
        const double *loadings = weyl_row(x->loadings, j);
        for (int64_t k = 0; k < r->components; k++) // Of loadings equal to rounding, the first.
            signs[k] = fabs(loadings[k]) > fabs(signs[k]) * (1 + 1e-9) ? loadings[k] : signs[k];
    }
    for (int64_t k = 0; k < r->components; k++)
        signs[k] = copysign(1, signs[k]);

    const weyl_type type =
        tables[0].data.type == tables[1].data.type ? tables[0].data.type : WEYL_FLOAT64;
    const weyl_matrix from[] = {x->weights,  y->weights,          x->loadings,
                                y->loadings, x->confound_weights, y->confound_weights};
    weyl_matrix *const to[] = {&r->x_weights,  &r->y_weights,          &r->x_loadings,
                               &r->y_loadings, &r->x_confound_weights, &r->y_confound_weights};
    for (size_t i = 0; i < sizeof from / sizeof *from && from[i].rows > 0; i++) {
        WEYL_TRY(weyl_scaled(a->fit.job, a->keep, type, weyl_cols_of(from[i], 0, r->components),
                             NULL, signs, to[i]));
        if (weyl_require_finite(&(weyl_named_table){.data = *to[i]}, NULL) != WEYL_OK)
            return weyl_fail(a->fit.job->error, WEYL_ERR_DATA,
                             "the weights overflow their type; use larger numbers");
    }
    double **const means[] = {&r->x_mean, &r->y_mean, &r->confound_mean};
    for (int t = 0; t < WEYL_CCA_TABLES && tables[t].data.cols > 0; t++)
        WEYL_TRY(keep_numbers(a, d->columns.mean + d->first[t], tables[t].data.cols, means[t]));
    return keep_numbers(a, a->fit.pairs.correlations, r->components, &r->correlations);
}

static weyl_status analyse(void *context) {
    analysis *a = context;
    weyl_reduced *d = &a->fit.reduced;
    a->fit.job->stage = "correlating";
    WEYL_TRY(weyl_reduce(a->fit.job, a->scratch, &a->fit.data, d));
    if (d->live[0] == 0 || d->live[1] == 0 || d->freedom < 1)
        return refuse_flat(a, d->live[0] > 0);
    // Columns count here, not ranks: repeated rows lower the rank and leave the fit perfect.
    const bool wide = (double)(d->live[0] + d->live[1]) >= d->freedom;
    a->asked_ridge = a->options->ridge != WEYL_RIDGE_IF_NEEDED ? a->options->ridge
                     : wide                                    ? WEYL_RIDGE_AUTO
                                                               : 0;
    a->result.solver = a->asked_ridge != 0 && wide ? WEYL_SOLVER_GRAM : d->solver;
    WEYL_TRY(settle_folds(a));
    WEYL_TRY(a->asked_ridge == 0 ? fit_plain(a) : fit_ridge(a));
    WEYL_TRY(count_components(a));
    if (a->asked_ridge == 0)
        WEYL_TRY(test_parametric(a));
    WEYL_TRY(resample(a));
    return publish(a);
}

static weyl_status check_rows(const weyl_matrix *a, const weyl_matrix *b, int first, int second,
                              weyl_error *error) {
    WEYL_TRY(weyl_check_matrix(b, TABLE_NAMES[second], error));
    if (a->rows == b->rows)
        return WEYL_OK;
    return weyl_fail(error, WEYL_ERR_DATA,
                     "there are %" PRId64 " rows in %s but %" PRId64
                     " in %s; each needs one row for each observation",
                     a->rows, TABLE_NAMES[first], b->rows, TABLE_NAMES[second]);
}

static weyl_status check(int64_t rows, const weyl_cca_options *o, weyl_error *error) {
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
    if (rows < 3 + o->center)
        return weyl_fail(error, WEYL_ERR_DATA,
                         "there are too few rows (%" PRId64 "); CCA needs %d or more", rows,
                         3 + o->center);
    if (o->folds != 0 && (o->folds < 2 || o->folds > rows))
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "folds is %" PRId64 "; it must be from 2 to the number of rows, %" PRId64,
                         o->folds, rows);
    return WEYL_OK;
}

/// With a `stream`, the tables are only shapes.
static weyl_status run(weyl_job *job, const weyl_matrix tables[WEYL_CCA_TABLES],
                       weyl_stream *stream, const weyl_cca_options *o, weyl_cca_result *result) {
    WEYL_SCRATCH(scratch);
    WEYL_SCRATCH(keep);
    const weyl_cca_data data = {{{tables[0], TABLE_NAMES[0], {o->row_names, o->x_names}},
                                 {tables[1], TABLE_NAMES[1], {o->row_names, o->y_names}},
                                 {tables[2], TABLE_NAMES[2], {o->row_names, o->confound_names}}},
                                o->center,
                                stream};
    analysis a = {.fit = {.job = job, .data = data},
                  .options = o,
                  .scratch = &scratch,
                  .keep = &keep,
                  .result = {.rows = tables[0].rows,
                             .cols = tables[0].cols + tables[1].cols,
                             .x_cols = tables[0].cols,
                             .y_cols = tables[1].cols,
                             .confound_cols = tables[2].cols,
                             .permutations = o->permutations,
                             .bootstrap = o->bootstrap}};
    weyl_cca_result *r = &a.result;
    r->chance_correlation = r->pillai = r->hotelling = r->roy = NAN;
    r->pillai_p_value = r->hotelling_p_value = r->roy_p_value = NAN;
    const double fits = 1 + (double)o->permutations + (double)o->bootstrap;
    WEYL_TRY(weyl_run_on_stream(
        job, stream, fits * (double)r->rows * (double)r->cols * (double)r->cols, analyse, &a));
    *result = *r;
    result->memory = weyl_keep(&keep);
    return WEYL_OK;
}

weyl_status weyl_cca(const weyl_matrix *x, const weyl_matrix *y, const weyl_cca_options *options,
                     weyl_cca_result *result, weyl_error *error) {
    WEYL_CLEAR_RESULT(result, error);
    const weyl_cca_options o = options ? *options : weyl_cca_defaults();
    weyl_job job;
    WEYL_TRY(weyl_check_matrix(x, TABLE_NAMES[WEYL_SIDE_X], error));
    WEYL_TRY(check_rows(x, y, WEYL_SIDE_X, WEYL_SIDE_Y, error));
    if (o.confounds.rows != 0 || o.confounds.cols != 0)
        WEYL_TRY(check_rows(x, &o.confounds, WEYL_SIDE_X, WEYL_CONFOUNDS, error));
    WEYL_TRY(check(x->rows, &o, error));
    WEYL_TRY(weyl_start(&job, &o.run, error));
    return run(&job, (weyl_matrix[]){*x, *y, o.confounds}, NULL, &o, result);
}

/// Reads the stream whole, and gives each table its own type back.
static weyl_status hold_tables(weyl_job *job, weyl_stream *stream, weyl_scratch *keep,
                               weyl_matrix tables[WEYL_CCA_TABLES]) {
    weyl_matrix whole;
    WEYL_TRY(weyl_hold(job, stream, keep, &whole));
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

weyl_status weyl_cca_shared(const weyl_blocks *source, const weyl_workers *workers,
                            const weyl_matrix shapes[3], const weyl_cca_options *options,
                            weyl_cca_result *result, weyl_error *error) {
    WEYL_CLEAR_RESULT(result, error);
    const weyl_cca_options o = options ? *options : weyl_cca_defaults();
    WEYL_SCRATCH(scratch);
    weyl_job job;
    weyl_stream stream;
    weyl_matrix tables[WEYL_CCA_TABLES] = {shapes[0], shapes[1], shapes[2]};
    WEYL_TRY(weyl_open_stream(source, workers, &stream, error));
    if (tables[0].cols < 1 || tables[1].cols < 1 || tables[2].cols < 0 || o.confounds.cols != 0)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "X and Y each need at least one of the source's %" PRId64
                         " columns, and any confounds must be the rest",
                         source->cols);
    WEYL_TRY(check(source->rows, &o, error));
    WEYL_TRY(weyl_start(&job, &o.run, error));
    const bool resampled = o.permutations > 0 || o.bootstrap > 0 || o.folds > 0 ||
                           (o.ridge != 0 && o.ridge != WEYL_RIDGE_IF_NEEDED);
    if (!resampled && !weyl_is_short(source))
        return run(&job, tables, &stream, &o, result);
    if (!weyl_is_short(source) && !weyl_may_hold(&stream))
        return weyl_refuse_whole(&stream, "a ridge, folds, permutations or a bootstrap", error);
    WEYL_TRY(hold_tables(&job, &stream, &scratch, tables));
    return run(&job, tables, NULL, &o, result);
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
    return weyl_cca_shared(tables, NULL, shapes, options, result, error);
}

void weyl_cca_free(weyl_cca_result *result) {
    if (!result)
        return;
    weyl_release_kept(result->memory);
    *result = (weyl_cca_result){0};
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
    WEYL_TRY(weyl_map_checked(&job, rows, TABLE_NAMES[side], &own, out));
    if (!confounds)
        return WEYL_OK;
    WEYL_TRY(check_rows(rows, confounds, (int)side, WEYL_CONFOUNDS, error));
    const weyl_affine rest = {model->confound_mean,
                              x ? model->x_confound_weights : model->y_confound_weights, out};
    return weyl_map_checked(&job, confounds, TABLE_NAMES[WEYL_CONFOUNDS], &rest, out);
}
