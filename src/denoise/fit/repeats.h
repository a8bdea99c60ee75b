// Lines of the shorter side that repeat others in other units, or total them: no fresh noise.
#pragma once

#include "denoise/fit/candidate.h"

/// Sets them aside if the candidate's spectrum shows any. The fit must then be made `again`.
weyl_status weyl_set_repeats_aside(weyl_problem *problem, weyl_candidate *candidate, bool *again);
