// Whether the spread of counts about an estimate is signal that has low rank in the logarithms.
#pragma once

#include "base/job.h"
#include "base/matrix.h"

enum {
    WEYL_LOG_LINK_RANK = 32, ///< The most components. The cost grows as the fourth power of this.
    WEYL_LOG_LINK_SIDE = 4 * WEYL_LOG_LINK_RANK, ///< The most rows, and columns.
};

/** `counts`, with NaN for gaps, and their `estimate` are doubles in C order. Log rates of at most
 * `rank` leave a share of the estimate's squared residuals, and a share of its relative spread.
 * `*left` is their product, or 1 if they leave most of the squares, as with outliers. Otherwise it
 * is 0 if they predict held-out counts better than the estimate fits them. */
weyl_status weyl_test_log_link(weyl_job *job, weyl_matrix counts, weyl_matrix estimate,
                               int64_t rank, double *left);
