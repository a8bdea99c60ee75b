#include "report/denoise.h"
#include "arrange.h"
#include "blame.h"
#include "files.h"
#include "match.h"
#include "present.h"
#include "settings.h"
#include "stack_output.h"

static weyl_denoise_options options;
static const char *row_cov, *col_cov;

static void set_defaults(void) {
    options = weyl_denoise_defaults();
}

static const cli_option own_options[] = {
    CLI_OUTPUT_OPTION(
        "write the estimate to OUT, in the format of its extension; - is standard output"),
    CLI_SAVE_OPTION,
    {"rule", CLI_CHOICE, &options.rule, "R", "what becomes of each singular value",
     .choices = weyl_rule_names},
    {"noise", CLI_CHOICE, &options.noise, "N", "the noise model", .choices = weyl_noise_names},
    {"sigma", CLI_REAL, &options.sigma, "S",
     "the noise's standard deviation per entry (default: estimated)", .least = 0},
    {"rank", CLI_COUNT, &options.rank, "K", "the number of components to keep (default: estimated)",
     .least = 0},
    {"max-rank", CLI_COUNT, &options.max_rank, "R",
     "the bounds assume at most this true rank (default: twice the rank found, plus 2)",
     .least = 0},
    {"delta", CLI_CHANCE, &options.delta, "D",
     .help = "the probability with which a bound, such as the threshold of svt, may fail (default "
             "0.01)"},
    {"center", CLI_FLAG, &options.center,
     .help = "subtract the column means first, and add them to the estimate"},
    {"row-cov", CLI_PATH, &row_cov, "FILE",
     .help = "the noise's covariance between rows, up to a factor, or one line of variances"},
    {"col-cov", CLI_PATH, &col_cov, "FILE", .help = "the same between columns"},
    {"solver", CLI_CHOICE, &options.solver, "S", "how to decompose the matrix",
     .choices = weyl_solver_names},
    CLI_SEED_OPTION,
    CLI_DEVICE_OPTION,
    {0},
};

static const cli_option_group own_group = {"Denoising:", own_options};

static weyl_status fill_rows(void *result, int64_t first_row, const weyl_matrix *block,
                             weyl_error *error) {
    const weyl_run silent = {.threads = options.run.threads}; // The writer reports the progress.
    return weyl_estimate(result, first_row, block, &silent, error);
}

static weyl_status denoise_matrix(const weyl_table *input, weyl_error *error) {
    __attribute__((cleanup(weyl_denoise_free))) weyl_denoise_result result = {0};
    const weyl_status status = input->sparse.offsets
                                   ? weyl_denoise_sparse(&input->sparse, &options, &result, error)
                                   : weyl_denoise(&input->matrix, &options, &result, error);
    WEYL_TRY(cli_blame(input, status, error));
    const weyl_rows estimate = {.type = input->matrix.type,
                                .rows = result.rows,
                                .cols = result.cols,
                                .fill = fill_rows,
                                .context = &result,
                                .like = input};
    WEYL_TRY(cli_write(&estimate, error));
    const weyl_model_names names[] = {{"row_names", input->row_names, result.rows},
                                      {"col_names", input->col_names, result.cols},
                                      {0}};
    WEYL_TRY(cli_save(&weyl_denoise_record, &result, names, error));
    return cli_present(input, 1, &weyl_denoise_record, &result, error);
}

static weyl_status denoise_stack(const weyl_table *input, weyl_error *error) {
    __attribute__((cleanup(weyl_stack_free))) weyl_stack_result result = {0};
    WEYL_TRY(cli_blame(input, weyl_denoise_stack(&input->stack, &options, &result, error), error));
    WEYL_TRY(cli_write_stack(input, &result, error));
    WEYL_NPZ(file);
    if (cli_settings.save) {
        WEYL_TRY(weyl_store_stack(&file, &result, error));
        WEYL_TRY(cli_save_arrays(&file, error));
    }
    return cli_present(input, 1, &weyl_stack_record, &result, error);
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

static weyl_status run(const char *const *operands, weyl_error *error) {
    CLI_TABLE(input);
    CLI_TABLE(between_rows);
    CLI_TABLE(between_cols);
    WEYL_TRY(read_covariance(row_cov, &between_rows, error));
    WEYL_TRY(read_covariance(col_cov, &between_cols, error));
    cli_settings.reading.keep_sparse = true;
    WEYL_TRY(cli_read(operands[0], &input, error));
    WEYL_TRY(cli_arrange_for_passes(&input, error));
    WEYL_TRY(cli_match_covariance(&between_rows, input.row_names, input.matrix.rows,
                                  &options.row_cov, error));
    WEYL_TRY(cli_match_covariance(&between_cols, input.col_names, input.matrix.cols,
                                  &options.col_cov, error));
    options.row_names = input.row_names;
    options.col_names = input.col_names;
    options.run = cli_run();
    return input.stack.count > 0 ? denoise_stack(&input, error) : denoise_matrix(&input, error);
}

const cli_command cli_denoise = {
    .name = "denoise",
    .operands = {"FILE"},
    .purpose = "find the rank and noise level of a matrix, and remove the noise",
    .description =
        "Finds the rank and noise level of the matrix in FILE, and estimates its signal.\n"
        "Rows are observations. FILE is a text table, .npy, .npz, .mtx, .mat, .h5 or\n"
        ".h5ad; - is standard input.\n"
        "A 3-D array is a stack of matrices, each with its own rank and sigma.",
    .example = "weyl denoise noisy.csv -o clean.csv",
    .groups = {&own_group, &cli_input_options, &cli_general_options},
    .set_defaults = set_defaults,
    .run = run,
};
