// Planning an experiment.
#include "schema/adapt.h"

typedef weyl_bounds_options options_type;
typedef weyl_bounds_result result_type;

static const weyl_field options[] = {
    {WEYL_OPTION(options_type, rows, INTEGER, "M"), .help = "the number of observations",
     .least = 1, .required = true},
    {WEYL_OPTION(options_type, cols, INTEGER, "N"), .help = "the number of variables", .least = 1,
     .required = true},
    {WEYL_OPTION(options_type, sigma, REAL, "S"),
     .help = "the noise's standard deviation per entry", .required = true},
    {WEYL_OPTION(options_type, rank, INTEGER, "K"), .help = "the rank of the signal"},
    {WEYL_OPTION(options_type, delta, REAL, "D"),
     .help = "the probability with which a bound may fail", .domain = WEYL_DOMAIN_PROBABILITY},
    {0},
};

static const weyl_field fields[] = {
    {WEYL_FIELD(result_type, rows, INTEGER)},
    {WEYL_FIELD(result_type, cols, INTEGER)},
    {WEYL_FIELD(result_type, rank, INTEGER)},
    {WEYL_FIELD(result_type, sigma, REAL)},
    {WEYL_FIELD(result_type, delta, REAL)},
    {WEYL_FIELD(result_type, tau, REAL)},
    {WEYL_FIELD(result_type, gaussian_norm, REAL)},
    {WEYL_FIELD(result_type, tracy_widom_edge, REAL)},
    {WEYL_FIELD(result_type, edge, REAL)},
    {WEYL_FIELD(result_type, threshold, REAL)},
    {WEYL_FIELD(result_type, weakest_detectable, REAL)},
    {WEYL_FIELD(result_type, weakest_kept, REAL)},
    {WEYL_FIELD(result_type, expected_mse, REAL)},
    {WEYL_FIELD(result_type, svt_mse_bound, REAL)},
    {WEYL_FIELD(result_type, lecture_mse_bound, REAL)},
    {0},
};

static void set_defaults(void *values) {
    *(options_type *)values = weyl_bounds_defaults();
}

static weyl_status compute(const weyl_data *data, const void *values, void *result,
                           weyl_error *error) {
    (void)data;
    return weyl_bounds(values, result, error);
}

const weyl_schema weyl_bounds_schema = {WEYL_JOB(bounds, 0), .options = options,
                                        .options_size = sizeof(options_type),
                                        .set_defaults = set_defaults};
