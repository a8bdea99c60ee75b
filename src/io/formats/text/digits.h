// Whole numbers that a double may round, such as long IDs, kept as they were written.
#pragma once

#include "io/cells/fields.h"
#include "io/table/frame.h"
#include "io/table/table.h"

/// Sets the frame's `digits` and the table's `rounded`, once the rows from `body` on are parsed.
weyl_status weyl_keep_digits(weyl_cursor body, weyl_frame *frame, weyl_table *table, weyl_job *job);
