#include "weyl/spectrum.h"

#include "blame.h"
#include "files.h"
#include "present.h"
#include "report/theory.h"
#include "settings.h"

static const cli_option own_options[] = {CLI_SEED_OPTION, {0}};
static const cli_option_group own_group = {"The spectrum:", own_options};

static weyl_status run(const char *const *operands, weyl_error *error) {
    CLI_TABLE(input);
    __attribute__((cleanup(weyl_spectrum_free))) weyl_spectrum_result result = {0};
    WEYL_TRY(cli_read_matrix(operands[0], &input, error));
    const weyl_run how = cli_run();
    WEYL_TRY(cli_blame(&input, weyl_spectrum_of(&input.matrix, &how, &result, error), error));
    return cli_present(&input, 1, &weyl_spectrum_record, &result, error);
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
    .groups = {&own_group, &cli_input_options, &cli_general_options},
    .run = run,
};
