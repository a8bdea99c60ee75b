// Small systems of linear equations.
#pragma once

#include "base/matrix.h"

/** Replaces B by A^-1 B in `system` = [A | B], doubles with contiguous rows, and destroys A. If a
 * pivot is zero its unknown is 0 and the status is WEYL_ERR_DATA, without a message. */
weyl_status weyl_solve_small(weyl_matrix system);
