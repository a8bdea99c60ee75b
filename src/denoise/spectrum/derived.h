// Columns that are combinations of the others, such as a total or a mean.
#pragma once

#include "operator/operator.h"

/** For a tall matrix with these descending singular values, finds `*count` columns whose removal
 * leaves the others independent, and sets their `marks`, which start false. */
weyl_status weyl_find_derived_columns(weyl_job *job, weyl_operator a, const double *values,
                                      bool *marks, int64_t *count);
