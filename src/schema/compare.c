// Comparing two matrices.
#include "schema/adapt.h"

typedef weyl_compare_options options_type;
typedef weyl_compare_result result_type;

static const weyl_field options[] = {
    {WEYL_OPTION(options_type, rank, INTEGER, "K"),
     .help = "the dimension of the leading subspaces", .least = 1},
    {WEYL_SEED_OPTION(offsetof(options_type, run))},
    {0},
};

static const weyl_field fields[] = {
    {WEYL_FIELD(result_type, rows, INTEGER)},
    {WEYL_FIELD(result_type, cols, INTEGER)},
    {WEYL_FIELD(result_type, rank, INTEGER)},
    {WEYL_FIELD(result_type, theorem, NAME), .names = weyl_theorem_names},
    {WEYL_FIELD(result_type, noise_norm, REAL)},
    {WEYL_FIELD(result_type, max_shift, REAL)},
    {WEYL_FIELD(result_type, rounding, REAL)},
    {WEYL_FIELD(result_type, gap, REAL)},
    {WEYL_FIELD(result_type, left_sin, REAL)},
    {WEYL_FIELD(result_type, right_sin, REAL)},
    {WEYL_FIELD(result_type, bound, REAL)},
    {WEYL_FIELD(result_type, lecture_bound, REAL)},
    {WEYL_FIELD(result_type, left_distance, REAL)},
    {WEYL_FIELD(result_type, right_distance, REAL)},
    {WEYL_FIELD(result_type, distance_bound, REAL)},
    {WEYL_VECTOR(result_type, left_angles, REALS, rank)},
    {WEYL_VECTOR(result_type, right_angles, REALS, rank)},
    {WEYL_FIELD(result_type, count, INTEGER)},
    {WEYL_VECTOR(result_type, values_a, REALS, count)},
    {WEYL_VECTOR(result_type, values_b, REALS, count)},
    {WEYL_FIELD(result_type, notes, NOTES)},
    {0},
};

static weyl_status compute(const weyl_data *data, const void *values, void *result,
                           weyl_error *error) {
    return weyl_compare(data->matrices, data->matrices + 1, values, result, error);
}

WEYL_ADAPT_OPTIONS(compare)
WEYL_ADAPT_FREE(compare)

const weyl_schema weyl_compare_schema = {WEYL_JOB(compare, 2), WEYL_OPTIONS(compare, options),
                                         .release = release};
