// Denoising a stack of matrices. Its factors are not fields: weyl_stack_factors gives them.
#include "schema/adapt.h"

typedef weyl_stack_result result_type;

static const weyl_field fields[] = {
    {WEYL_FIELD(result_type, count, INTEGER), .required = true},
    {WEYL_FIELD(result_type, rows, INTEGER), .required = true},
    {WEYL_FIELD(result_type, cols, INTEGER), .required = true},
    {WEYL_FIELD(result_type, largest_rank, INTEGER), .required = true},
    {WEYL_VECTOR(result_type, rank, INTEGERS, count), .required = true},
    {WEYL_VECTOR(result_type, sigma, REALS, count), .required = true},
    {WEYL_FIELD(result_type, noise, NAME), .names = weyl_noise_names, .required = true},
    {WEYL_FIELD(result_type, rule, NAME), .names = weyl_rule_names, .required = true},
    {WEYL_FIELD(result_type, solver, NAME), .names = weyl_solver_names, .required = true},
    {WEYL_VECTOR(result_type, threshold, REALS, count), .required = true},
    {WEYL_VECTOR(result_type, fit, NAMES, count), .names = weyl_fit_names, .required = true},
    {WEYL_FIELD(result_type, missing, INTEGER)},
    {WEYL_VECTOR(result_type, expected_mse, REALS, count), .required = true},
    {WEYL_FIELD(result_type, notes, NOTES)},
    {WEYL_VECTOR(result_type, noises, NAMES, count), .names = weyl_noise_names},
    {WEYL_VECTOR(result_type, outlier_counts, INTEGERS, count)},
    {0},
};

static const weyl_field labels[] = {
    {WEYL_LABELS(result_type, col_names, cols)}, {WEYL_LABELS(result_type, row_names, rows)}, {0}};

static weyl_status compute(const weyl_data *data, const void *values, void *result,
                           weyl_error *error) {
    return weyl_denoise_stack(data->stack, values, result, error);
}

WEYL_ADAPT_OPTIONS(denoise)
WEYL_ADAPT_FREE(stack)

const weyl_schema weyl_stack_schema = {WEYL_JOB(stack, 1),
                                       WEYL_OPTIONS(denoise, weyl_denoise_option_table),
                                       .release = release, .labels = labels};
