// Writing a matrix to a file, a block of rows at a time.
#pragma once

#include "io/table.h"

/// A matrix to write, whose rows are computed on request.
typedef struct {
    weyl_type type;
    int64_t rows, cols;
    /// Fills `block` (C order, `cols` wide) with the rows from `first_row` on, perhaps repeatedly.
    weyl_status (*fill)(void *context, int64_t first_row, const weyl_matrix *block,
                        weyl_error *error);
    void *context;
    /** The table that these rows stand for, or NULL. Without `col_names` the shapes are equal, and
     * the output has that file's header, labels, text columns and orientation. */
    const weyl_table *like;
    /// Names of new columns, such as scores, or NULL. They follow the labels and text of `like`.
    const char *const *col_names;
} weyl_rows;

/** Checks, before any work, that `path` can be written and that its extension names a format that
 * can hold the result. `input` is NULL, or the table that was read (a stack needs .npy). */
weyl_status weyl_check_table_output(const char *path, const weyl_table *input, weyl_error *error);

/// Whether the format of `path` has room for the names of columns.
bool weyl_output_has_names(const char *path);

/** Writes `path` whole or not at all, in the format of its extension. "-" is standard output, which
 * like a device or pipe gets a text table. `run` may be NULL. */
weyl_status weyl_write_table(const char *path, const weyl_rows *rows, const weyl_run *run,
                             weyl_error *error);

/// Writes a 3-D .npy of `count` matrices, whose rows follow each other in `rows`.
weyl_status weyl_write_stack(const char *path, const weyl_rows *rows, int64_t count,
                             const weyl_run *run, weyl_error *error);
