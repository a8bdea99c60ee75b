// Stacking (Breiman 1996): the weights of the methods, from their errors on held-out entries.
#pragma once

#include "fill/methods.h"

/// Of fewer held-out entries, under two would lie outside a 95% interval.
enum { WEYL_FEWEST_HELD = 40 };

typedef struct {
    double weights[WEYL_FILL_METHODS]; ///< Not negative, with a sum of 1.
    double calibration;                ///< The factor on the methods' own standard errors.
    double error;                      ///< The root mean square held-out error, or NaN.
} weyl_mix;

/// Mixes the wanted methods up to `last`, from their predictions for `trial`.
weyl_status weyl_choose_mix(const weyl_fill_methods *f, const weyl_pattern *trial, int last,
                            weyl_mix *mix);

/// The root mean square error of a mix on the held-out entries, or NaN if there are none.
double weyl_held_out_error(const weyl_fill_methods *f, const weyl_pattern *trial,
                           const double weights[WEYL_FILL_METHODS]);

/// The weighted sum of entry `at` of each method's array.
static inline double weyl_mixed(const double weights[WEYL_FILL_METHODS],
                                double *const arrays[WEYL_FILL_METHODS], int64_t at) {
    double sum = 0;
    for (int method = 0; method < WEYL_FILL_METHODS; method++)
        sum += weights[method] > 0 ? weights[method] * arrays[method][at] : 0;
    return sum;
}
