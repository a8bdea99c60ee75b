// The labels by which --color paints a report's rows.
#pragma once

#include "io/table/table.h"

/// Sets `table->colors` to the column that has this name, or this number from 1.
weyl_status cli_choose_colors(const char *column, weyl_table *table, weyl_error *error);
