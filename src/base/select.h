// Order statistics.
#pragma once

#include <stdint.h>

/** The value that sorting would put at `place`, in linear expected time (Hoare 1961). It leaves no
 * larger value before that place and no smaller one after. `values` hold no NaN. */
double weyl_select(double *values, int64_t count, int64_t place);
