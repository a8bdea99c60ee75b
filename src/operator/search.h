// For backends: collecting the entries whose residual is large, on several threads.
#pragma once

#include <math.h>

#include "operator/operator.h"

struct weyl_search {
    weyl_job *job;
    weyl_matrix left, right; ///< The residual is the adjusted matrix less left' right.
    double limit;
    bool with_nan;
    struct weyl_hits *hits;
};

static inline bool weyl_is_hit(const weyl_search *search, double residual) {
    return search->with_nan ? !(fabs(residual) <= search->limit) : fabs(residual) > search->limit;
}

/// The hits of a row must come with ascending columns, by call and then by part.
void weyl_add_hit(weyl_search *search, int part, int64_t row, int64_t col, double residual);

/// weyl_parallel, for parts that add hits.
weyl_status weyl_search_in_parts(weyl_search *search, int parts, weyl_part_function *function,
                                 void *context);

weyl_status weyl_run_search(const weyl_operator *a, weyl_search *search, weyl_scratch *keep,
                            weyl_mask *found);
