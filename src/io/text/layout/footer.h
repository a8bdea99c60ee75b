// Rows under a table that sum it up, such as Total or Mean.
#pragma once

#include "io/table.h"

/// Leaves them out of the matrix of a text table, with a note.
weyl_status weyl_drop_footer(weyl_table *table, weyl_error *error);
