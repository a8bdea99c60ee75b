// A cleaned covariance matrix.
#include "schema/adapt.h"

typedef weyl_covariance_options options_type;
typedef weyl_covariance_result result_type;

static const weyl_field options[] = {
    {WEYL_OPTION(options_type, samples, INTEGER, "N"),
     .help = "the input is a covariance or correlation matrix of N observations", .least = 3},
    {WEYL_FIELD(options_type, center, BOOL), .help = "subtract the column means"},
    {WEYL_FIELD(options_type, row_names, LABELS)},
    {WEYL_FIELD(options_type, col_names, LABELS)},
    {WEYL_SEED_OPTION(offsetof(options_type, run))},
    {WEYL_DEVICE_OPTION(offsetof(options_type, run))},
    {0},
};

#define SQUARE(member)                                                                             \
    WEYL_ARRAY(result_type, member, MATRIX, cols, cols), .required = true, .finite = true

static const weyl_field fields[] = {
    {WEYL_FIELD(result_type, rows, INTEGER), .required = true},
    {WEYL_FIELD(result_type, cols, INTEGER), .least = 1, .required = true},
    {WEYL_FIELD(result_type, samples, INTEGER), .required = true},
    {WEYL_FIELD(result_type, missing, INTEGER), .required = true},
    {WEYL_FIELD(result_type, rank, INTEGER), .least = 1, .required = true},
    {WEYL_VECTOR(result_type, mean, REALS, cols), .finite = true},
    {WEYL_VECTOR(result_type, sample_eigenvalues, REALS, cols), .required = true},
    {WEYL_VECTOR(result_type, cleaned_eigenvalues, REALS, cols), .required = true},
    {SQUARE(covariance)},
    {SQUARE(correlation), .bulky = true},
    {SQUARE(precision), .bulky = true},
    {WEYL_FIELD(result_type, notes, NOTES)},
    {0},
};

static const weyl_field labels[] = {{WEYL_LABELS(result_type, col_names, cols)}, {0}};

static const char *find_fault(const void *result) {
    const result_type *r = result;
    return r->rank > r->cols ? "rank" : NULL;
}

static weyl_status compute(const weyl_data *data, const void *values, void *result,
                           weyl_error *error) {
    return weyl_covariance(data->matrices, values, result, error);
}

WEYL_ADAPT_OPTIONS(covariance)
WEYL_ADAPT_FREE(covariance)

const weyl_schema weyl_covariance_schema = {WEYL_JOB(covariance, 1),
                                            WEYL_OPTIONS(covariance, options), .release = release,
                                            .labels = labels, .find_fault = find_fault};
