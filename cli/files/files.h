// A command's input and output files.
#pragma once

#include "io/formats/numpy/npz_model.h"
#include "io/write.h"

/// Declares a table that is freed when its scope ends.
#define CLI_TABLE(name) __attribute__((cleanup(weyl_table_free))) weyl_table name = {0}

/// Reads `path` under the input options. An output that cannot be written is refused first.
weyl_status cli_read(const char *path, weyl_table *table, weyl_error *error);

/// cli_read, refusing a stack.
weyl_status cli_read_matrix(const char *path, weyl_table *table, weyl_error *error);

/// Refuses an input option that none of the files that shared it had a use for.
weyl_status cli_refuse_idle_reading(const weyl_table *tables, int count, weyl_error *error);

/// Call it before writing any file. An interrupt then cancels the run that it returns.
weyl_run cli_begin_writing(const char *path);

/// Writes the output, if one was asked for.
weyl_status cli_write(const weyl_rows *rows, weyl_error *error);

/// Saves the model, if that was asked for, with the axes of `input` unless that is NULL.
weyl_status cli_save(const weyl_schema *type, const void *record, const weyl_model_names names,
                     const weyl_table *input, weyl_error *error);
weyl_status cli_save_arrays(const weyl_npz *file, weyl_error *error);
