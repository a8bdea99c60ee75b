// Where eigenvectors are not accurate enough, a method is one accurate whitener of the scaled
// columns, followed by a rotation. The output is therefore white however unequal the units are.
#pragma once

#include "correlate/whiten/state.h"

/// Fills the `result` of `context`, which is a weyl_whitening.
weyl_status weyl_fit_whitener(void *context);
