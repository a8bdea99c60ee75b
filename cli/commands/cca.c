#include "weyl/cca.h"

#include "base/matrix.h"
#include "files/blame.h"
#include "files/files.h"
#include "io/table/frame.h"
#include "labels/groups.h"
#include "labels/match.h"
#include "labels/names.h"
#include "options/arguments.h"
#include "options/settings.h"
#include "results/present.h"

enum { X, Y, CONFOUNDS, TABLES };
static const char *const SIDES[TABLES] = {"x", "y", "confound"};

typedef struct {
    const char *columns[TABLES], *datasets[TABLES], *groups;
} choices;

static choices own;

#define CHOICE(key, member, value)                                                                 \
    .name = (key), .kind = WEYL_FIELD_TEXT, .offset = offsetof(choices, member),                   \
    .placeholder = (value)

static const weyl_field own_options[] = {
    {CHOICE("groups", groups, "COLUMN"),
     .help =
         "a column of X or Y, such as the subject, whose rows stay together in tests and folds"},
    {CHOICE("x_columns", columns[X], "LIST"), .help = "--columns for X alone"},
    {CHOICE("y_columns", columns[Y], "LIST"), .help = "--columns for Y alone"},
    {CHOICE("confound_columns", columns[CONFOUNDS], "LIST"), .help = "--columns for the confounds"},
    {CHOICE("x_name", datasets[X], "DATASET"), .help = "--name for X alone"},
    {CHOICE("y_name", datasets[Y], "DATASET"), .help = "--name for Y alone"},
    {CHOICE("confound_name", datasets[CONFOUNDS], "DATASET"),
     .help = "--name for the confounds alone"},
    {0},
};

typedef struct {
    int count;
    weyl_table tables[TABLES];
    weyl_table *lead;            ///< The first table that has labels, else X.
    weyl_matrix matched[TABLES]; ///< With their rows in its order.
    weyl_matrix groups;
    weyl_cca_result result;
} analysis;

static void release(analysis *a) {
    weyl_cca_free(&a->result);
    for (int i = 0; i < TABLES; i++)
        weyl_table_free(&a->tables[i]);
}

/// A confound such as sex or site would otherwise be left out without anyone asking for that.
static weyl_status refuse_groups(const weyl_table *table, weyl_error *error) {
    const weyl_frame *frame = table->transposed || own.columns[CONFOUNDS] ? NULL : table->frame;
    for (int64_t col = 0; frame && col < frame->width; col++) {
        const char **cells = frame->text[col];
        if (cells &&
            (cells != table->row_names ? *cells[0] != '\0'
                                       : cli_repeats((cli_names){cells, table->matrix.rows})))
            return weyl_fail(error, WEYL_ERR_DATA,
                             "%.200s: column %" PRId64 " holds text, which cannot be regressed "
                             "out; code its groups as columns of 0 and 1, or choose columns with "
                             "--confound-columns",
                             table->name, col + 1);
    }
    return WEYL_OK;
}

static weyl_status refuse_idle_choices(weyl_error *error) {
    if ((own.columns[CONFOUNDS] || own.datasets[CONFOUNDS]) && !cli_given("confounds"))
        return weyl_fail(error, WEYL_ERR_ARGUMENT, "--confound-%s needs --confounds FILE",
                         own.columns[CONFOUNDS] ? "columns" : "name");
    if (cli_settings.reading.columns && own.columns[X] && own.columns[Y])
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "--x-columns and --y-columns leave no table to --columns; leave it out");
    return WEYL_OK;
}

static weyl_status read_tables(const char *const *operands, analysis *a, weyl_error *error) {
    const char *const paths[] = {operands[X], operands[Y], cli_given("confounds")};
    const char *const common = cli_settings.reading.columns;
    const char *const dataset = cli_settings.reading.name;
    bool dataset_used = false;
    cli_settings.reading.shared = true;
    for (int i = 0; i < TABLES && paths[i]; a->count = ++i) {
        cli_settings.reading.name = own.datasets[i] ? own.datasets[i] : dataset;
        cli_settings.reading.columns = own.columns[i] || i == CONFOUNDS ? own.columns[i] : common;
        WEYL_TRY(cli_read_matrix(paths[i], &a->tables[i], error));
        if (own.datasets[i] && !a->tables[i].dataset)
            return weyl_fail(error, WEYL_ERR_ARGUMENT,
                             "%.300s: it holds only one matrix; leave out --%s-name",
                             a->tables[i].name, SIDES[i]);
        dataset_used |= !own.datasets[i] && a->tables[i].dataset;
    }
    if (dataset && !dataset_used)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "no file is left for --name to choose from; leave it out");
    WEYL_TRY(cli_refuse_idle_reading(a->tables, a->count, error));
    WEYL_TRY(refuse_groups(&a->tables[CONFOUNDS], error));
    a->lead = &a->tables[!a->tables[X].row_names && a->tables[Y].row_names ? Y : X];
    if (own.groups)
        WEYL_TRY(cli_take_groups(a->tables, CONFOUNDS, a->lead, own.groups, &a->groups, error));
    for (int i = 0; i < a->count; i++)
        WEYL_TRY(cli_match_rows(&a->tables[i], a->lead, &a->matched[i], error));
    return WEYL_OK;
}

static weyl_status fill_rows(void *context, int64_t first_row, const weyl_matrix *block,
                             weyl_error *error) {
    const analysis *a = context;
    const int64_t count = a->result.components;
    weyl_matrix rows[TABLES];
    for (int i = 0; i < a->count; i++)
        rows[i] = weyl_rows_of(a->matched[i], first_row, block->rows);
    for (weyl_side side = WEYL_SIDE_X; side <= WEYL_SIDE_Y; side++) {
        const weyl_matrix out = weyl_block_of(*block, 0, side * count, block->rows, count);
        WEYL_TRY(weyl_cca_scores(&a->result, side, &rows[side],
                                 a->count > CONFOUNDS ? &rows[CONFOUNDS] : NULL, &out,
                                 &(weyl_run){.threads = cli_run().threads}, error));
    }
    return WEYL_OK;
}

static weyl_status write_scores(analysis *a, weyl_error *error) {
    WEYL_SCRATCH(scratch);
    const weyl_cca_result *r = &a->result;
    const char **names = NULL;
    WEYL_ALLOC(names, &scratch, 2, r->components, error);
    WEYL_TRY(cli_number_names(&scratch, "x_", r->components, names, error));
    WEYL_TRY(cli_number_names(&scratch, "y_", r->components, names + r->components, error));
    return cli_write(&(weyl_rows){r->x_weights.type, a->matched[X].rows, 2 * r->components,
                                  fill_rows, a, a->lead, names},
                     error);
}

static weyl_status run(const char *const *operands, void *values, weyl_error *error) {
    weyl_cca_options *options = values;
    __attribute__((cleanup(release))) analysis a = {0};
    WEYL_TRY(refuse_idle_choices(error));
    WEYL_TRY(read_tables(operands, &a, error));
    options->confounds = a.matched[CONFOUNDS];
    options->groups = a.groups;
    const weyl_status status = weyl_cca(a.matched + X, a.matched + Y, options, &a.result, error);
    WEYL_TRY(cli_blame_among(a.tables, a.count, true, status, error));
    WEYL_TRY(write_scores(&a, error));
    const weyl_model_names names = {a.tables[X].col_names, a.tables[Y].col_names,
                                    a.tables[CONFOUNDS].col_names};
    WEYL_TRY(cli_save(&weyl_cca_schema, &a.result, names, NULL, error));
    weyl_table drawn[] = {a.tables[X], a.tables[Y]};
    drawn[X].matrix = a.matched[X];
    drawn[Y].matrix = a.matched[Y];
    WEYL_TRY(cli_write_pages(drawn, 2, &weyl_cca_schema, &a.result, error));
    return cli_tell(a.tables, a.count, &weyl_cca_schema, &a.result, error);
}

const cli_command cli_cca = {
    .name = "cca",
    .operands = {"X", "Y"},
    .purpose = "find and test what two tables of the same rows have in common",
    .description =
        "Canonical correlation analysis: finds the combinations of the columns of X and\n"
        "of Y that correlate most. Rows are matched by label if both tables have labels.\n"
        "--json prints the weights and loadings.",
    .example = "weyl cca brain.csv behaviour.csv --permutations 999 -o scores.csv",
    .heading = "Correlating:",
    .output = "write the scores of X and of Y to OUT; - is standard output",
    .schema = &weyl_cca_schema,
    .own_options = own_options,
    .own_values = &own,
    .run = run,
};
