// Any described result as JSON.
#pragma once

#include "io/table/table.h"
#include "schema/jobs.h"

/// Prints one object, without the bulky fields. Its notes begin with those of the `inputs`.
weyl_status cli_print_json(FILE *out, const weyl_table *inputs, int input_count,
                           const weyl_schema *type, const void *record, weyl_error *error);
