#include "correlate/cca/analysis.h"

#include <math.h>
#include <string.h>

#include "base/notes.h"
#include "correlate/algebra.h"
#include "correlate/cca/resample.h"
#include "correlate/cca/ridge.h"
#include "correlate/cca/serial.h"
#include "correlate/rows.h"
#include "laws/canonical.h"

enum {
    RIDGE_FOLDS = 5,         // The usual number, as in scikit-learn.
    RIDGE_COMPONENTS = 10,   // Chosen: more than held-out rows usually confirm.
    LEAST_TRAINING_ROWS = 3, // Any two rows correlate perfectly.
    // The draws that test dependent rows when none were asked for, so that p can be 0.001 or 0.005.
    // A draw costs the cube of the columns, so wide tables get the fewer.
    MANY_DRAWS = 999,
    FEW_DRAWS = 199,
    MANY_DRAWS_COLS = 64,
    FEWEST_TESTED_GROUPS = 6, // With g groups the least p-value is 2^(1 - g).
};

// Chosen far above the rounding of a loading, so that a tie goes the same way on every machine.
static const double TIED_LOADING = 1e-9;

// The middle of the range: a test must not use a ridge that was chosen on the same pairing of rows.
static const double TESTING_RIDGE = 0.5;

const char *const weyl_cca_table_names[] = {"X", "Y", "the confounds"};

typedef struct {
    weyl_cca_fit fit;
    const weyl_cca_options *options;
    weyl_scratch *scratch, *keep;
    double asked_ridge; ///< A number or WEYL_RIDGE_AUTO.
    int64_t widest;     ///< The columns of the wider table.
    weyl_ridge_basis basis;
    weyl_cca_result result;
} analysis;

#define NOTE(a, ...) weyl_note(&(a)->result.notes, (a)->keep, (a)->fit.job->error, __VA_ARGS__)

static weyl_status refuse_flat(const analysis *a, int side) {
    return weyl_fail(a->fit.job->error, WEYL_ERR_DATA,
                     "every column of %s is constant%s; CCA needs one that varies",
                     weyl_cca_table_names[side],
                     a->result.confound_cols > 0 ? " or explained by the confounds" : "");
}

static weyl_status count_groups(analysis *a) {
    WEYL_SCRATCH(scratch);
    weyl_units units;
    if (!a->fit.data.groups.data)
        return WEYL_OK;
    WEYL_TRY(weyl_list_units(a->fit.job, &scratch, &a->fit.data, 0, &units));
    a->result.groups = units.count;
    if (units.count < weyl_max(a->options->folds, 2))
        return weyl_fail(a->fit.job->error, WEYL_ERR_DATA,
                         "groups has %" PRId64 " different value%s; it needs 2 or more, and one "
                         "for each fold",
                         units.count, units.count == 1 ? "" : "s");
    if (units.count >= FEWEST_TESTED_GROUPS)
        return WEYL_OK;
    return NOTE(a, "With only %" PRId64 " groups, no test can reach 5%%.", units.count);
}

static weyl_status settle_folds(analysis *a) {
    weyl_cca_result *r = &a->result;
    r->folds = a->options->folds;
    if (r->folds == 0 && a->asked_ridge != 0)
        r->folds = weyl_min(RIDGE_FOLDS, r->groups > 0 ? r->groups : r->rows);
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

static weyl_status look_for_series(analysis *a, const weyl_pairs *pairs) {
    weyl_cca_fit *fit = &a->fit;
    if (a->options->shuffle != WEYL_SHUFFLE_AUTO || fit->data.groups.data)
        return WEYL_OK;
    WEYL_TRY(weyl_find_serial_dependence(fit->job, &fit->reduced, pairs, &fit->data.series));
    if (!fit->data.series)
        return WEYL_OK;
    return NOTE(a, "Neighbouring rows are correlated in both tables, so they were treated as a "
                   "series, in which chance gives high correlations. If they are independent and "
                   "only sorted, set shuffle to rows; for repeated measurements, give groups.");
}

/// Puts the rows of a stream in memory, if they fit.
static weyl_status fetch_rows(analysis *a) {
    weyl_cca_data *data = &a->fit.data;
    weyl_operator whole;
    WEYL_TRY(weyl_materialize(a->fit.job, data->joined, a->scratch, &whole));
    for (int t = 0; whole.backend && t < WEYL_CCA_TABLES; t++)
        data->tables[t].data = weyl_side_of(&a->fit.reduced, whole.data, t);
    data->joined = whole.backend ? NULL : data->joined;
    return WEYL_OK;
}

/// Only draws can test rows that depend on each other.
static weyl_status settle_permutations(analysis *a) {
    weyl_cca_result *r = &a->result;
    weyl_cca_fit *fit = &a->fit;
    r->shuffle = fit->data.series ? WEYL_SHUFFLE_SHIFT : WEYL_SHUFFLE_ROWS;
    if (!weyl_rows_depend(&fit->data) || r->permutations > 0)
        return WEYL_OK;
    if (fit->data.joined)
        WEYL_TRY(fetch_rows(a));
    if (fit->data.joined)
        return NOTE(a, "Testing a series needs the tables in memory, so there are no p-values. "
                       "Test a stretch of the rows, or allow a larger copy.");
    r->permutations = r->cols <= MANY_DRAWS_COLS ? MANY_DRAWS : FEW_DRAWS;
    if (r->ridge > 0 || r->x_rank == r->y_rank)
        return WEYL_OK;
    return weyl_plain_pairs(fit->job, a->scratch, &fit->reduced, true, &fit->pairs);
}

static weyl_status fit_plain(analysis *a) {
    weyl_cca_fit *fit = &a->fit;
    WEYL_TRY(weyl_plain_pairs(fit->job, a->scratch, &fit->reduced, a->options->permutations > 0,
                              &fit->pairs));
    const int64_t ranks = fit->pairs.sides[0].rank + fit->pairs.sides[1].rank;
    if ((double)ranks >= fit->reduced.freedom)
        return weyl_fail(fit->job->error, WEYL_ERR_DATA,
                         "%s%" PRId64 " rows are too few for %" PRId64 " + %" PRId64
                         " columns: without a ridge, any data correlates perfectly or nearly so; "
                         "use a ridge above 0, or auto",
                         weyl_hint_to_transpose(a->result.rows, a->widest).text, a->result.rows,
                         a->result.x_cols, a->result.y_cols);
    WEYL_TRY(look_for_series(a, &fit->pairs));
    if (2 * (double)ranks < fit->reduced.freedom)
        return WEYL_OK;
    return NOTE(a, "With so few rows for the columns, chance inflates the correlations. A ridge of "
                   "auto gives steadier weights and held-out correlations.");
}

static weyl_status fit_ridge(analysis *a) {
    weyl_cca_fit *fit = &a->fit;
    double *ridge = &a->result.ridge;
    *ridge = a->asked_ridge;
    weyl_pairs components;
    WEYL_TRY(weyl_prepare_ridge(fit->job, a->scratch, &fit->reduced, &a->basis));
    WEYL_TRY(weyl_ridge_whiteners(fit->job, a->scratch, &a->basis, TESTING_RIDGE, &components));
    WEYL_TRY(look_for_series(a, &components));
    WEYL_TRY(weyl_note_if_wide(fit->job, a->keep, &a->result.notes, a->result.rows, a->widest));
    if (*ridge == WEYL_RIDGE_AUTO) {
        fit->job->stage = "choosing the ridge";
        WEYL_TRY(weyl_choose_ridge(fit->job, &fit->data, ridge));
    }
    const int64_t count = a->options->components ? a->options->components : RIDGE_COMPONENTS;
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
                          a->fit.data.tables[side].data.cols, weyl_cca_table_names[side],
                          pairs->sides[side].rank));
    return WEYL_OK;
}

static weyl_status test_parametric(analysis *a) {
    weyl_cca_result *r = &a->result;
    const weyl_canonical c = {(double)r->x_rank, (double)r->y_rank, a->fit.reduced.freedom,
                              a->fit.pairs.correlations};
    double **const arrays[] = {&r->wilks, &r->f_values, &r->df1, &r->df2, &r->p_values};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        WEYL_ALLOC(*arrays[i], a->keep, r->components, 1, a->fit.job->error);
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

/// Rao's F and its kin assume independent rows. The draws test the same Wilks' lambda without that.
static void withdraw_parametric(weyl_cca_result *r) {
    r->p_values = r->ridge == 0 ? r->permutation_p_values : NULL;
    r->f_values = r->df1 = r->df2 = NULL;
    r->pillai_p_value = r->hotelling_p_value = r->roy_p_value = r->chance_correlation = NAN;
}

static weyl_status resample(analysis *a) {
    weyl_cca_result *r = &a->result;
    weyl_job *job = a->fit.job;
    if (r->folds > 0) {
        job->stage = "cross-validating";
        WEYL_ALLOC(r->held_out_correlations, a->keep, r->components, 1, job->error);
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
        WEYL_ALLOC(r->permutation_p_values, a->keep, r->components, 1, job->error);
        WEYL_TRY(weyl_permutation_test(&a->fit, r->ridge > 0 ? &whiteners : NULL, r->permutations,
                                       r->components, r->permutation_p_values));
    }
    if (r->bootstrap == 0)
        return WEYL_OK;
    job->stage = "bootstrapping";
    WEYL_ALLOC(r->stability, a->keep, r->components, 1, job->error);
    return weyl_stability(&a->fit, r->ridge, r->bootstrap, r->components, r->stability);
}

static weyl_status keep_numbers(analysis *a, const double *from, int64_t count, double **to) {
    WEYL_ALLOC(*to, a->keep, count, 1, a->fit.job->error);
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
    WEYL_ALLOC_ZEROS(signs, a->scratch, r->components, 1, a->fit.job->error);
    for (int64_t j = 0; j < r->x_cols; j++) {
        const double *loadings = weyl_row(x->loadings, j);
        for (int64_t k = 0; k < r->components; k++) // Of loadings equal to rounding, the first.
            signs[k] =
                fabs(loadings[k]) > fabs(signs[k]) * (1 + TIED_LOADING) ? loadings[k] : signs[k];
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
        WEYL_TRY(weyl_refuse_overflow(a->fit.job, *to[i], "the weights overflow their type"));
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
    const bool surely_plain =
        a->options->ridge == 0 || (a->options->ridge == WEYL_RIDGE_IF_NEEDED &&
                                   a->result.cols < a->result.rows - a->options->center);
    WEYL_TRY(weyl_reduce(a->fit.job, a->scratch, &a->fit.data, surely_plain, d));
    if (d->live[0] == 0 || d->live[1] == 0 || d->freedom < 1)
        return refuse_flat(a, d->live[0] > 0);
    // Columns count here, not ranks: repeated rows lower the rank and leave the fit perfect.
    const bool wide = (double)(d->live[0] + d->live[1]) >= d->freedom;
    a->asked_ridge = a->options->ridge != WEYL_RIDGE_IF_NEEDED ? a->options->ridge
                     : wide                                    ? WEYL_RIDGE_AUTO
                                                               : 0;
    a->result.solver = a->asked_ridge != 0 && wide ? WEYL_SOLVER_GRAM : d->solver;
    WEYL_TRY(count_groups(a));
    WEYL_TRY(settle_folds(a));
    WEYL_TRY(a->asked_ridge == 0 ? fit_plain(a) : fit_ridge(a));
    WEYL_TRY(count_components(a));
    if (a->asked_ridge == 0)
        WEYL_TRY(test_parametric(a));
    WEYL_TRY(settle_permutations(a));
    WEYL_TRY(resample(a));
    if (weyl_rows_depend(&a->fit.data))
        withdraw_parametric(&a->result);
    return publish(a);
}

weyl_status weyl_analyse_cca(weyl_job *job, const weyl_cca_data *data, int64_t incomplete_rows,
                             const weyl_cca_options *o, weyl_cca_result *result) {
    WEYL_SCRATCH(scratch);
    WEYL_SCRATCH(keep);
    const weyl_matrix x = data->tables[WEYL_SIDE_X].data;
    const weyl_matrix y = data->tables[WEYL_SIDE_Y].data;
    analysis a = {.fit = {.job = job, .data = *data},
                  .options = o,
                  .scratch = &scratch,
                  .keep = &keep,
                  .widest = weyl_max(x.cols, y.cols),
                  .result = {.rows = x.rows,
                             .cols = x.cols + y.cols,
                             .x_cols = x.cols,
                             .y_cols = y.cols,
                             .confound_cols = data->tables[WEYL_CONFOUNDS].data.cols,
                             .permutations = o->permutations,
                             .bootstrap = o->bootstrap,
                             .incomplete_rows = incomplete_rows}};
    weyl_cca_result *r = &a.result;
    WEYL_TRY(weyl_note_incomplete_rows(job, &keep, &r->notes, r->rows, incomplete_rows));
    r->chance_correlation = r->pillai = r->hotelling = r->roy = NAN;
    r->pillai_p_value = r->hotelling_p_value = r->roy_p_value = NAN;
    const double fits = 1 + (double)o->permutations + (double)o->bootstrap;
    const weyl_operator source = data->joined ? *data->joined : weyl_dense(x);
    WEYL_TRY(weyl_run_on(job, &source, fits * (double)r->rows * (double)r->cols * (double)r->cols,
                         analyse, &a));
    *result = *r;
    result->memory = weyl_keep(&keep);
    return WEYL_OK;
}
