#include "files/files.h"
#include "options/command.h"
#include "results/present.h"

static weyl_status run(const char *const *operands, void *options, weyl_error *error) {
    CLI_TABLE(input);
    WEYL_TRY(cli_read_matrix(operands[0], &input, error));
    const weyl_data data = {.matrices = {input.matrix}};
    return cli_compute(&weyl_spectrum_schema, &input, &data, options, error);
}

const cli_command cli_spectrum = {
    .name = "spectrum",
    .operands = {"FILE"},
    .purpose = "show all singular values beside the law of noise",
    .description =
        "Computes every singular value of the matrix in FILE, and sets them against the\n"
        "Marchenko-Pastur law. A symmetric matrix gets its eigenvalues and the semicircle\n"
        "law. --json prints all the values.",
    .example = "weyl spectrum noisy.csv",
    .heading = "The spectrum:",
    .schema = &weyl_spectrum_schema,
    .run = run,
};
