// What the reader of each format is given.
#pragma once

#include "io/source.h"
#include "io/table.h"

typedef struct {
    weyl_source source;
    weyl_read_options options; ///< With `memory` settled.
    weyl_job job;
    weyl_table *table; ///< To be filled as the file has it: transposing comes afterwards.
    bool in_place;     ///< Set by a reader whose matrix points into `source`.
} weyl_reader;

weyl_status weyl_read_npy(weyl_reader *reader);
weyl_status weyl_read_text(weyl_reader *reader);

/// weyl_read_table for bytes in memory, which must outlive `table`.
weyl_status weyl_read_bytes(const void *bytes, size_t size, const weyl_read_options *options,
                            const weyl_run *run, weyl_table *table, weyl_error *error);

/// Marks the columns that `list`, the text of --columns, names. `names` may be NULL.
weyl_status weyl_select_columns(const char *list, const char *const *names, int64_t count,
                                bool *selected, weyl_error *error);
