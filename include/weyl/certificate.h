/// How wrong an estimate of Theta from Y = Theta + E can be. Include weyl/weyl.h.
#ifndef WEYL_CERTIFICATE_H
#define WEYL_CERTIFICATE_H

#include "weyl/core.h"

/** Under `assumes`, all of these hold together with probability at least 1 - `delta`. Where nothing
 * can be promised a real is NaN, a count is -1 and an array is NULL, and `withheld` says why.
 * With `center`, Theta is the centred signal, except in `error`. */
typedef struct {
    double delta;
    const char *assumes;  ///< A sentence.
    const char *withheld; ///< A sentence, or NULL if every bound is given.
    /** False without bounds, and where the noise's structure was estimated from the same data: the
     * figures are then estimates for the whitened matrix. */
    bool proved;
    int64_t max_rank;                 ///< The true rank is assumed to be at most this.
    double noise_norm;                ///< The largest singular value of E is at most this.
    int64_t rank_at_least;            ///< The rank of Theta is at least this.
    int64_t components;               ///< The length of the two arrays: the estimate's rank.
    double *signal_low, *signal_high; ///< The leading singular values of Theta lie between these.
    /// No kept left (right) direction has a larger sine to Theta's column (row) space.
    double left_sin, right_sin;
    double error; ///< The Frobenius norm of the estimate less Theta is at most this.
} weyl_certificate;

#endif
