// A command's last step: its pages, and its summary or JSON.
#pragma once

#include "io/table/table.h"
#include "schema/jobs.h"

/// Writes --report and --plot, if they were asked for.
weyl_status cli_write_pages(const weyl_table *inputs, int input_count, const weyl_schema *type,
                            const void *record, weyl_error *error);

/// Writes the pages that were asked for, and then does cli_tell.
weyl_status cli_present(const weyl_table *inputs, int input_count, const weyl_schema *type,
                        const void *record, weyl_error *error);

/// Says what was read (`inputs` may be empty), what was found and what was written.
weyl_status cli_tell(const weyl_table *inputs, int input_count, const weyl_schema *type,
                     const void *record, weyl_error *error);

/// For a job that writes no table: computes it on `matrices`, which come from `inputs`, and
/// presents it.
weyl_status cli_compute(const weyl_schema *schema, const weyl_table *inputs,
                        const weyl_data *matrices, const void *options, weyl_error *error);
