#pragma once

#include "io/access/reader.h"
#include "io/formats/text/layout/sample.h"

/** Narrows `text` if its last line marks an end, as "!series_matrix_table_end" does: to what lies
 * before that, and after the same line with "begin" or "start". */
weyl_status weyl_pass_markers(weyl_reader *reader, weyl_cursor *text);

/// All zeros if the file states nothing.
typedef struct {
    int64_t line, rows;
    int64_t label_columns; ///< Those before the columns that it counts.
    int64_t header_rows;   ///< Or 0 if they are not stated.
} weyl_stated_size;

/// Drops from the sample a first line that states the rows and columns, as in GCT and word2vec.
weyl_stated_size weyl_pass_size_line(weyl_sample *sample);
