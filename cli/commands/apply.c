#include <string.h>

#include "base/matrix.h"
#include "base/paging.h"
#include "files/blame.h"
#include "files/files.h"
#include "io/write.h"
#include "labels/coordinates.h"
#include "labels/match.h"
#include "labels/names.h"
#include "options/command.h"
#include "options/settings.h"
#include "results/diagnosis.h"
#include "results/present.h"
#include "summary/text.h"

enum { CONFOUND_NAMES = 2 };

static const char *const *side_names(void) {
    static const char *const names[] = {"x", "y", NULL};
    return names;
}

typedef struct {
    bool inverse, diagnose, scores;
    weyl_side side;
    const char *confounds;
} choices;

static choices own;

static const weyl_field own_options[] = {
    {WEYL_FIELD(choices, inverse, BOOL),
     .help = "whitening: take white rows back to the input's units"},
    {WEYL_FIELD(choices, scores, BOOL),
     .help = "denoising: give component scores, not cleaned rows"},
    {WEYL_FIELD(choices, diagnose, BOOL),
     .help = "denoising: give each row's T2 and Q, and their p-values"},
    {WEYL_OPTION(choices, side, NAME, "S"), .help = "CCA: which table FILE is like",
     .names = side_names},
    {WEYL_OPTION(choices, confounds, TEXT, "FILE"), .domain = WEYL_DOMAIN_PATH,
     .help = "CCA: the confounds of these rows, if the model has any"},
    {0},
};

typedef struct {
    const char *kind;
    const char *made;
    int64_t rows, cols, output_cols;
    weyl_notes notes;
} outcome;

static void summarise(FILE *out, const void *record) {
    const outcome *o = record;
    weyl_say(out, "Applied", "A %s model, giving %" PRId64 " row%s by %" PRId64 " column%s of %s.",
             o->kind, o->rows, weyl_plural(o->rows), o->output_cols, weyl_plural(o->output_cols),
             o->made);
}

static const weyl_field outcome_fields[] = {
    {WEYL_FIELD(outcome, kind, TEXT)},    {WEYL_FIELD(outcome, rows, INTEGER)},
    {WEYL_FIELD(outcome, cols, INTEGER)}, {WEYL_FIELD(outcome, output_cols, INTEGER)},
    {WEYL_FIELD(outcome, notes, NOTES)},  {0},
};

static const weyl_schema outcome_schema = {
    .name = "apply", .fields = outcome_fields, .summarise = summarise};

typedef struct {
    weyl_model model;
    weyl_table tables[2]; ///< FILE, and the confounds.
    weyl_scratch scratch;
    outcome outcome;
    const weyl_action *action;
    const char *const *wanted;    ///< The names of the input's columns, or NULL.
    const char *const *new_names; ///< Of the output's, or NULL if they are the input's.
    weyl_matrix in, confounds;
    weyl_matrix out; ///< It has no data if its rows are computed as they are written.
    const int64_t *places;
} application;

static void release(application *a) {
    weyl_model_free(&a->model);
    weyl_table_free(&a->tables[0]);
    weyl_table_free(&a->tables[1]);
    weyl_release(&a->scratch);
}

static weyl_status choose_action(application *a, const char *path, weyl_error *error) {
    const weyl_schema *type = a->model.type;
    const bool cca = type == &weyl_cca_schema;
    const char *wanted = cca            ? own.side == WEYL_SIDE_X ? "x_scores" : "y_scores"
                         : own.inverse  ? "inverse"
                         : own.diagnose ? "diagnose"
                         : own.scores   ? "scores"
                                        : "transform";
    if (own.diagnose && own.scores)
        return weyl_fail(error, WEYL_ERR_ARGUMENT, "give either --diagnose or --scores, not both");
    a->action = weyl_action_of(type, wanted);
    const char *option = own.inverse && (cca || !a->action)             ? "--inverse"
                         : own.scores && type == &weyl_whiten_schema    ? "--scores"
                         : own.diagnose && type != &weyl_denoise_schema ? "--diagnose"
                         : own.side != WEYL_SIDE_X && !cca              ? "--side"
                         : own.confounds && !cca                        ? "--confounds"
                                                                        : NULL;
    if (!option && a->action)
        return WEYL_OK;
    return weyl_fail(error, WEYL_ERR_ARGUMENT,
                     "%.300s holds a model of kind '%s', which has no %s; leave it out", path,
                     type->name, option ? option : wanted);
}

static weyl_status number(application *a, const char *prefix, int64_t count,
                          const char *const **names, weyl_error *error) {
    const char **numbered = NULL;
    WEYL_ALLOC(numbered, &a->scratch, count, 1, error);
    *names = numbered;
    return cli_number_names(&a->scratch, prefix, count, numbered, error);
}

static weyl_status plan_whitening(application *a, weyl_error *error) {
    const weyl_whiten_result *r = a->model.whiten;
    const bool renames = r->method == WEYL_METHOD_PCA || r->method == WEYL_METHOD_PCA_COR ||
                         r->components != r->cols;
    a->outcome.made = own.inverse ? "numbers in the input's units" : "whitened numbers";
    a->outcome.cols = own.inverse ? r->components : r->cols;
    a->outcome.output_cols = own.inverse ? r->cols : r->components;
    if (!renames)
        return WEYL_OK;
    if (!own.inverse)
        return number(a, "component_", r->components, &a->new_names, error);
    WEYL_TRY(number(a, "component_", r->components, &a->wanted, error));
    a->new_names = a->model.names[0];
    return a->new_names ? WEYL_OK : number(a, "column_", r->cols, &a->new_names, error);
}

/// Settles the widths and names of the input and the output.
static weyl_status plan(application *a, weyl_error *error) {
    const weyl_model *m = &a->model;
    outcome *o = &a->outcome;
    o->kind = m->type->name;
    o->made = "scores";
    a->wanted = m->names[own.side];
    if (m->type == &weyl_whiten_schema)
        return plan_whitening(a, error);
    if (m->type == &weyl_fill_schema) {
        o->cols = o->output_cols = ((const weyl_fill_result *)m->result)->cols;
        o->made = "filled numbers";
        return WEYL_OK;
    }
    if (m->type == &weyl_cca_schema) {
        o->cols = own.side == WEYL_SIDE_X ? m->cca->x_cols : m->cca->y_cols;
        o->output_cols = m->cca->components;
        return number(a, own.side == WEYL_SIDE_X ? "x_" : "y_", o->output_cols, &a->new_names,
                      error);
    }
    o->cols = m->denoise->cols;
    if (own.diagnose) {
        o->output_cols = WEYL_DIAGNOSTICS;
        a->new_names = cli_diagnosis_names;
        return WEYL_OK;
    }
    o->output_cols = own.scores ? m->denoise->rank : o->cols;
    if (own.scores)
        return number(a, "component_", o->output_cols, &a->new_names, error);
    o->made = "cleaned numbers";
    return WEYL_OK;
}

static weyl_status read_for_model(const char *path, const char *const *names, int64_t count,
                                  weyl_table *table, weyl_error *error) {
    cli_settings.reading.shared = own.confounds != NULL;
    cli_settings.reading.needed = names;
    cli_settings.reading.needed_count = count;
    return cli_read_matrix(path, table, error);
}

static bool has_column(const weyl_table *table, const char *name) {
    for (int64_t j = 0; table->col_names && j < table->matrix.cols; j++)
        if (strcmp(table->col_names[j], name) == 0)
            return true;
    return false;
}

static weyl_status read_confounds(application *a, weyl_error *error) {
    const int64_t count = a->model.type == &weyl_cca_schema ? a->model.cca->confound_cols : 0;
    if ((count > 0) != (own.confounds != NULL))
        return weyl_fail(error, WEYL_ERR_ARGUMENT, "the model was fitted %s",
                         count > 0 ? "with confounds; give those of these rows with --confounds"
                                   : "without confounds; leave out --confounds");
    if (count == 0)
        return WEYL_OK;
    weyl_table *table = &a->tables[1];
    const int64_t *places = NULL;
    cli_settings.reading.columns = NULL;
    WEYL_TRY(read_for_model(own.confounds, a->model.names[CONFOUND_NAMES], count, table, error));
    WEYL_TRY(cli_match_rows(table, a->tables, &a->confounds, error));
    WEYL_TRY(cli_match_columns(table, a->model.names[CONFOUND_NAMES], count, &a->confounds, &places,
                               error));
    return cli_refuse_nonfinite(table, places, count, true, error);
}

/// Fills `out` with the result's rows from `first_row` on. A fault is placed in the file.
static weyl_status compute(const application *a, int64_t first_row, const weyl_matrix *out,
                           const weyl_run *run, weyl_error *error) {
    weyl_matrix inputs[WEYL_MOST_MATRICES] = {weyl_rows_of(a->in, first_row, out->rows)};
    if (own.confounds)
        inputs[1] = weyl_rows_of(a->confounds, first_row, out->rows);
    const weyl_status status = a->action->apply(a->model.result, inputs, out, run, error);
    const bool fills_gaps =
        a->model.type == &weyl_denoise_schema || a->model.type == &weyl_fill_schema;
    if (status != WEYL_OK && error->row >= 0 && fills_gaps)
        WEYL_TRY(cli_refuse_entry(a->tables, first_row + error->row,
                                  a->places ? a->places[error->col] : error->col, error));
    else if (status != WEYL_OK && error->row >= 0) // Find it again, in the file's order.
        WEYL_TRY(cli_refuse_nonfinite(a->tables, a->places, a->in.cols, true, error));
    return cli_blame(a->tables, status, error);
}

static weyl_status fill_result(void *context, int64_t first_row, const weyl_matrix *block,
                               weyl_error *error) {
    const application *a = context;
    const weyl_run silent = {.threads = cli_run().threads}; // The writer reports the progress.
    return a->out.data ? weyl_copy_rows(&(weyl_stack){a->out, 1, 0}, first_row, block, error)
                       : compute(a, first_row, block, &silent, error);
}

/// The file's own rows, with the model's columns replaced where they stand.
static weyl_status fill_in_place(void *context, int64_t first_row, const weyl_matrix *block,
                                 weyl_error *error) {
    WEYL_SCRATCH(scratch);
    const application *a = context;
    weyl_matrix result;
    WEYL_TRY(weyl_alloc_matrix(&scratch, a->out.type, block->rows, a->out.cols, &result, error));
    WEYL_TRY(fill_result(context, first_row, &result, error));
    WEYL_TRY(weyl_copy_rows(&(weyl_stack){a->tables->matrix, 1, 0}, first_row, block, error));
    for (int64_t i = 0; i < block->rows; i++)
        for (int64_t j = 0; j < result.cols; j++)
            weyl_set(block, i, a->places[j], weyl_get(&result, i, j));
    return WEYL_OK;
}

/// The result is held whole if it fits, so that a fault shows before any output, or if it is drawn.
static weyl_status prepare_result(application *a, weyl_error *error) {
    a->out = weyl_row_major(NULL, a->in.type, a->in.rows, a->outcome.output_cols);
    const double bytes = (double)a->out.rows * (double)(a->out.cols + a->in.cols) *
                         (double)weyl_type_size(a->out.type);
    if (bytes > (double)weyl_memory_limit() / 2 && a->out.cols > 0 && cli_settings.output &&
        !cli_settings.report && !cli_settings.plot)
        return WEYL_OK;
    const weyl_run run = cli_run();
    WEYL_TRY(weyl_alloc_matrix(&a->scratch, a->out.type, a->out.rows, a->out.cols, &a->out, error));
    return compute(a, 0, &a->out, &run, error);
}

/// In doubles, as p-values can be very small.
static weyl_status diagnose(application *a, weyl_error *error) {
    const weyl_run run = cli_run();
    WEYL_TRY(
        weyl_alloc_matrix(&a->scratch, WEYL_FLOAT64, WEYL_DIAGNOSTICS, a->in.rows, &a->out, error));
    a->out = weyl_transposed(a->out);
    return compute(a, 0, &a->out, &run, error);
}

static weyl_status write_result(application *a, weyl_error *error) {
    weyl_rows rows = {a->out.type, a->out.rows, a->out.cols, fill_result,
                      a,           a->tables,   a->new_names};
    // Without names, only the model's own order tells which column is which.
    const weyl_table bare = {.matrix = a->out, .transposed = a->tables->transposed};
    if (a->places && !a->tables->unfolded && cli_settings.output &&
        !weyl_output_has_names(cli_settings.output)) {
        rows.like = &bare;
    } else if (a->places && !a->new_names) {
        rows.cols = a->tables->matrix.cols;
        rows.fill = fill_in_place;
    }
    return cli_write(&rows, error);
}

static weyl_status run(const char *const *operands, void *options, weyl_error *error) {
    (void)options;
    __attribute__((cleanup(release))) application a = {0};
    const weyl_run loading = cli_run();
    WEYL_TRY(weyl_load_model(operands[0], &loading, &a.model, error));
    WEYL_TRY(choose_action(&a, operands[0], error));
    WEYL_TRY(plan(&a, error));
    cli_settings.reading.exact = a.model.type == &weyl_fill_schema;
    WEYL_TRY(read_for_model(operands[1], a.wanted, a.outcome.cols, a.tables, error));
    if (a.tables->unfolded)
        WEYL_TRY(weyl_check_same_variables(&a.model.array, &a.tables->array, error));
    if (own.inverse && a.new_names && !has_column(a.tables, a.wanted[0]))
        a.wanted = NULL; // Components under other names go by position.
    a.in = a.tables->matrix;
    a.outcome.rows = a.in.rows;
    WEYL_TRY(cli_match_columns(a.tables, a.wanted, a.outcome.cols, &a.in, &a.places, error));
    WEYL_TRY(cli_match_coordinates(a.tables, &a.model.array, a.wanted, &a.in, &a.places, error));
    WEYL_TRY(read_confounds(&a, error));
    WEYL_TRY(cli_refuse_idle_reading(a.tables, own.confounds ? 2 : 1, error));
    WEYL_TRY(own.diagnose ? diagnose(&a, error) : prepare_result(&a, error));
    WEYL_TRY(write_result(&a, error));
    if (own.diagnose) {
        const cli_diagnosis diagnosis = cli_diagnosis_of(a.out, a.tables->row_names);
        return cli_present(a.tables, 1, &cli_diagnosis_schema, &diagnosis, error);
    }
    const weyl_table drawn[] = {a.tables[0],
                                {.name = "Result",
                                 .matrix = a.out,
                                 .col_names = a.new_names ? a.new_names : a.wanted,
                                 .row_names = a.tables->row_names}};
    WEYL_TRY(cli_write_pages(drawn, 2, &outcome_schema, &a.outcome, error));
    return cli_tell(a.tables, own.confounds ? 2 : 1, &outcome_schema, &a.outcome, error);
}

const cli_command cli_apply = {
    .name = "apply",
    .operands = {"MODEL", "FILE"},
    .purpose = "apply a saved model to new rows",
    .description =
        "Cleans, whitens or scores the rows of FILE with a MODEL that denoise, whiten or\n"
        "cca saved, here or in Python. Columns are matched by name if both have names.",
    .example = "weyl apply model.npz new.csv -o result.csv",
    .heading = "Applying:",
    .output = "write the result to OUT; - is standard output",
    .own_options = own_options,
    .own_values = &own,
    .run = run,
};
