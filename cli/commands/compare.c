#include "blame.h"
#include "pair.h"
#include "present.h"
#include "report/theory.h"
#include "settings.h"
#include "weyl/perturbation.h"

static weyl_compare_options options;

static void set_defaults(void) {
    options = weyl_compare_defaults();
}

static const cli_option own_options[] = {
    {"rank", CLI_COUNT, &options.rank, "K", "the dimension of the leading subspaces (default 1)",
     .least = 1},
    CLI_SEED_OPTION,
    {0},
};

static const cli_option_group own_group = {"Comparing:", own_options};

static weyl_status run(const char *const *operands, weyl_error *error) {
    CLI_PAIR(pair);
    __attribute__((cleanup(weyl_compare_free))) weyl_compare_result result = {0};
    WEYL_TRY(cli_read_pair(operands, true, &pair, error));
    options.run = cli_run();
    WEYL_TRY(cli_blame_among(pair.tables, 2,
                             weyl_compare(&pair.a, &pair.b, &options, &result, error), error));
    return cli_present(pair.tables, 2, &weyl_compare_record, &result, error);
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
    .groups = {&own_group, &cli_input_options, &cli_general_options},
    .set_defaults = set_defaults,
    .run = run,
};
