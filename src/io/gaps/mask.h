// Keeping the mask of a field: a point that has no value in the input, such as land in a sea
// temperature, gets none in the output.
#pragma once

#include "io/access/writer.h"

/// Says how many columns of an unfolded array have no values.
weyl_status weyl_note_mask(weyl_table *table, weyl_error *error);

/** Makes `masked` the same as `rows`, but with NaN in the rows and columns that are wholly missing
 * from `rows->like`. In a stack these are the entries that every matrix lacks. */
weyl_status weyl_keep_mask(const weyl_rows *rows, weyl_scratch *scratch, weyl_rows *masked,
                           weyl_error *error);
