// What the tests of a fit need to know of a set of long vectors, in place of the vectors.
#pragma once

#include "operator/operator.h"

/// For one entry of singular vectors u_k, the sums over k of u_k^2 times 1, s_k^2 and 1 / s_k^2.
enum { WEYL_LEVERAGE, WEYL_FITTED, WEYL_PRECISION, WEYL_ENERGIES };

/// Fills the WEYL_ENERGIES rows of `energies` for every `step`-th entry of `vectors`.
void weyl_sum_energies(weyl_matrix vectors, const double *squares, int64_t step,
                       weyl_matrix energies);

/// The index of the entry of largest magnitude.
int64_t weyl_peak(const double *x, int64_t length);

struct weyl_profile {
    int64_t step;
    weyl_matrix energies; ///< Of every `step`-th entry.
    weyl_matrix gram;     ///< The vectors' inner products, or zeros if they were not asked for.
    double *peak_squares, *peak_places;
};

/** Profiles the vectors A x in one pass over a tall matrix, a block of rows at a time.
 * With a `step` of 0 there are no energies, and `squares` may be NULL. */
weyl_status weyl_profile_image(weyl_job *job, const weyl_operator *a, weyl_matrix x,
                               const double *squares, int64_t step, bool with_gram,
                               weyl_scratch *keep, weyl_profile *profile);

/// How many multiples of `step` lie in [0, end); none if `step` is 0.
static inline int64_t weyl_multiples_below(int64_t end, int64_t step) {
    return step > 0 ? (end + step - 1) / step : 0;
}

/// The profile of `k` vectors whose Gram matrix and peaks are the (k + 2) k numbers of `sums`.
static inline weyl_profile weyl_profile_in(double *sums, int64_t k, int64_t step,
                                           weyl_matrix energies) {
    return (weyl_profile){step, energies, weyl_doubles(sums, k, k), sums + k * k, sums + k * k + k};
}

/// For backends: adds the rows from `first` on to `profile`, whose `energies` are theirs alone.
weyl_status weyl_profile_block(weyl_job *job, const weyl_operator *block, int64_t first,
                               weyl_matrix x, const double *squares, bool with_gram,
                               const weyl_profile *profile);
