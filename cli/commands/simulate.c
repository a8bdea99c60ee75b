#include "weyl/simulate.h"

#include <strings.h>

#include "present.h"
#include "report/theory.h"
#include "settings.h"

static weyl_simulate_options options;

static void set_defaults(void) {
    options = weyl_simulate_defaults();
}

static const cli_option own_options[] = {
    {"rows", CLI_COUNT, &options.rows, "M", "rows of each matrix (default 60)", .least = 1},
    {"cols", CLI_COUNT, &options.cols, "N",
     "its columns (default 40; if symmetric, as many as rows)", .least = 1},
    {"rank", CLI_COUNT, &options.rank, "K", "the rank of the signal (default 3)", .least = 1},
    {"trials", CLI_COUNT, &options.trials, "T", "matrices to draw (default 1000)", .least = 1},
    {"dist", CLI_CHOICE, &options.dist, "D", "the law of the noise's entries",
     .choices = weyl_dist_names},
    {"delta", CLI_CHANCE, &options.delta, "D",
     .help = "the rate of failure that the bounds allow (default 0.01)"},
    CLI_SEED_OPTION,
    {0},
};

static const cli_option_group own_group = {"Simulating:", own_options};

static weyl_status choose_claim(const char *name, weyl_error *error) {
    for (options.claim = 0; weyl_claim_names()[options.claim]; options.claim++)
        if (strcasecmp(name, weyl_claim_names()[options.claim]) == 0)
            return WEYL_OK;
    const cli_option claims = {.choices = weyl_claim_names};
    return weyl_fail(error, WEYL_ERR_ARGUMENT, "the claim is '%.100s'; it must be one of: %s", name,
                     cli_choice_names(&claims, ", ").text);
}

static weyl_status run(const char *const *operands, weyl_error *error) {
    weyl_simulate_result result;
    WEYL_TRY(choose_claim(operands[0], error));
    options.run = cli_run();
    WEYL_TRY(weyl_simulate(&options, &result, error));
    return cli_present(NULL, 0, &weyl_simulate_record, &result, error);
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
    .groups = {&own_group, &cli_general_options},
    .set_defaults = set_defaults,
    .run = run,
};
