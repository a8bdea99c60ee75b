// Signals in each kind of noise that has a model.
#pragma once

#include "support/signals.h"

typedef enum { WHITE, UNEQUAL, SERIAL, COUNTS, VARIANCES, COVARIANCE, KINDS } kind;

typedef struct {
    weyl_matrix y, signal;
    weyl_denoise_options options;
    weyl_noise model;
} problem;

/// With the options that the kind needs, and the model that should be found.
problem draw(kind which, shape size);
/// The same problem, transposed.
problem turned(problem p);

/// Sets about this share of the entries to NaN.
void punch_gaps(weyl_matrix y, double share);
