// What public functions do with their arguments before and after the work.
#pragma once

#include <string.h>

#include "base/matrix.h"

static inline void weyl_free_result(void *result, size_t size, void *memory) {
    weyl_release_kept(memory);
    memset(result, 0, size);
}

static inline weyl_status weyl_check_delta(double delta, weyl_error *error) {
    if (delta > 0 && delta < 1)
        return WEYL_OK;
    return weyl_fail(error, WEYL_ERR_ARGUMENT, "delta is %g; it must lie between 0 and 1", delta);
}

/// Refuses a shape without entries, and a rank below `least` or beyond the shape.
static inline weyl_status weyl_check_rank(int64_t rank, int64_t least, int64_t rows, int64_t cols,
                                          weyl_error *error) {
    if (rows < 1 || cols < 1)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "the shape is %" PRId64 " x %" PRId64 "; rows and cols must be 1 or more",
                         rows, cols);
    if (rank >= least && rank <= rows && rank <= cols)
        return WEYL_OK;
    return weyl_fail(error, WEYL_ERR_ARGUMENT,
                     "rank is %" PRId64 "; a %" PRId64 " x %" PRId64 " matrix allows %" PRId64
                     " to %" PRId64,
                     rank, rows, cols, least, rows < cols ? rows : cols);
}
