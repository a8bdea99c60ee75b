#include "labels/pair.h"
#include "options/command.h"
#include "results/present.h"

static weyl_status run(const char *const *operands, void *options, weyl_error *error) {
    CLI_PAIR(pair);
    WEYL_TRY(cli_read_pair(operands, false, &pair, error));
    const weyl_data data = {.matrices = {pair.a, pair.b}};
    return cli_compute(&weyl_angles_schema, pair.tables, &data, options, error);
}

const cli_command cli_angles = {
    .name = "angles",
    .operands = {"A", "B"},
    .purpose = "measure the principal angles between two column spans",
    .description = "Measures the principal angles between the spans of the columns of A and of B.\n"
                   "The columns need not be orthogonal, independent or equal in number. The\n"
                   "summary gives degrees, and --json radians.",
    .example = "weyl angles monday.csv tuesday.csv",
    .schema = &weyl_angles_schema,
    .run = run,
};
