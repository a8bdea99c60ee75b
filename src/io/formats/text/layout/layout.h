// Where a text table starts, below its titles, and which rows are its header and footer.
#pragma once

#include "io/access/reader.h"
#include "io/cells/fields.h"
#include "io/formats/text/layout/markers.h"
#include "io/table/frame.h"

typedef struct {
    weyl_cursor body;   ///< Where the data begins.
    bool unnamed_first; ///< The header has no field for the first column, as R writes it.
    weyl_stated_size stated;
} weyl_layout;

/// Fills the frame's width, delimiter and header. The delimiter of `start` may be 0, for unknown.
weyl_status weyl_find_layout(weyl_reader *reader, weyl_cursor start, weyl_frame *frame,
                             weyl_layout *layout);

/// Leaves rows that sum the table up, such as Total or Mean, out of its matrix, with a note.
weyl_status weyl_drop_footer(weyl_table *table, weyl_error *error);

/// Refuses a table in long form, and says how to pivot it.
weyl_status weyl_check_long_form(weyl_reader *reader);

/// Refuses a field that has an open quote or is not UTF-8. `names` may be NULL.
weyl_status weyl_check_field(const weyl_text_field *field, int64_t line, int64_t col,
                             const char *const *names, weyl_error *error);
