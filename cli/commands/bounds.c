#include "present.h"
#include "report/theory.h"
#include "settings.h"
#include "weyl/spectrum.h"

static weyl_bounds_options options;

static void set_defaults(void) {
    options = weyl_bounds_defaults();
}

static const cli_option own_options[] = {
    {"rows", CLI_COUNT, &options.rows, "M", "the number of observations", .least = 1,
     .required = true},
    {"cols", CLI_COUNT, &options.cols, "N", "the number of variables", .least = 1,
     .required = true},
    {"sigma", CLI_REAL, &options.sigma, "S", "the noise's standard deviation per entry", .least = 0,
     .required = true},
    {"rank", CLI_COUNT, &options.rank, "K", "the rank of the signal (default 1)", .least = 0},
    {"delta", CLI_CHANCE, &options.delta, "D",
     .help = "the probability with which a bound may fail (default 0.01)"},
    {0},
};

static const cli_option_group own_group = {"The experiment:", own_options};

static weyl_status run(const char *const *operands, weyl_error *error) {
    (void)operands;
    weyl_bounds_result result;
    WEYL_TRY(weyl_bounds(&options, &result, error));
    return cli_present(NULL, 0, &weyl_bounds_record, &result, error);
}

const cli_command cli_bounds = {
    .name = "bounds",
    .purpose = "plan an experiment: what noise hides, and the error to expect",
    .description = "Says, without data, how large noise of this shape and level gets, how weak a\n"
                   "signal can still be detected, and what error denoising leaves.",
    .example = "weyl bounds --rows 500 --cols 200 --sigma 1 --rank 3",
    .groups = {&own_group, &cli_general_options},
    .set_defaults = set_defaults,
    .run = run,
};
