// A command's last step: its summary, or JSON.
#pragma once

#include "io/table.h"
#include "report/fields.h"

/// Says what was read (`inputs` may be empty), what was found and what was written.
weyl_status cli_present(const weyl_table *inputs, int input_count, const weyl_record_type *type,
                        const void *record, weyl_error *error);
