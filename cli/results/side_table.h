// Tables that a command writes beside its main output, such as --scores.
#pragma once

#include "io/table/table.h"

/** Writes `values` to `path` unless that is NULL. Its columns are named `prefix` and a number from
 * 1, and its rows get the labels and text of `like`, which may be NULL. */
weyl_status cli_write_numbered(const char *path, weyl_matrix values, const weyl_table *like,
                               const char *prefix, weyl_error *error);
