// --report and --plot.
#pragma once

#include "io/table.h"
#include "report/fields.h"

/// Writes those that were asked for.
weyl_status cli_write_pages(const weyl_table *inputs, int input_count, const weyl_record_type *type,
                            const void *record, weyl_error *error);
