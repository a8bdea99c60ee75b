// Matching a table's lines by name: to another table's, or to a model's.
#pragma once

#include "io/table/table.h"

/** The numbers of `table`, with its rows in the order of `lead` if both have labels. A copy, if one
 * is needed, and a note of it belong to `table`. */
weyl_status cli_match_rows(weyl_table *table, const weyl_table *lead, weyl_matrix *rows,
                           weyl_error *error);

/** Narrows `numbers`, which has the columns of `table`, to the `count` that a model needs.
 * @param names   The model's, or NULL.
 * @param places  Receives each one's column in the table, or NULL if they are all, in order. */
weyl_status cli_match_columns(weyl_table *table, const char *const *names, int64_t count,
                              weyl_matrix *numbers, const int64_t **places, weyl_error *error);

/** The numbers of `table`, a covariance or one line of variances, for the `count` lines that have
 * `names`. They go by position unless both sides have names and share some. */
weyl_status cli_match_covariance(weyl_table *table, const char *const *names, int64_t count,
                                 weyl_matrix *covariance, weyl_error *error);
