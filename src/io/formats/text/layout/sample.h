// The first rows of a text file, split by the delimiter that suits them best.
#pragma once

#include "base/memory.h"
#include "io/cells/cell.h"
#include "io/cells/fields.h"

enum { WEYL_SAMPLE_ROWS = 256, WEYL_SAMPLE_COLS = 256 };

typedef struct {
    weyl_cursor start;
    const char *comment; ///< The last one since the previous row, or NULL.
    int64_t width;
    int64_t filled;         ///< The width without the empty fields at the end.
    int64_t seen;           ///< Fields that were classified.
    int64_t numbers, words; ///< Among those.
    weyl_cell *cells;
} weyl_sample_row;

typedef struct {
    weyl_sample_row *rows;
    int64_t count;
    int64_t width;          ///< The usual one.
    int64_t usual_rows;     ///< Those of that width.
    int64_t numbers, words; ///< In those rows.
} weyl_sample;

/// Samples the text at `start`, whose delimiter is 0 if it is to be found.
weyl_status weyl_sample_text(weyl_cursor start, weyl_scratch *scratch, weyl_sample *sample,
                             weyl_error *error);
