// A command's input and output files.
#pragma once

#include "io/npz_model.h"
#include "io/write.h"

/// Declares a table that is freed when its scope ends.
#define CLI_TABLE(name) __attribute__((cleanup(weyl_table_free))) weyl_table name = {0}

/// Reads `path` under the input options. An output that cannot be written is refused first.
weyl_status cli_read(const char *path, weyl_table *table, weyl_error *error);

/// cli_read, refusing a stack.
weyl_status cli_read_matrix(const char *path, weyl_table *table, weyl_error *error);

/// Refuses an output or a saved model that would replace `input`.
weyl_status cli_protect(const char *input, weyl_error *error);

/// Passes on the status of a computation on `table`, with the file and place put in its message.
weyl_status cli_blame(const weyl_table *table, weyl_status status, weyl_error *error);

/// Call it before writing any file. An interrupt then cancels the run that it returns.
weyl_run cli_begin_writing(const char *path);

/// Writes the output, if one was asked for.
weyl_status cli_write(const weyl_rows *rows, weyl_error *error);

/** Whether `output`, which may be NULL, is the existing file `path` under any name. "-" as `path`
 * stands for `descriptor`. With standard input's, only a regular file counts. */
bool cli_writes_to(const char *output, const char *path, int descriptor);

/// Saves the model, if that was asked for.
weyl_status cli_save(const weyl_record_type *type, const void *record,
                     const weyl_model_names *names, weyl_error *error);
weyl_status cli_save_arrays(const weyl_npz *file, weyl_error *error);

/// Fills `names` with `prefix` and the numbers from 1, for new columns.
weyl_status cli_number_names(weyl_scratch *keep, const char *prefix, int64_t count,
                             const char **names, weyl_error *error);

/// Whether the output goes where the summary otherwise would.
bool cli_output_is_standard(void);
