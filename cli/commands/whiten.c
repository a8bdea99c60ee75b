#include "weyl/whiten.h"
#include "base/matrix.h"
#include "files/blame.h"
#include "files/files.h"
#include "labels/names.h"
#include "options/command.h"
#include "options/settings.h"
#include "results/present.h"

typedef struct {
    const weyl_whiten_result *model;
    weyl_matrix x;
} source;

static weyl_status fill_rows(void *context, int64_t first_row, const weyl_matrix *block,
                             weyl_error *error) {
    const source *from = context;
    const weyl_matrix rows = weyl_rows_of(from->x, first_row, block->rows);
    return weyl_whiten_transform(from->model, &rows, block,
                                 &(weyl_run){.threads = cli_run().threads}, error);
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
    return cli_write(&(weyl_rows){input->matrix.type, input->matrix.rows, result->components,
                                  fill_rows, &from, input, names},
                     error);
}

static weyl_status run(const char *const *operands, void *values, weyl_error *error) {
    weyl_whiten_options *options = values;
    CLI_TABLE(input);
    __attribute__((cleanup(weyl_whiten_free))) weyl_whiten_result result = {0};
    WEYL_TRY(cli_read_matrix(operands[0], &input, error));
    options->row_names = input.row_names;
    options->col_names = input.col_names;
    WEYL_TRY(cli_blame(&input, weyl_whiten(&input.matrix, options, &result, error), error));
    WEYL_TRY(write_rows(&input, &result, error));
    const weyl_model_names names = {input.col_names};
    WEYL_TRY(cli_save(&weyl_whiten_schema, &result, names, &input, error));
    return cli_present(&input, 1, &weyl_whiten_schema, &result, error);
}

const cli_command cli_whiten = {
    .name = "whiten",
    .operands = {"FILE"},
    .purpose = "make the columns uncorrelated, with variance 1",
    .description =
        "Finds the matrix W that gives (X - mean) W the identity as its covariance, for\n"
        "the table X in FILE. Rows are observations. --json prints W.",
    .example = "weyl whiten data.csv -o white.csv --save model.npz",
    .heading = "Whitening:",
    .output = "write the whitened rows to OUT; - is standard output",
    .schema = &weyl_whiten_schema,
    .run = run,
};
