#include "labels/pair.h"
#include "options/command.h"
#include "results/present.h"

static weyl_status run(const char *const *operands, void *options, weyl_error *error) {
    CLI_PAIR(pair);
    WEYL_TRY(cli_read_pair(operands, true, &pair, error));
    const weyl_data data = {.matrices = {pair.a, pair.b}};
    return cli_compute(&weyl_compare_schema, pair.tables, &data, options, error);
}

const cli_command cli_compare = {
    .name = "compare",
    .operands = {"A", "B"},
    .purpose = "measure what changed from A to B, beside what the theorems allow",
    .description =
        "Measures the norm of B - A, the shift of each singular value and the turn of the\n"
        "leading subspaces, beside the bounds of Weyl and Wedin. Two symmetric matrices\n"
        "are compared by signed eigenvalue, with the bound of Davis and Kahan.",
    .example = "weyl compare before.csv after.csv --rank 3",
    .heading = "Comparing:",
    .schema = &weyl_compare_schema,
    .run = run,
};
