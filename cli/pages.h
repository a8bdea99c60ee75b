// --report and --plot.
#pragma once

#include "io/table.h"
#include "schema/jobs.h"

/// Writes those that were asked for.
weyl_status cli_write_pages(const weyl_table *inputs, int input_count, const weyl_schema *type,
                            const void *record, weyl_error *error);
