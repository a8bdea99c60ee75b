// What the writer of each format is given.
#pragma once

#include "base/job.h"
#include "io/table/table.h"
#include "os/command/output.h"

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

typedef struct {
    const weyl_rows *rows;
    weyl_axes array;                ///< What `rows` is folded into, in a format that holds arrays.
    int input_axes[WEYL_MOST_AXES]; ///< For each of its axes, that of the input, or -1.
    const char *const *labels[WEYL_MOST_AXES]; ///< Along each, or NULL.
    const char *name;                          ///< Of the array: a valid name in any format.
    bool transposed;                           ///< The file gets the transpose of `rows`.
    char delimiter;
    bool gzip;
    const char *preamble; ///< Text that the file starts with, or NULL.
    weyl_output *output;
    weyl_job job;
} weyl_writer;

weyl_status weyl_write_market(weyl_writer *writer);
weyl_status weyl_write_matlab(weyl_writer *writer);
weyl_status weyl_write_netcdf(weyl_writer *writer);
weyl_status weyl_write_npy(weyl_writer *writer);
weyl_status weyl_write_text(weyl_writer *writer);

/// Takes the entries from `first` on, as one column that it may change.
typedef weyl_status weyl_run_writer(void *context, int64_t first, const weyl_matrix *run);

/** Gives `put` the entries of the writer's array, in Fortran or C order. Unless that is the order
 * of the rows, the whole array is held, in a temporary file if need be. */
weyl_status weyl_write_runs(weyl_writer *writer, bool fortran, weyl_run_writer *put, void *context);

/// A weyl_run_writer that appends to the output of the weyl_writer in `context`.
weyl_status weyl_put_bytes(void *context, int64_t first, const weyl_matrix *run);

/// Room for as many rows as make about `entries` entries.
weyl_status weyl_alloc_block(weyl_writer *writer, int64_t entries, weyl_scratch *scratch,
                             weyl_matrix *block);

/// Fills `block` from row `first` on, and shortens it if the rows run out.
weyl_status weyl_fill_block(weyl_writer *writer, int64_t first, weyl_matrix *block);

/// A `fill` function that copies from the weyl_stack in `context`, matrix after matrix.
weyl_status weyl_copy_rows(void *context, int64_t first_row, const weyl_matrix *block,
                           weyl_error *error);
