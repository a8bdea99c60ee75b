// --report and --plot.
#pragma once

#include "io/table.h"
#include "report/fields.h"

/// Refuses a name that cannot be written, or that another file of this command has.
weyl_status cli_check_pages(const char *const *operands, weyl_error *error);

/// Writes those that were asked for.
weyl_status cli_write_pages(const weyl_table *inputs, int input_count, const weyl_record_type *type,
                            const void *record, weyl_error *error);

/// Whether one of them goes to standard output.
bool cli_page_is_standard(void);
