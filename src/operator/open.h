// The operator of a caller's input. What it needs is taken from `keep`.
#pragma once

#include "operator/sparse/sparse.h"
#include "operator/stream/stream.h"

/// Dense, or a stream where `y` is paged and one pass for its Gram matrix saves time.
weyl_status weyl_open_matrix(weyl_job *job, weyl_matrix y, weyl_scratch *keep, weyl_operator *a);

/// Checks `blocks`. With `workers`, which may be NULL, it needs no `read`.
weyl_status weyl_open_blocks(weyl_job *job, const weyl_blocks *blocks, const weyl_workers *workers,
                             weyl_scratch *keep, weyl_operator *a);

/// Copies `from`, which is stored by columns, to `to` in C order, reading each page once.
weyl_status weyl_copy_to_row_major(weyl_job *job, weyl_matrix from, weyl_matrix to);
