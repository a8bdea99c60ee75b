// Taking out the components mixes a line's noise with that of the others. This undoes the mixing.
#pragma once

#include "operator/operator.h"

/** Improves `logs`, the lines' log variances as the residual shows them (NaN where unknown), by
 * `sweeps` steps towards the variances that would leave that residual. */
weyl_status weyl_correct_for_leverage(weyl_job *job, weyl_matrix vectors, int sweeps, double *logs);
