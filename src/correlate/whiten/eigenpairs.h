// PCA and ZCA whitening by the textbook formulas, where those are accurate.
#pragma once

#include "correlate/whiten/state.h"

/** Sets `forward`, `back` and the rank from the eigenpairs of the weighted `gram`, or if that has
 * no data, of the products of the rows. It moves the weights into `unit` and `per_unit`. If the
 * smallest eigenvalue that counts is not resolved, it changes nothing. */
weyl_status weyl_whiten_by_eigenpairs(weyl_whitening *w, weyl_matrix gram, bool with_ridge);
