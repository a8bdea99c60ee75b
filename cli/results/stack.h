// Writing the estimates of a stack without holding them all.
#pragma once

#include "io/table/table.h"

/// Writes the output, if one was asked for, in the orientation of `input`.
weyl_status cli_write_stack(const weyl_table *input, const weyl_stack_result *result,
                            weyl_error *error);
