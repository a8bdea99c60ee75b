// Reading a matrix that may be paged, without making much of it resident.
#pragma once

#include "base/matrix.h"
#include "os/regions.h"

enum { WEYL_TILE_BYTES = 64 << 10 };

/// How one thread gets the rows of a matrix that may be paged.
typedef struct {
    weyl_walk walk;
    /// If it is paged and stored by columns, room for a copy of many rows; else it has no data.
    weyl_matrix strip;
    int64_t first, end; ///< The rows that `strip` holds.
} weyl_paged_reader;

/// Prepares one of `parts` readers, each of which is asked for up to `height` rows at a time.
weyl_status weyl_alloc_paged_reader(weyl_matrix data, int64_t height, int parts,
                                    weyl_scratch *scratch, weyl_paged_reader *reader,
                                    weyl_error *error);

/// The `count` rows of `data` from `first` on, where they are best read. The thread stops at `end`.
weyl_matrix weyl_paged_rows(weyl_paged_reader *reader, weyl_matrix data, int64_t first,
                            int64_t count, int64_t end);

/** The region of `lines`, if they are short runs that lie far apart in paged memory, and so are
 * better copied from its file; else NULL. Such a run has at most WEYL_TILE_BYTES. */
const weyl_region *weyl_region_for_pread(weyl_matrix lines, int threads);

/// The rows of `block`, whose entries are next to each other.
static inline weyl_runs weyl_runs_of(weyl_matrix block) {
    const int64_t size = (int64_t)weyl_type_size(block.type);
    return (weyl_runs){block.data, block.rows, block.cols * size, block.row_stride * size};
}

/// What paging adds to a pass along the longer side of `view`. 0 for ordinary memory.
double weyl_paged_seconds_per_byte(weyl_matrix view);
