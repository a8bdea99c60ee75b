// Horn's parallel analysis (1965), against the 95th percentile of chance (Glorfeld 1995).
#pragma once

#include "operator/operator.h"

/** Counts the leading eigenvalues of the correlation matrix that exceed those of independent normal
 * columns. Constant columns are left out. `*rank` is -1 if too little is left. `a` is finite. */
weyl_status weyl_parallel_rank(weyl_job *job, weyl_operator a, int64_t *rank);
