#include "report/denoise.h"
#include "arrange.h"
#include "base/matrix.h"
#include "denoise/stack.h"
#include "files.h"
#include "io/writer.h"
#include "present.h"
#include "settings.h"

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

/// The estimates of a few matrices of a stack at a time.
typedef struct {
    const weyl_stack_result *result;
    weyl_stack held;
    int64_t first, end; ///< The matrices that are held.
    bool transposed;    ///< In the file.
} batch;

static weyl_status fill_stack_rows(void *context, int64_t first_row, const weyl_matrix *block,
                                   weyl_error *error) {
    batch *b = context;
    const weyl_run silent = {.threads = options.run.threads};
    weyl_stack filed = b->held;
    filed.first = b->transposed ? weyl_transposed(filed.first) : filed.first;
    const int64_t height = filed.first.rows;
    for (int64_t row = first_row, end = first_row + block->rows; row < end;) {
        if (row == b->end * height) {
            b->first = b->end;
            b->held.count = weyl_min(b->held.count, b->result->count - b->first);
            b->end += b->held.count;
            WEYL_TRY(weyl_estimate_members(b->result, b->first, &b->held, &silent, error));
        }
        const weyl_matrix part =
            weyl_rows_of(*block, row - first_row, weyl_min(end, b->end * height) - row);
        WEYL_TRY(weyl_copy_rows(&filed, row - b->first * height, &part, error));
        row += part.rows;
    }
    return WEYL_OK;
}

static weyl_status write_stack(const weyl_table *input, const weyl_stack_result *result,
                               weyl_error *error) {
    enum { BATCH_ENTRIES = 1 << 19 };
    WEYL_SCRATCH(scratch);
    const int64_t entries = result->rows * result->cols;
    batch b = {.result = result, .transposed = input->transposed};
    b.held = (weyl_stack){.count = weyl_min(BATCH_ENTRIES / entries + 1, result->count),
                          .stride = entries};
    WEYL_TRY(weyl_take_matrix(&scratch, result->type, b.held.count * result->rows, result->cols,
                              &b.held.first, error));
    b.held.first.rows = result->rows;
    const int64_t width = input->transposed ? result->rows : result->cols;
    const weyl_rows rows = {.type = result->type,
                            .rows = result->count * (entries / width),
                            .cols = width,
                            .fill = fill_stack_rows,
                            .context = &b};
    const weyl_run run = cli_begin_writing(cli_settings.output);
    return weyl_write_stack(cli_settings.output, &rows, result->count, &run, error);
}

static weyl_status denoise_stack(const weyl_table *input, weyl_error *error) {
    __attribute__((cleanup(weyl_stack_free))) weyl_stack_result result = {0};
    WEYL_TRY(cli_blame(input, weyl_denoise_stack(&input->stack, &options, &result, error), error));
    if (cli_settings.output)
        WEYL_TRY(write_stack(input, &result, error));
    WEYL_NPZ(file);
    if (cli_settings.save) {
        WEYL_TRY(weyl_store_stack(&file, &result, error));
        WEYL_TRY(cli_save_arrays(&file, error));
    }
    return cli_present(input, 1, &weyl_stack_record, &result, error);
}

/// The input options describe the data, so a covariance is read without them.
static weyl_status read_covariance(const char *path, weyl_table *table, weyl_matrix *covariance,
                                   weyl_error *error) {
    if (!path)
        return WEYL_OK;
    const weyl_read_options of_data = cli_settings.reading;
    cli_settings.reading = (weyl_read_options){0};
    const weyl_status status = cli_read_matrix(path, table, error);
    cli_settings.reading = of_data;
    *covariance = table->matrix;
    return status;
}

static weyl_status run(const char *const *operands, weyl_error *error) {
    CLI_TABLE(input);
    CLI_TABLE(between_rows);
    CLI_TABLE(between_cols);
    WEYL_TRY(read_covariance(row_cov, &between_rows, &options.row_cov, error));
    WEYL_TRY(read_covariance(col_cov, &between_cols, &options.col_cov, error));
    cli_settings.reading.keep_sparse = true;
    WEYL_TRY(cli_read(operands[0], &input, error));
    WEYL_TRY(cli_arrange_for_passes(&input, error));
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
