// A cleaned covariance matrix.
#include <math.h>

#include "base/matrix.h"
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

#define SQUARE(member) WEYL_ARRAY(result_type, member, MATRIX, cols, cols), .required = true

static const weyl_field fields[] = {
    {WEYL_FIELD(result_type, rows, INTEGER), .required = true},
    {WEYL_FIELD(result_type, cols, INTEGER), .least = 1, .required = true},
    {WEYL_FIELD(result_type, samples, INTEGER), .required = true},
    {WEYL_FIELD(result_type, missing, INTEGER), .required = true},
    {WEYL_FIELD(result_type, rank, INTEGER), .least = 1, .required = true},
    {WEYL_VECTOR(result_type, mean, REALS, cols)},
    {WEYL_VECTOR(result_type, sample_eigenvalues, REALS, cols), .required = true},
    {WEYL_VECTOR(result_type, cleaned_eigenvalues, REALS, cols), .required = true},
    {SQUARE(covariance)},
    {SQUARE(correlation), .bulky = true},
    {SQUARE(precision), .bulky = true},
    {WEYL_FIELD(result_type, notes, NOTES)},
    {0},
};

static const weyl_field labels[] = {{WEYL_LABELS(result_type, col_names, cols)}, {0}};

/// Only an empty column, whose mean is NaN, may have entries that are not finite.
static bool is_whole(const result_type *r, const weyl_matrix *a) {
    for (int64_t i = 0; i < a->rows; i++)
        for (int64_t j = 0; j < a->cols; j++)
            if (!isfinite(weyl_get(a, i, j)) !=
                (r->mean && (isnan(r->mean[i]) || isnan(r->mean[j]))))
                return false;
    return true;
}

static const char *find_fault(const void *result) {
    const result_type *r = result;
    return r->rank > r->cols               ? "rank"
           : !is_whole(r, &r->covariance)  ? "covariance"
           : !is_whole(r, &r->correlation) ? "correlation"
           : !is_whole(r, &r->precision)   ? "precision"
                                           : NULL;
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
