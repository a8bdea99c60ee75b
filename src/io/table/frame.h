// What a text table holds besides its numbers.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct weyl_frame {
    int64_t width; ///< Columns in the file.
    int64_t header_rows;
    const char **header;      ///< header_rows x width.
    const char *const *names; ///< The row of `header` that names the columns, or NULL.
    bool header_is_comment;   ///< It began with "# ", as NumPy writes it.
    const char ***text;       ///< Per column: its cells, or NULL if it is in the matrix.
    /// Per column: its whole numbers from 2^53 up, as written. NULL, at any level, for none.
    const char ***digits;
    bool *labels;   ///< Per column: whether it holds text or labels, whatever --columns says.
    bool chosen;    ///< By --columns.
    int64_t *lines; ///< Per row: the line on which it starts.
    char delimiter;
} weyl_frame;
