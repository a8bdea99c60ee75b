// Principal angles between spans. Sets of vectors are rows of doubles.
#pragma once

#include "operator/operator.h"

/** The angles, ascending, between the orthonormal rows of `wide` and of `narrow`, which has no more
 * of them. */
weyl_status weyl_angles_between(weyl_job *job, weyl_matrix wide, weyl_matrix narrow,
                                double *angles);

/// Refuses two views that cannot be used, or that differ in their rows or, if `alike`, columns.
weyl_status weyl_check_pair(const weyl_matrix *a, const weyl_matrix *b, bool alike,
                            weyl_error *error);

/// weyl_open for matrix `name` of a pair, in double precision. A refusal says which it is.
weyl_status weyl_open_named(weyl_job *job, weyl_matrix y, const char *name, weyl_scratch *keep,
                            weyl_operator *a, weyl_scan *scan);
