// Gaps in a table too narrow to have a rank.
#pragma once

#include "denoise/prepare/problem.h"

/// Predicts each gap by regression on the other entries of its short line.
weyl_status weyl_regress_gaps(weyl_problem *problem);
