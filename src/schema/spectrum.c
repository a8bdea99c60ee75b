// The spectrum beside the law of noise.
#include "schema/adapt.h"

typedef weyl_spectrum_result result_type;

static const weyl_field options[] = {{WEYL_SEED_OPTION(0)}, {0}};

static const weyl_field fields[] = {
    {WEYL_FIELD(result_type, rows, INTEGER)},
    {WEYL_FIELD(result_type, cols, INTEGER)},
    {WEYL_FIELD(result_type, frobenius, REAL)},
    {WEYL_FIELD(result_type, symmetric, BOOL)},
    {WEYL_FIELD(result_type, law, TEXT)},
    {WEYL_FIELD(result_type, sigma, REAL)},
    {WEYL_FIELD(result_type, edge, REAL)},
    {WEYL_FIELD(result_type, rank, INTEGER)},
    {WEYL_FIELD(result_type, numerical_rank, INTEGER)},
    {WEYL_FIELD(result_type, parallel_rank, INTEGER)},
    {WEYL_FIELD(result_type, fit, TEXT)},
    {WEYL_FIELD(result_type, law_distance, REAL)},
    {WEYL_FIELD(result_type, count, INTEGER)},
    {WEYL_VECTOR(result_type, values, REALS, count)},
    {WEYL_FIELD(result_type, bins, INTEGER)},
    {WEYL_VECTOR(result_type, bin_centers, REALS, bins)},
    {WEYL_VECTOR(result_type, bin_counts, INTEGERS, bins)},
    {WEYL_VECTOR(result_type, bin_expected, REALS, bins)},
    {WEYL_FIELD(result_type, notes, NOTES)},
    {0},
};

static weyl_status compute(const weyl_data *data, const void *values, void *result,
                           weyl_error *error) {
    return weyl_spectrum_of(data->matrices, values, result, error);
}

WEYL_ADAPT_FREE(spectrum)

const weyl_schema weyl_spectrum_schema = {WEYL_JOB(spectrum, 1), WEYL_RUN_OPTIONS(options),
                                          .release = release};
