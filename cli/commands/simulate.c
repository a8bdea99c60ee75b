#include "weyl/simulate.h"
#include "options/arguments.h"
#include "results/present.h"

static weyl_status run(const char *const *operands, void *options, weyl_error *error) {
    weyl_claim *claim = &((weyl_simulate_options *)options)->claim;
    WEYL_TRY(cli_choose("the claim", weyl_claim_names(), operands[0], claim, error));
    return cli_compute(&weyl_simulate_schema, NULL, NULL, options, error);
}

const cli_command cli_simulate = {
    .name = "simulate",
    .operands = {"CLAIM"},
    .purpose = "try a theorem on random matrices",
    .description =
        "Tries a claim on random matrices, and says how often it failed and how tight it\n"
        "was. CLAIM is norm, svt, weyl, davis-kahan, wedin, semicircle, marchenko-pastur,\n"
        "or coverage for the bounds that denoise gives.",
    .example = "weyl simulate wedin --trials 10000",
    .heading = "Simulating:",
    .schema = &weyl_simulate_schema,
    .run = run,
};
