// The checks that every use of a fitted model makes.
#pragma once

#include "weyl/denoise.h"

weyl_status weyl_check_model(const weyl_denoise_result *model, weyl_error *error);

/// `name` is as in "the output".
weyl_status weyl_check_shape(const weyl_matrix *a, const char *name, int64_t rows, int64_t cols,
                             weyl_error *error);

/// Refuses rows that have not the model's columns.
weyl_status weyl_check_new_rows(const weyl_denoise_result *model, const weyl_matrix *y,
                                weyl_error *error);
