// Lines that are combinations of others, as in a wide table that was centred beforehand.
#pragma once

#include "denoise/trial.h"

/** If the fit `t` was spoiled by a few singular values that are zero, takes as many lines off the
 * model's short side and sets `again`. It does so once. */
weyl_status weyl_allow_for_dependence(weyl_problem *p, const weyl_trial *t, bool *again);
