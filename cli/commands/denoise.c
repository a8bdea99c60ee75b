#include "base/matrix.h"
#include "files/arrange.h"
#include "files/blame.h"
#include "files/files.h"
#include "labels/colors.h"
#include "labels/match.h"
#include "options/arguments.h"
#include "options/settings.h"
#include "options/spelling.h"
#include "results/outliers.h"
#include "results/present.h"
#include "results/rates.h"
#include "results/side_table.h"
#include "results/stack.h"

typedef struct {
    const char *scores, *loadings, *outliers, *embedding, *rates;
    const char *color;
} choices;

static choices own;

static const weyl_field own_options[] = {
    {WEYL_OPTION(choices, scores, TEXT, "FILE"), .domain = WEYL_DOMAIN_TABLE_OUTPUT,
     .help = "write each row's scores, one column for each component"},
    {WEYL_OPTION(choices, loadings, TEXT, "FILE"), .domain = WEYL_DOMAIN_TABLE_OUTPUT,
     .help = "write each column's loadings, one column for each component"},
    {WEYL_OPTION(choices, outliers, TEXT, "FILE"), .domain = WEYL_DOMAIN_TABLE_OUTPUT,
     .help = "write the entries that were replaced, with their labels, values and estimates"},
    {WEYL_OPTION(choices, embedding, TEXT, "FILE"), .domain = WEYL_DOMAIN_TABLE_OUTPUT,
     .help = "write each row's coordinates for clustering: in units of the noise, and for counts "
             "free of depth"},
    {WEYL_OPTION(choices, rates, TEXT, "FILE"), .domain = WEYL_DOMAIN_TABLE_OUTPUT,
     .help = "for counts: write each entry's own rate, which keeps its spread beyond Poisson's"},
    {WEYL_OPTION(choices, color, TEXT, "COLUMN"),
     .help = "colour the report's scores by this column: its name, or its number from 1"},
    {0},
};

static weyl_status write_scores(const weyl_table *input, const weyl_denoise_result *result,
                                weyl_error *error) {
    WEYL_SCRATCH(scratch);
    const weyl_run run = cli_run();
    weyl_matrix scores;
    WEYL_TRY(
        weyl_alloc_matrix(&scratch, result->u.type, result->rows, result->rank, &scores, error));
    WEYL_TRY(weyl_fitted_scores(result, &scores, &run, error));
    return cli_write_numbered(own.scores, scores, input, "component_", error);
}

static weyl_status write_embedding(const weyl_table *input, const weyl_denoise_result *result,
                                   weyl_error *error) {
    WEYL_SCRATCH(scratch);
    const weyl_run run = cli_run();
    weyl_matrix out;
    WEYL_TRY(weyl_alloc_matrix(&scratch, result->u.type, result->rows, result->rank, &out, error));
    WEYL_TRY(weyl_embedding(result, NULL, &out, &run, error));
    return cli_write_numbered(own.embedding, out, input, "component_", error);
}

static weyl_status write_side_outputs(const weyl_table *input, const weyl_denoise_result *result,
                                      weyl_error *error) {
    const weyl_table variables = weyl_variables_of(input);
    WEYL_TRY(cli_write_outliers(own.outliers, input, result, error));
    if (own.embedding)
        WEYL_TRY(write_embedding(input, result, error));
    if (own.scores)
        WEYL_TRY(write_scores(input, result, error));
    return cli_write_numbered(own.loadings, weyl_transposed(result->vt), &variables, "component_",
                              error);
}

static weyl_status fill_rows(void *result, int64_t first_row, const weyl_matrix *block,
                             weyl_error *error) {
    const weyl_run silent = {.threads = cli_run().threads}; // The writer reports the progress.
    return weyl_estimate(result, first_row, block, &silent, error);
}

static weyl_status denoise_matrix(const weyl_table *input, const weyl_denoise_options *options,
                                  weyl_error *error) {
    __attribute__((cleanup(weyl_denoise_free))) weyl_denoise_result result = {0};
    const weyl_status status = input->sparse.offsets
                                   ? weyl_denoise_sparse(&input->sparse, options, &result, error)
                                   : weyl_denoise(&input->matrix, options, &result, error);
    WEYL_TRY(cli_blame(input, status, error));
    WEYL_TRY(cli_write_rates(own.rates, input, &result, error)); // First, as it may be refused.
    const weyl_rows estimate = {.type = input->matrix.type,
                                .rows = result.rows,
                                .cols = result.cols,
                                .fill = fill_rows,
                                .context = &result,
                                .like = input};
    WEYL_TRY(cli_write(&estimate, error));
    WEYL_TRY(write_side_outputs(input, &result, error));
    const weyl_model_names names = {input->col_names, input->row_names};
    WEYL_TRY(cli_save(&weyl_denoise_schema, &result, names, input, error));
    WEYL_SCRATCH(scratch);
    WEYL_TRY(cli_spell_notes(&result.notes, &scratch, error));
    return cli_present(input, 1, &weyl_denoise_schema, &result, error);
}

static weyl_status denoise_stack(const weyl_table *input, const weyl_denoise_options *options,
                                 weyl_error *error) {
    __attribute__((cleanup(weyl_stack_free))) weyl_stack_result result = {0};
    if (cli_side_output(0))
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "--%s needs one matrix, and this is a stack; leave it out, or give "
                         "--sample-axes",
                         cli_side_output(0)->name);
    WEYL_TRY(cli_blame(input, weyl_denoise_stack(&input->stack, options, &result, error), error));
    WEYL_TRY(cli_write_stack(input, &result, error));
    WEYL_NPZ(file);
    if (cli_settings.save) {
        WEYL_TRY(weyl_store_stack(&file, &result, error));
        WEYL_TRY(cli_save_arrays(&file, error));
    }
    WEYL_SCRATCH(scratch);
    WEYL_TRY(cli_spell_notes(&result.notes, &scratch, error));
    return cli_present(input, 1, &weyl_stack_schema, &result, error);
}

/// The input options describe the data, so a covariance is read without them.
static weyl_status read_covariance(const char *path, weyl_table *table, weyl_error *error) {
    if (!path)
        return WEYL_OK;
    const weyl_read_options of_data = cli_settings.reading;
    cli_settings.reading = (weyl_read_options){0};
    const weyl_status status = cli_read_matrix(path, table, error);
    cli_settings.reading = of_data;
    return status;
}

static weyl_status run(const char *const *operands, void *values, weyl_error *error) {
    weyl_denoise_options *options = values;
    CLI_TABLE(input);
    CLI_TABLE(between_rows);
    CLI_TABLE(between_cols);
    if (own.color && !cli_settings.report)
        return weyl_fail(error, WEYL_ERR_ARGUMENT, "--color is for the report; give --report too");
    WEYL_TRY(read_covariance(cli_given("row-cov"), &between_rows, error));
    WEYL_TRY(read_covariance(cli_given("col-cov"), &between_cols, error));
    cli_settings.reading.keep_sparse = true;
    cli_settings.reading.color = own.color;
    WEYL_TRY(cli_read(operands[0], &input, error));
    if (own.color)
        WEYL_TRY(cli_choose_colors(own.color, &input, error));
    WEYL_TRY(cli_arrange_for_passes(&input, error));
    WEYL_TRY(cli_match_covariance(&between_rows, input.row_names, input.matrix.rows,
                                  &options->row_cov, error));
    WEYL_TRY(cli_match_covariance(&between_cols, input.col_names, input.matrix.cols,
                                  &options->col_cov, error));
    options->row_names = input.row_names;
    options->col_names = input.col_names;
    const weyl_status status = input.stack.count > 0 ? denoise_stack(&input, options, error)
                                                     : denoise_matrix(&input, options, error);
    if (status != WEYL_OK)
        cli_spell_error(error);
    return status;
}

const cli_command cli_denoise = {
    .name = "denoise",
    .operands = {"FILE"},
    .purpose = "find the rank and noise level of a matrix, and remove the noise",
    .description =
        "Finds the rank and noise level of the matrix in FILE, and estimates its signal.\n"
        "Rows are observations. FILE is a text table, .npy, .npz, .mtx, .mat, .nc, .h5\n"
        "or .h5ad; - is standard input.\n"
        "A 3-D array is a stack of matrices, each with its own rank and sigma.",
    .example = "weyl denoise noisy.csv -o clean.csv",
    .heading = "Denoising:",
    .output = "write the estimate to OUT, in the format of its extension; - is standard output",
    .schema = &weyl_denoise_schema,
    .own_options = own_options,
    .own_values = &own,
    .run = run,
};
