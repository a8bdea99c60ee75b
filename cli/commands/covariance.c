#include "weyl/covariance.h"

#include "files/blame.h"
#include "files/files.h"
#include "options/arguments.h"
#include "options/command.h"
#include "options/settings.h"
#include "results/present.h"

typedef enum { COVARIANCE, CORRELATION, PRECISION } form;

typedef struct {
    form form;
} choices;

static choices own;

static const char *const *form_names(void) {
    static const char *const names[] = {"covariance", "correlation", "precision", NULL};
    return names;
}

static const weyl_field own_options[] = {
    {WEYL_OPTION(choices, form, NAME, "F"), .help = "which matrix -o writes", .names = form_names},
    {0},
};

static weyl_status write_matrix(const weyl_table *input, const char *const *names,
                                const weyl_covariance_result *r, weyl_error *error) {
    const weyl_matrix forms[] = {r->covariance, r->correlation, r->precision};
    const weyl_table labelled = {.matrix = forms[own.form], .row_names = names, .col_names = names};
    const weyl_table *like = r->mean ? &labelled : input; // A matrix keeps its file's layout.
    return cli_write(&(weyl_rows){WEYL_FLOAT64, r->cols, r->cols, weyl_copy_rows,
                                  &(weyl_stack){forms[own.form], 1, 0}, like, NULL},
                     error);
}

static weyl_status run(const char *const *operands, void *values, weyl_error *error) {
    weyl_covariance_options *options = values;
    CLI_TABLE(input);
    __attribute__((cleanup(weyl_covariance_free))) weyl_covariance_result result = {0};
    if (cli_given("form") && !cli_settings.output)
        return weyl_fail(error, WEYL_ERR_ARGUMENT, "--form chooses what -o writes; add -o OUT");
    WEYL_TRY(cli_read_matrix(operands[0], &input, error));
    options->row_names = input.row_names;
    options->col_names = input.col_names;
    WEYL_TRY(cli_blame(&input, weyl_covariance(&input.matrix, options, &result, error), error));
    const weyl_model_names names = {input.col_names || result.mean ? input.col_names
                                                                   : input.row_names};
    WEYL_TRY(write_matrix(&input, names[0], &result, error));
    WEYL_TRY(cli_save(&weyl_covariance_schema, &result, names, NULL, error));
    return cli_present(&input, 1, &weyl_covariance_schema, &result, error);
}

const cli_command cli_covariance = {
    .name = "covariance",
    .operands = {"FILE"},
    .purpose = "estimate a covariance matrix without its sampling noise",
    .description =
        "Finds a positive definite covariance of the columns of the table in FILE, which\n"
        "may have gaps, or more columns than rows. With --samples, FILE holds a sample\n"
        "covariance or correlation matrix instead. --json prints the covariance.",
    .example = "weyl covariance returns.csv -o precision.csv --form precision",
    .heading = "Estimating:",
    .output = "write the matrix to OUT; - is standard output",
    .schema = &weyl_covariance_schema,
    .own_options = own_options,
    .own_values = &own,
    .run = run,
};
