// Filling gaps.
#include "schema/adapt.h"

typedef weyl_fill_options options_type;
typedef weyl_fill_result result_type;

static const weyl_field options[] = {
    {WEYL_OPTION(options_type, ordered, NAME, "S"),
     .help = "the sides on which neighbours are neighbours in time, wavelength or space",
     .names = weyl_ordered_names},
    {WEYL_FIELD(options_type, row_names, LABELS)},
    {WEYL_FIELD(options_type, col_names, LABELS)},
    {WEYL_SEED_OPTION(offsetof(options_type, run))},
    {WEYL_DEVICE_OPTION(offsetof(options_type, run))},
    {0},
};

#define MODEL .bulky = true, .required = true

static const weyl_field fields[] = {
    {WEYL_FIELD(result_type, rows, INTEGER), .required = true},
    {WEYL_FIELD(result_type, cols, INTEGER), .least = 1, .required = true},
    {WEYL_FIELD(result_type, missing, INTEGER), .required = true},
    {WEYL_FIELD(result_type, unfilled, INTEGER), .required = true},
    {WEYL_FIELD(result_type, held_out, INTEGER), .required = true},
    {WEYL_FIELD(result_type, held_out_error, REAL)},
    {WEYL_FIELD(result_type, baseline_error, REAL)},
    {WEYL_FIELD(result_type, rank, INTEGER), .required = true},
    {WEYL_FIELD(result_type, ordered, NAME), .names = weyl_ordered_names, .required = true},
    {WEYL_FIELD(result_type, method_count, INTEGER), MODEL},
    {WEYL_VECTOR(result_type, methods, NAMES, method_count), .names = weyl_fill_method_names},
    {WEYL_VECTOR(result_type, weights, REALS, method_count), .required = true},
    {WEYL_VECTOR(result_type, method_errors, REALS, method_count), .required = true},
    {WEYL_FIELD(result_type, notes, NOTES)},
    {WEYL_ARRAY(result_type, filled, MATRIX, rows, cols), .bulky = true},
    {WEYL_ARRAY(result_type, errors, MATRIX, rows, cols), .bulky = true},
    {WEYL_VECTOR(result_type, mean, REALS, cols), MODEL},
    {WEYL_FIELD(result_type, unit, REAL), MODEL},
    {WEYL_FIELD(result_type, least, REAL), MODEL},
    {WEYL_FIELD(result_type, greatest, REAL), MODEL},
    {WEYL_VECTOR(result_type, spread, REALS, cols), MODEL, .finite = true},
    {WEYL_VECTOR(result_type, lower, REALS, cols), MODEL},
    {WEYL_VECTOR(result_type, upper, REALS, cols), MODEL},
    {WEYL_VECTOR(result_type, blocks, INTEGERS, cols), MODEL},
    {WEYL_VECTOR(result_type, intercepts, REALS, cols), MODEL, .finite = true},
    {WEYL_VECTOR(result_type, noise, REALS, cols), MODEL, .finite = true},
    {WEYL_ARRAY(result_type, loadings, MATRIX, rank, cols), MODEL, .finite = true},
    {WEYL_VECTOR(result_type, centre, REALS, cols), .bulky = true, .finite = true},
    {WEYL_ARRAY(result_type, precision, MATRIX, cols, cols), .bulky = true, .finite = true},
    {WEYL_FIELD(result_type, low_rank_weight, REAL), MODEL},
    {WEYL_FIELD(result_type, gaussian_weight, REAL), MODEL},
    {WEYL_FIELD(result_type, calibration, REAL), MODEL},
    {0},
};

static const weyl_field labels[] = {
    {WEYL_LABELS(result_type, col_names, cols)}, {WEYL_LABELS(result_type, row_names, rows)}, {0}};

static const char *find_fault(const void *result) {
    const result_type *r = result;
    for (int64_t j = 0; j < r->cols; j++) {
        if (r->blocks[j] < 0 || r->blocks[j] >= r->cols)
            return "blocks";
        if (!(r->noise[j] > 0))
            return "noise";
    }
    if (!(r->unit > 0))
        return "unit";
    return r->gaussian_weight > 0 && !(r->centre && r->precision.data) ? "gaussian_weight" : NULL;
}

static weyl_status compute(const weyl_data *data, const void *values, void *result,
                           weyl_error *error) {
    return weyl_fill(data->matrices, values, result, error);
}

WEYL_ADAPT_ACTION(transform, weyl_fill_transform)
WEYL_ADAPT_ACTION(standard_errors, weyl_fill_standard_errors)
WEYL_ADAPT_OPTIONS(fill)
WEYL_ADAPT_FREE(fill)

static const weyl_action actions[] = {
    {"transform", transform}, {"standard_errors", standard_errors}, {0}};

const weyl_schema weyl_fill_schema = {WEYL_JOB(fill, 1),  WEYL_OPTIONS(fill, options),
                                      .release = release, .actions = actions,
                                      .labels = labels,   .find_fault = find_fault};
