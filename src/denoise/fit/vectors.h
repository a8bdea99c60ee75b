// A fit's singular vectors, as its tests see them. The left ones of a tall matrix may be lazy:
// they are A x, and a profile from one pass takes their place.
#pragma once

#include "denoise/fit/candidate.h"

/// Sets the candidate's vectors after a fit.
weyl_status weyl_find_vectors(const weyl_problem *problem, weyl_candidate *candidate);

/// The same after a change of the estimate's rank, to no more than the solver has kept.
weyl_status weyl_change_rank(const weyl_problem *problem, weyl_candidate *candidate);

/// Whether lazy left vectors should remain so until the result is published.
bool weyl_left_stays_lazy(const weyl_candidate *candidate);

/// Gathers the left vectors if they are lazy.
weyl_status weyl_gather_left(weyl_job *job, weyl_candidate *candidate);

static inline bool weyl_has_lazy_left(const weyl_candidate *candidate) {
    return candidate->left_weights.data != NULL;
}

enum { WEYL_LINES_TESTED = 768 };

/// The step at which the tests of a fit sample the lines of one side.
int64_t weyl_tested_step(const weyl_candidate *candidate, int side);

/// The WEYL_ENERGIES of every `step`-th line of one side.
weyl_status weyl_line_energies(weyl_job *job, const weyl_candidate *candidate, int side,
                               int64_t step, weyl_scratch *keep, weyl_matrix *energies);

/// The line that holds more than `share` of the weight of one vector of a full fit, or -1.
int64_t weyl_dominant_line(const weyl_candidate *candidate, int side, int64_t index, double share);

/** A square root of U'U for the first `count` lazy left vectors U, if the rows are
 * scaled by `row_scale` (or NULL) in place of the candidate's own scales. */
weyl_status weyl_left_gram_root(weyl_job *job, const weyl_candidate *candidate,
                                const double *row_scale, int64_t count, weyl_scratch *keep,
                                weyl_matrix *vectors);
