// Trying a theorem on random matrices.
#include "schema/adapt.h"

typedef weyl_simulate_options options_type;
typedef weyl_simulate_result result_type;

static const weyl_field options[] = {
    {WEYL_FIELD(options_type, claim, NAME), .names = weyl_claim_names},
    {WEYL_OPTION(options_type, rows, INTEGER, "M"), .help = "rows of each matrix (default 60)",
     .least = 1},
    {WEYL_OPTION(options_type, cols, INTEGER, "N"),
     .help = "its columns (default 40; if symmetric, as many as rows)", .least = 1},
    {WEYL_OPTION(options_type, rank, INTEGER, "K"), .help = "the rank of the signal (default 3)",
     .least = 1},
    {WEYL_OPTION(options_type, trials, INTEGER, "T"), .help = "matrices to draw", .least = 1},
    {WEYL_OPTION(options_type, dist, NAME, "D"), .help = "the law of the noise's entries",
     .names = weyl_dist_names},
    {WEYL_OPTION(options_type, delta, REAL, "D"),
     .help = "the rate of failure that the bounds allow", .domain = WEYL_DOMAIN_PROBABILITY},
    {WEYL_SEED_OPTION(offsetof(options_type, run))},
    {0},
};

static const weyl_field fields[] = {
    {WEYL_FIELD(result_type, claim, NAME), .names = weyl_claim_names},
    {WEYL_FIELD(result_type, statement, TEXT)},
    {WEYL_FIELD(result_type, dist, NAME), .names = weyl_dist_names},
    {WEYL_FIELD(result_type, rows, INTEGER)},
    {WEYL_FIELD(result_type, cols, INTEGER)},
    {WEYL_FIELD(result_type, rank, INTEGER)},
    {WEYL_FIELD(result_type, trials, INTEGER)},
    {WEYL_FIELD(result_type, tested, INTEGER)},
    {WEYL_FIELD(result_type, violations, INTEGER)},
    {WEYL_FIELD(result_type, allowed_rate, REAL)},
    {WEYL_FIELD(result_type, mean_ratio, REAL)},
    {WEYL_FIELD(result_type, worst_ratio, REAL)},
    {WEYL_FIELD(result_type, lecture_violations, INTEGER)},
    {WEYL_FIELD(result_type, lecture_ratio, REAL)},
    {WEYL_FIELD(result_type, edge_rate, REAL)},
    {WEYL_FIELD(result_type, law_distance, REAL)},
    {0},
};

static weyl_status compute(const weyl_data *data, const void *values, void *result,
                           weyl_error *error) {
    (void)data;
    return weyl_simulate(values, result, error);
}

WEYL_ADAPT_OPTIONS(simulate)

const weyl_schema weyl_simulate_schema = {WEYL_JOB(simulate, 0), WEYL_OPTIONS(simulate, options)};
