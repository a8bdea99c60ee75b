// Values that replace entries of a stream as its blocks are read. A table of patches has the row,
// the column and the value of one in each of its rows, in the order of the tall matrix.
#pragma once

#include "operator/operator.h"

/// The table for `mask`, whose rows are the tall matrix's columns if `transposed`.
weyl_status weyl_list_patches(weyl_job *job, const weyl_mask *mask, int64_t rows, bool transposed,
                              weyl_scratch *keep, weyl_matrix *patches);

/// The number of patches before entry (row, col).
int64_t weyl_patches_before(weyl_matrix patches, int64_t row, int64_t col);

void weyl_patch_piece(weyl_matrix patches, weyl_piece piece);

/// Replaces a block from row `first`, which is not ours to change, by a patched copy if it has any.
weyl_status weyl_patch_block(weyl_job *job, weyl_matrix patches, int64_t first, weyl_scratch *keep,
                             weyl_matrix *block);
