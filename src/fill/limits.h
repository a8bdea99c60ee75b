// What the observed entries cannot tell: the links between separate blocks, and the values of gaps
// that are there because of those values.
#pragma once

#include "base/notes.h"
#include "fill/low_rank/model.h"

typedef struct {
    int64_t count;  ///< Sets of rows and columns that no observed entry joins.
    int64_t *of[2]; ///< For each row and column, the first column of its set; -1 if not live.
} weyl_block_set;

/// Among the live lines of a model, and for the real gaps in its pattern.
weyl_status weyl_find_blocks(const weyl_low_rank *model, weyl_scratch *keep,
                             weyl_block_set *blocks);

static inline bool weyl_is_between_blocks(const weyl_block_set *blocks, int64_t row, int64_t col) {
    return blocks->of[0][row] != blocks->of[1][col] && blocks->of[0][row] >= 0 &&
           blocks->of[1][col] >= 0;
}

/** Notes separate blocks, and gaps that plainly depend on the values. `values` has the prediction
 * for each gap, in the units of the model's operator. */
weyl_status weyl_note_limits(const weyl_low_rank *model, const weyl_block_set *blocks,
                             const double *values, weyl_notes *notes, weyl_scratch *keep);
