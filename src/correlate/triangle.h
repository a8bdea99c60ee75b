// The R of a QR factorisation of columns whose lengths are at most 1.
#pragma once

#include "linalg/operator.h"

/** Adds the rows of `a` to the upper triangle `r` (doubles, contiguous rows), so that R'R gains
 * A'A. It reads `a` once, on all the job's threads. */
weyl_status weyl_add_rows(weyl_job *job, const weyl_operator *a, weyl_matrix r);
