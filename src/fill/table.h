// The caller's matrix as the methods see it: without its empty lines, in doubles of a safe size.
#pragma once

#include "fill/pattern.h"
#include "operator/finite.h"

typedef struct {
    weyl_matrix x;     ///< The entries times `unit`, with its column's mean in each gap.
    double unit;       ///< A power of two.
    int64_t *lines[2]; ///< The caller's number of each row, and of each column.
    double *means;
    double least, greatest;
    double *lower, *upper; ///< Each column's extremes, where many entries reach them; or infinite.
    weyl_pattern gaps;
} weyl_gapped_table;

/// It refuses infinity, and a matrix with nothing observed.
weyl_status weyl_open_gapped_table(weyl_job *job, weyl_matrix y, weyl_names names,
                                   weyl_scratch *keep, weyl_gapped_table *table);
