// Matching the rows of two tables by label, and a table's columns to a model's by name.
#pragma once

#include "io/table.h"

/** The numbers of `table`, with its rows in the order of `lead` if both have labels. A copy, if one
 * is needed, and a note of it belong to `table`. */
weyl_status cli_match_rows(weyl_table *table, const weyl_table *lead, weyl_matrix *rows,
                           weyl_error *error);

/** Narrows `numbers`, which has the columns of `table`, to the `count` that a model needs.
 * @param names   The model's, or NULL.
 * @param places  Receives each one's column in the table, or NULL if they are all, in order. */
weyl_status cli_match_columns(weyl_table *table, const char *const *names, int64_t count,
                              weyl_matrix *numbers, const int64_t **places, weyl_error *error);

/// Refuses the first entry that is not finite, in the columns at `places` or in all.
weyl_status cli_refuse_gaps(const weyl_table *table, const int64_t *places, int64_t count,
                            weyl_error *error);

/// Fails if this entry is not finite, naming its place in the file.
weyl_status cli_refuse_entry(const weyl_table *table, int64_t row, int64_t col, weyl_error *error);
