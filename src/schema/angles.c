// Principal angles.
#include "schema/adapt.h"

typedef weyl_angles_result result_type;

static const weyl_field options[] = {{0}};

static const weyl_field fields[] = {
    {WEYL_FIELD(result_type, rows, INTEGER)},
    {WEYL_FIELD(result_type, cols, INTEGER)},
    {WEYL_FIELD(result_type, rank_a, INTEGER)},
    {WEYL_FIELD(result_type, rank_b, INTEGER)},
    {WEYL_FIELD(result_type, count, INTEGER)},
    {WEYL_VECTOR(result_type, angles, REALS, count)},
    {WEYL_FIELD(result_type, sin_theta, REAL)},
    {WEYL_FIELD(result_type, notes, NOTES)},
    {0},
};

static weyl_status compute(const weyl_data *data, const void *values, void *result,
                           weyl_error *error) {
    return weyl_angles(data->matrices, data->matrices + 1, values, result, error);
}

WEYL_ADAPT_FREE(angles)

const weyl_schema weyl_angles_schema = {WEYL_JOB(angles, 2), WEYL_RUN_OPTIONS(options),
                                        .release = release};
