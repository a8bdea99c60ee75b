// Passes in single precision over data in double precision, which take half the time.
#pragma once

#include "operator/operator.h"

/** An estimate, from a sample, of the share of `total` (the squared Frobenius norm) that is noise.
 * The lower it is, the more the rounding matters. 0 if `a` is not large, dense and in doubles. */
weyl_status weyl_narrow_share(weyl_job *job, const weyl_operator *a, double total, double *share);

/// How far a singular value may move: the entries' rounding, and an estimate for the sums.
double weyl_narrow_rounding(double total);

/** The norm of the sums of squares of a Gram matrix's panels, over their total. Their rounding
 * averages out by this factor, which is 1 if one panel holds everything. */
double weyl_panel_share(const double *row_squares, int64_t rows, double total);

typedef struct {
    weyl_operator first; ///< A product with this one fills the copy.
    weyl_operator copy;  ///< No `backend` if there is no copy.
} weyl_narrow_copy;

/// Takes room for a copy of an operator that has a narrow share, unless memory is short.
weyl_status weyl_plan_narrow_copy(weyl_job *job, const weyl_operator *a, weyl_scratch *keep,
                                  weyl_narrow_copy *plan);

/// What the memory for that copy costs, in the units of weyl_costs.
double weyl_narrow_copy_cost(const weyl_operator *a);

/// weyl_alloc_lines for what only speeds up work on `a`. Where memory is short `lines` has no rows.
weyl_status weyl_alloc_spare(weyl_job *job, weyl_scratch *keep, const weyl_operator *a,
                             weyl_type type, int64_t count, int64_t length, weyl_matrix *lines);
