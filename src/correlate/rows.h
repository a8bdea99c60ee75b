// Tables whose rows fall short: those with gaps, and those that are too few.
#pragma once

#include "correlate/columns.h"

/** Replaces the `data` of tables with the same rows by copies of the rows that have no gap in any,
 * if some have. It refuses infinity, and fewer than `fewest` complete rows. Tables without columns
 * are passed over.
 * @param left_out  Receives the number of rows with gaps. */
weyl_status weyl_keep_complete_rows(weyl_job *job, weyl_scratch *keep, weyl_named_table *tables,
                                    int count, int64_t fewest, int64_t *left_out);

/// Says how many rows were left out, if any were.
weyl_status weyl_note_incomplete_rows(weyl_job *job, weyl_scratch *keep, weyl_notes *notes,
                                      int64_t used, int64_t left_out);

typedef struct {
    char text[200];
} weyl_hint;

/// A sentence and a space for a table with far more columns than rows; otherwise "".
weyl_hint weyl_hint_to_transpose(int64_t rows, int64_t cols);

/// The same sentence as a note.
weyl_status weyl_note_if_wide(weyl_job *job, weyl_scratch *keep, weyl_notes *notes, int64_t rows,
                              int64_t cols);
