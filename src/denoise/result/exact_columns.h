// Columns that cannot hold the noise which a fit without a floor assumes. They are kept as they
// are.
#pragma once

#include "denoise/fit/candidate.h"
#include "denoise/result/factors.h"

typedef struct {
    int64_t count, *cols;
} weyl_exact_columns;

/// Those that vary less than the noise would make them, or that have only two values.
weyl_status weyl_find_exact_columns(const weyl_problem *problem, const weyl_candidate *candidate,
                                    weyl_exact_columns *exact);

/// Makes each a component of its own. The left vectors must not be lazy.
weyl_status weyl_keep_exact_columns(const weyl_problem *problem, const weyl_candidate *candidate,
                                    weyl_exact_columns exact, weyl_factors *factors);
