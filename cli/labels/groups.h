// A column that says which rows belong together.
#pragma once

#include "io/table/table.h"

/** Finds `column`, a name or a number from 1 in the first table, and takes it out of the numbers of
 * every table that has it. `groups` gets a code for each row of `lead`, NaN for an empty cell. */
weyl_status cli_take_groups(weyl_table *tables, int count, weyl_table *lead, const char *column,
                            weyl_matrix *groups, weyl_error *error);
