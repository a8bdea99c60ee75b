// The least and greatest number of each column, in one pass. It uses no operator, as the readers
// are built and fuzzed without the numerical code.
#pragma once

#include "base/job.h"
#include "base/memory.h"

/// A column without numbers has `low` above `high`.
typedef struct {
    double *low, *high;
} weyl_ranges;

/// `a` must be contiguous, by rows or by columns.
weyl_status weyl_find_ranges(weyl_job *job, weyl_matrix a, weyl_scratch *scratch,
                             weyl_ranges *ranges);
