// A command's last step: its pages, and its summary or JSON.
#pragma once

#include "io/table.h"
#include "report/fields.h"

/// Writes the pages that were asked for, and then does cli_tell.
weyl_status cli_present(const weyl_table *inputs, int input_count, const weyl_record_type *type,
                        const void *record, weyl_error *error);

/// Says what was read (`inputs` may be empty), what was found and what was written.
weyl_status cli_tell(const weyl_table *inputs, int input_count, const weyl_record_type *type,
                     const void *record, weyl_error *error);
