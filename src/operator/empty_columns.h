// Columns without any value, such as land in a map of the sea, which a fit leaves out.
#pragma once

#include "base/job.h"
#include "base/memory.h"

/// Both lists ascend.
typedef struct {
    int64_t *kept, *empty;
    int64_t empty_count;
} weyl_column_split;

/// If some columns of `*x` are empty, but not all, it becomes a copy of the others.
weyl_status weyl_drop_empty_columns(weyl_job *job, weyl_scratch *keep, weyl_matrix *x,
                                    weyl_column_split *split);

/// Says how many were left out, if any were.
weyl_status weyl_note_empty_columns(weyl_notes *notes, weyl_scratch *keep, int64_t count,
                                    weyl_error *error);
