// Order statistics.
#pragma once

#include <stdint.h>

/** The value that sorting would put at `place`, in linear expected time (Hoare 1961). It leaves no
 * larger value before that place and no smaller one after. `values` hold no NaN. */
double weyl_select(double *values, int64_t count, int64_t place);

/// The value nearest to that share of the way through the sorted `values`, or 0 if there are none.
static inline double weyl_quantile(double *values, int64_t count, double share) {
    return count > 0 ? weyl_select(values, count, (int64_t)(share * (double)(count - 1) + 0.5)) : 0;
}
