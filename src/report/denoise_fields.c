#include "report/denoise.h"

#include "report/certificate.h"
#include "weyl/stack.h"

static const weyl_field denoise_fields[] = {
    {WEYL_FIELD(weyl_denoise_result, rows, INTEGER)},
    {WEYL_FIELD(weyl_denoise_result, cols, INTEGER)},
    {WEYL_FIELD(weyl_denoise_result, rank, INTEGER)},
    {WEYL_FIELD(weyl_denoise_result, sigma, REAL)},
    {WEYL_FIELD(weyl_denoise_result, noise, NAME), .names = weyl_noise_names},
    {WEYL_FIELD(weyl_denoise_result, rule, NAME), .names = weyl_rule_names},
    {WEYL_FIELD(weyl_denoise_result, solver, NAME), .names = weyl_solver_names},
    {WEYL_FIELD(weyl_denoise_result, passes, INTEGER)},
    {WEYL_FIELD(weyl_denoise_result, threshold, REAL)},
    {WEYL_FIELD(weyl_denoise_result, fit, NAME), .names = weyl_fit_names},
    {WEYL_FIELD(weyl_denoise_result, missing, INTEGER)},
    {WEYL_VECTOR(weyl_denoise_result, observed, REALS, rank)},
    {WEYL_VECTOR(weyl_denoise_result, s, REALS, rank)},
    {WEYL_FIELD(weyl_denoise_result, expected_mse, REAL)},
    {WEYL_VECTOR(weyl_denoise_result, left_cosines, REALS, rank)},
    {WEYL_VECTOR(weyl_denoise_result, right_cosines, REALS, rank)},
    {WEYL_FIELD(weyl_denoise_result, symmetric, BOOL)},
    {WEYL_VECTOR(weyl_denoise_result, eigenvalues, REALS, rank)},
    {WEYL_FIELD(weyl_denoise_result, bounds, RECORD), .record = &weyl_certificate_record},
    {WEYL_VECTOR(weyl_denoise_result, row_noise, REALS, rows)},
    {WEYL_VECTOR(weyl_denoise_result, col_noise, REALS, cols)},
    {WEYL_FIELD(weyl_denoise_result, notes, NOTES)},
    {WEYL_FIELD(weyl_denoise_result, u, MATRIX), .bulky = true},
    {WEYL_FIELD(weyl_denoise_result, vt, MATRIX), .bulky = true},
    {WEYL_FIELD(weyl_denoise_result, projection, MATRIX), .bulky = true},
    {WEYL_VECTOR(weyl_denoise_result, mean, REALS, cols), .bulky = true},
    {WEYL_FIELD(weyl_denoise_result, unchanged, MATRIX), .bulky = true},
    {0},
};

const weyl_record_type weyl_denoise_record = {"denoise", denoise_fields, weyl_summarise_denoise};

static const weyl_field stack_fields[] = {
    {WEYL_FIELD(weyl_stack_result, count, INTEGER)},
    {WEYL_FIELD(weyl_stack_result, rows, INTEGER)},
    {WEYL_FIELD(weyl_stack_result, cols, INTEGER)},
    {WEYL_FIELD(weyl_stack_result, largest_rank, INTEGER)},
    {WEYL_VECTOR(weyl_stack_result, rank, INTEGERS, count)},
    {WEYL_VECTOR(weyl_stack_result, sigma, REALS, count)},
    {WEYL_FIELD(weyl_stack_result, noise, NAME), .names = weyl_noise_names},
    {WEYL_FIELD(weyl_stack_result, rule, NAME), .names = weyl_rule_names},
    {WEYL_FIELD(weyl_stack_result, solver, NAME), .names = weyl_solver_names},
    {WEYL_VECTOR(weyl_stack_result, threshold, REALS, count)},
    {WEYL_VECTOR(weyl_stack_result, fit, NAMES, count), .names = weyl_fit_names},
    {WEYL_FIELD(weyl_stack_result, missing, INTEGER)},
    {WEYL_VECTOR(weyl_stack_result, expected_mse, REALS, count)},
    {WEYL_FIELD(weyl_stack_result, notes, NOTES)},
    {0},
};

const weyl_record_type weyl_stack_record = {"stack", stack_fields, weyl_summarise_stack};
