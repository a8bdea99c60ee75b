// Writing a matrix to a file, a block of rows at a time.
#pragma once

#include "io/access/writer.h"

/** Checks, before any work, that `path` can be written and that its extension names a format that
 * can hold the result. `input` is NULL, or the table that was read. */
weyl_status weyl_check_table_output(const char *path, const weyl_table *input, weyl_error *error);

/// Refuses an output, unless NULL, that could not hold the input's whole numbers as they came.
weyl_status weyl_check_exact_output(const char *path, const weyl_table *input, weyl_error *error);

/// Whether the format of `path` has room for the names of columns.
bool weyl_output_has_names(const char *path);

/** Writes `path` whole or not at all, in the format of its extension. "-" is standard output, which
 * like a device or pipe gets a text table. `run` may be NULL. */
weyl_status weyl_write_table(const char *path, const weyl_rows *rows, const weyl_run *run,
                             weyl_error *error);

/// Writes a 3-D array of `count` matrices, whose rows follow each other in `rows` as in the file.
weyl_status weyl_write_stack(const char *path, const weyl_rows *rows, int64_t count,
                             const weyl_run *run, weyl_error *error);
