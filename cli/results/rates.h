// Writing the rates of counts, a block of rows at a time.
#pragma once

#include "io/table/table.h"
#include "weyl/denoise.h"

/// Writes the rates of `input`, to which `model` was fitted, to `path` unless that is NULL.
weyl_status cli_write_rates(const char *path, const weyl_table *input,
                            const weyl_denoise_result *model, weyl_error *error);
