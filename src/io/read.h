// Reading a table from a file of any format.
#pragma once

#include "io/table/table.h"

/** Reads the file or 10x folder at `path`, or standard input for "-". The contents decide the
 * format. Messages begin with the file's name. `options` and `run` may be NULL. On failure `table`
 * is zeroed, and freeing it is harmless. */
weyl_status weyl_read_table(const char *path, const weyl_read_options *options, const weyl_run *run,
                            weyl_table *table, weyl_error *error);

/// weyl_read_table for bytes in memory, which must outlive `table`.
weyl_status weyl_read_bytes(const void *bytes, size_t size, const weyl_read_options *options,
                            const weyl_run *run, weyl_table *table, weyl_error *error);

/// Whether `output`, which may be NULL, is under any name a file that reading `input` uses.
bool weyl_overwrites_input(const char *output, const char *input);
