#include "weyl/whiten.h"
#include "base/matrix.h"
#include "blame.h"
#include "files.h"
#include "names.h"
#include "present.h"
#include "report/correlate.h"
#include "settings.h"

static weyl_whiten_options options;
static const char *ridge;
static bool no_center;

static void set_defaults(void) {
    options = weyl_whiten_defaults();
}

static const cli_option own_options[] = {
    CLI_OUTPUT_OPTION("write the whitened rows to OUT; - is standard output"),
    CLI_SAVE_OPTION,
    {"method", CLI_CHOICE, &options.method, "M", "which whitening", .choices = weyl_method_names},
    {"ridge", CLI_TEXT, &ridge, "R",
     .help = "add R to the covariance's diagonal, or with auto shrink it by Ledoit-Wolf"},
    {"no-center", CLI_FLAG, &no_center, .help = "do not subtract the column means"},
    {"divisor", CLI_CHOICE, &options.divisor, "D", "what sums of squares are divided by",
     .choices = weyl_divisor_names},
    CLI_DEVICE_OPTION,
    {0},
};

static const cli_option_group own_group = {"Whitening:", own_options};

typedef struct {
    const weyl_whiten_result *model;
    weyl_matrix x;
} source;

static weyl_status fill_rows(void *context, int64_t first_row, const weyl_matrix *block,
                             weyl_error *error) {
    const source *from = context;
    const weyl_matrix rows = weyl_rows_of(from->x, first_row, block->rows);
    return weyl_whiten_transform(from->model, &rows, block,
                                 &(weyl_run){.threads = options.run.threads}, error);
}

static weyl_status write_rows(const weyl_table *input, const weyl_whiten_result *result,
                              weyl_error *error) {
    WEYL_SCRATCH(scratch);
    const char **names = NULL;
    if (result->method == WEYL_METHOD_PCA || result->method == WEYL_METHOD_PCA_COR) {
        WEYL_ALLOC(names, &scratch, result->components, 1, error);
        WEYL_TRY(cli_number_names(&scratch, "component_", result->components, names, error));
    }
    source from = {result, input->matrix};
    return cli_write(&(weyl_rows){input->matrix.type, result->rows, result->components, fill_rows,
                                  &from, input, names},
                     error);
}

static weyl_status run(const char *const *operands, weyl_error *error) {
    CLI_TABLE(input);
    __attribute__((cleanup(weyl_whiten_free))) weyl_whiten_result result = {0};
    WEYL_TRY(cli_parse_ridge(ridge, &options.ridge, error));
    WEYL_TRY(cli_read_matrix(operands[0], &input, error));
    options.center = !no_center;
    options.row_names = input.row_names;
    options.col_names = input.col_names;
    options.run = cli_run();
    WEYL_TRY(cli_blame(&input, weyl_whiten(&input.matrix, &options, &result, error), error));
    WEYL_TRY(write_rows(&input, &result, error));
    const weyl_model_names names[] = {{"col_names", input.col_names, result.cols}, {0}};
    WEYL_TRY(cli_save(&weyl_whiten_record, &result, names, error));
    return cli_present(&input, 1, &weyl_whiten_record, &result, error);
}

const cli_command cli_whiten = {
    .name = "whiten",
    .operands = {"FILE"},
    .purpose = "make the columns uncorrelated, with variance 1",
    .description =
        "Finds the matrix W that gives (X - mean) W the identity as its covariance, for\n"
        "the table X in FILE. Rows are observations. --json prints W.",
    .example = "weyl whiten data.csv -o white.csv --save model.npz",
    .groups = {&own_group, &cli_input_options, &cli_general_options},
    .set_defaults = set_defaults,
    .run = run,
};
