#include "options/command.h"
#include "results/present.h"

static weyl_status run(const char *const *operands, void *options, weyl_error *error) {
    (void)operands;
    return cli_compute(&weyl_bounds_schema, NULL, NULL, options, error);
}

const cli_command cli_bounds = {
    .name = "bounds",
    .purpose = "plan an experiment: what noise hides, and the error to expect",
    .description = "Says, without data, how large noise of this shape and level gets, how weak a\n"
                   "signal can still be detected, and what error denoising leaves.",
    .example = "weyl bounds --rows 500 --cols 200 --sigma 1 --rank 3",
    .heading = "The experiment:",
    .schema = &weyl_bounds_schema,
    .run = run,
};
