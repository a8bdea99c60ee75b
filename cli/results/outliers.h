// The table of --outliers.
#pragma once

#include "io/table/table.h"

/// Writes a row for each outlier: its labels if `input` has any, its place, value and estimate.
weyl_status cli_write_outliers(const char *path, const weyl_table *input,
                               const weyl_denoise_result *result, weyl_error *error);
