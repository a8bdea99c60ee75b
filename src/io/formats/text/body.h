// The data rows of a text table, counted and parsed in pieces on all threads.
#pragma once

#include "base/job.h"
#include "base/memory.h"
#include "io/cells/cell.h"
#include "io/cells/fields.h"
#include "io/table/frame.h"

typedef struct {
    weyl_cursor start;
    int64_t rows;
    weyl_skipped skipped;
    struct weyl_text_piece *pieces;
    int64_t piece_count;
} weyl_body;

/// Counts the rows from `start` on.
weyl_status weyl_split_body(weyl_cursor start, weyl_scratch *scratch, weyl_job *job,
                            weyl_body *body);

/** Fills `numbers` (C order) and the frame's `lines`, and points each cell of the frame's `text`
 * at its field in the file. Fails with the first row or cell that is at fault. */
weyl_status weyl_parse_body(const weyl_body *body, weyl_number_style style, weyl_frame *frame,
                            const weyl_matrix *numbers, weyl_job *job);

/// Fails unless the row at `row` has a field for each column, and any further ones are empty.
weyl_status weyl_check_width(weyl_cursor row, const weyl_frame *frame, weyl_error *error);
