// The largest singular value that noise with given line sums could have along a pair of vectors.
#pragma once

#include "base/matrix.h"

/** sqrt(sum u_i^2 r_i) + sqrt(sum v_j^2 c_j), for one row u and one row v, and sums of squares r
 * and c. For white noise it is the usual edge. No matrix whose non-zeros form a forest has u'Yv
 * above it: split the sum by which end of an edge is the parent, and use Cauchy-Schwarz on each
 * half. */
double weyl_local_edge(const weyl_matrix pair[2], double *const sums[2]);

/// Takes a component, whose singular value has this square, out of the sums.
void weyl_take_from_lines(const weyl_matrix pair[2], double square, double *const sums[2]);
