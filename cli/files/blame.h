// Putting the file, and the place in it, into the message of a fault.
#pragma once

#include "io/table/table.h"

/// Passes on the status of a computation on `table`.
weyl_status cli_blame(const weyl_table *table, weyl_status status, weyl_error *error);

/// The same for two or more tables, whose rows may have been reordered.
weyl_status cli_blame_among(const weyl_table *tables, int count, bool allows_gaps,
                            weyl_status status, weyl_error *error);

/// Refuses the first infinity, or NaN unless it `allows_gaps`, in the columns at `places` or in
/// all.
weyl_status cli_refuse_nonfinite(const weyl_table *table, const int64_t *places, int64_t count,
                                 bool allows_gaps, weyl_error *error);

/// Fails if this entry is not finite.
weyl_status cli_refuse_entry(const weyl_table *table, int64_t row, int64_t col, weyl_error *error);
