// Matching a field's variables to a model's by their coordinates.
#pragma once

#include "io/table/table.h"

/** Puts the columns of `numbers` in the order of the `fitted` axes, and sets `places` to where each
 * was, unless nothing moves. `names` are the model's, or NULL: they may be one axis's coordinates.
 */
weyl_status cli_match_coordinates(weyl_table *table, const weyl_axes *fitted,
                                  const char *const *names, weyl_matrix *numbers,
                                  const int64_t **places, weyl_error *error);
