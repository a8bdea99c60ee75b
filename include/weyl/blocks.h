/// Matrices that are read a block at a time, and never held whole. Include weyl/weyl.h.
#ifndef WEYL_BLOCKS_H
#define WEYL_BLOCKS_H

#include "weyl/core.h"

/// A caller's own source of numbers. The last three members may be 0, for their defaults.
typedef struct {
    weyl_type type;
    int64_t rows, cols;
    /** Fills `block` (C order, of `type`) with the entries from (row, col) on, the same each time.
     * A pass asks for whole rows in order, or whole columns if there are more of those; samples ask
     * for other rectangles. Calls come one at a time, but from any thread, so that they overlap the
     * computing. Any status but WEYL_OK ends the job, with the message that it left in `error`. */
    weyl_status (*read)(void *context, int64_t row, int64_t col, const weyl_matrix *block,
                        weyl_error *error);
    void *context;
    int64_t block_bytes; ///< The size of a block, of which two are held. Default 16 MiB.
    /** A symmetric matrix, serial or heavy-tailed noise, a dense covariance and
     * resampling need the matrix whole. It is copied for them up to this size. Default 1 GiB. */
    int64_t copy_bytes;
    double bytes_per_second; ///< Of `read`. It decides what saving a pass is worth. Default 1e9.
} weyl_blocks;

#endif
