// Every singular value, without vectors.
#pragma once

#include "linalg/operator.h"

/// Writes the min(rows, cols) values of `a`, descending, each within 1e-10 of the largest.
weyl_status weyl_singular_values(weyl_job *job, weyl_operator a, double *values);
