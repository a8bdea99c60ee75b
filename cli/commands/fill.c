#include "weyl/fill.h"
#include "files/blame.h"
#include "files/files.h"
#include "options/command.h"
#include "options/settings.h"
#include "results/present.h"

typedef struct {
    const char *errors;
} choices;

static choices own;

static const weyl_field own_options[] = {
    {WEYL_OPTION(choices, errors, TEXT, "FILE"), .domain = WEYL_DOMAIN_TABLE_OUTPUT,
     .help = "write the standard error of each value to FILE: 0 where it was observed"},
    {0},
};

static weyl_status write_like(const char *path, weyl_matrix values, const weyl_table *input,
                              weyl_error *error) {
    if (!path)
        return WEYL_OK;
    const weyl_rows rows = {
        values.type,  values.rows, values.cols, weyl_copy_rows, &(weyl_stack){values, 1, 0},
        .like = input};
    const weyl_run run = cli_begin_writing(path);
    return weyl_write_table(path, &rows, &run, error);
}

static weyl_status run(const char *const *operands, void *values, weyl_error *error) {
    weyl_fill_options *options = values;
    CLI_TABLE(input);
    __attribute__((cleanup(weyl_fill_free))) weyl_fill_result result = {0};
    cli_settings.reading.exact = true;
    WEYL_TRY(cli_read_matrix(operands[0], &input, error));
    options->row_names = input.row_names;
    options->col_names = input.col_names;
    WEYL_TRY(cli_blame(&input, weyl_fill(&input.matrix, options, &result, error), error));
    WEYL_TRY(write_like(cli_settings.output, result.filled, &input, error));
    WEYL_TRY(write_like(own.errors, result.errors, &input, error));
    const weyl_model_names names = {input.col_names, input.row_names};
    WEYL_TRY(cli_save(&weyl_fill_schema, &result, names, &input, error));
    return cli_present(&input, 1, &weyl_fill_schema, &result, error);
}

const cli_command cli_fill = {
    .name = "fill",
    .operands = {"FILE"},
    .purpose = "predict the missing values, each with a standard error",
    .description =
        "Fills the gaps of the table in FILE, and leaves its observed values as they\n"
        "are. The method is chosen on observed values held out in the shape of the gaps.",
    .example = "weyl fill data.csv -o filled.csv --errors errors.csv",
    .heading = "Filling:",
    .output = "write the filled table to OUT; - is standard output",
    .schema = &weyl_fill_schema,
    .own_options = own_options,
    .own_values = &own,
    .run = run,
};
