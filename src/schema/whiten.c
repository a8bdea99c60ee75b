// Whitening.
#include "schema/adapt.h"

typedef weyl_whiten_options options_type;
typedef weyl_whiten_result result_type;

static const weyl_field options[] = {
    {WEYL_OPTION(options_type, method, NAME, "M"), .help = "which whitening",
     .names = weyl_method_names},
    {WEYL_OPTION(options_type, ridge, REAL, "R"),
     .help = "add R to the covariance's diagonal, or with auto shrink it by Ledoit-Wolf",
     .domain = WEYL_DOMAIN_OR_AUTO},
    {WEYL_FIELD(options_type, center, BOOL), .help = "subtract the column means"},
    {WEYL_OPTION(options_type, divisor, NAME, "D"), .help = "what sums of squares are divided by",
     .names = weyl_divisor_names},
    {WEYL_OPTION(options_type, components, INTEGER, "K"),
     .help = "keep the K leading directions (default: all)", .least = 1},
    {WEYL_FIELD(options_type, row_names, LABELS)},
    {WEYL_FIELD(options_type, col_names, LABELS)},
    {WEYL_DEVICE_OPTION(offsetof(options_type, run))},
    {0},
};

static const weyl_field fields[] = {
    {WEYL_FIELD(result_type, rows, INTEGER), .required = true},
    {WEYL_FIELD(result_type, cols, INTEGER), .required = true},
    {WEYL_FIELD(result_type, method, NAME), .names = weyl_method_names, .required = true},
    {WEYL_FIELD(result_type, rank, INTEGER), .required = true},
    {WEYL_FIELD(result_type, components, INTEGER), .least = 1, .required = true},
    {WEYL_FIELD(result_type, divisor, NAME), .names = weyl_divisor_names, .required = true},
    {WEYL_FIELD(result_type, solver, NAME), .names = weyl_solver_names, .required = true},
    {WEYL_FIELD(result_type, ridge, REAL)},
    {WEYL_FIELD(result_type, shrinkage, REAL)},
    {WEYL_VECTOR(result_type, mean, REALS, cols), .required = true, .finite = true},
    {WEYL_ARRAY(result_type, matrix, MATRIX, cols, components), .required = true, .finite = true},
    {WEYL_FIELD(result_type, notes, NOTES)},
    {WEYL_ARRAY(result_type, inverse, MATRIX, components, cols), .bulky = true, .required = true,
     .finite = true},
    {WEYL_FIELD(result_type, incomplete_rows, INTEGER)},
    {WEYL_FIELD(result_type, empty_col_count, INTEGER), .bulky = true},
    {WEYL_VECTOR(result_type, empty_cols, INTEGERS, empty_col_count), .bulky = true},
    {0},
};

static const weyl_field labels[] = {{WEYL_LABELS(result_type, col_names, cols)}, {0}};

static const char *find_fault(const void *result) {
    const result_type *r = result;
    for (int64_t k = 0; r->empty_cols && k < r->empty_col_count; k++)
        if (r->empty_cols[k] < 0 || r->empty_cols[k] >= r->cols)
            return "empty_cols";
    return r->components > r->cols ? "components" : NULL;
}

static weyl_status compute(const weyl_data *data, const void *values, void *result,
                           weyl_error *error) {
    return data->workers
               ? weyl_whiten_distributed(data->blocks, data->workers, values, result, error)
               : weyl_whiten(data->matrices, values, result, error);
}

WEYL_ADAPT_ACTION(transform, weyl_whiten_transform)
WEYL_ADAPT_ACTION(inverse, weyl_whiten_inverse)
WEYL_ADAPT_OPTIONS(whiten)
WEYL_ADAPT_FREE(whiten)

static const weyl_action actions[] = {{"transform", transform}, {"inverse", inverse}, {0}};

const weyl_schema weyl_whiten_schema = {WEYL_JOB(whiten, 1), WEYL_OPTIONS(whiten, options),
                                        .release = release,  .actions = actions,
                                        .labels = labels,    .find_fault = find_fault};
