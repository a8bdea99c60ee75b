#include "blame.h"
#include "pair.h"
#include "present.h"
#include "report/theory.h"
#include "settings.h"
#include "weyl/perturbation.h"

static weyl_status run(const char *const *operands, weyl_error *error) {
    CLI_PAIR(pair);
    __attribute__((cleanup(weyl_angles_free))) weyl_angles_result result = {0};
    WEYL_TRY(cli_read_pair(operands, false, &pair, error));
    const weyl_run how = cli_run();
    WEYL_TRY(cli_blame_among(pair.tables, 2, weyl_angles(&pair.a, &pair.b, &how, &result, error),
                             error));
    return cli_present(pair.tables, 2, &weyl_angles_record, &result, error);
}

const cli_command cli_angles = {
    .name = "angles",
    .operands = {"A", "B"},
    .purpose = "measure the principal angles between two column spans",
    .description = "Measures the principal angles between the spans of the columns of A and of B.\n"
                   "The columns need not be orthogonal, independent or equal in number. The\n"
                   "summary gives degrees, and --json radians.",
    .example = "weyl angles monday.csv tuesday.csv",
    .groups = {&cli_input_options, &cli_general_options},
    .run = run,
};
