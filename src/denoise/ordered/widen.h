// Bounds for an estimate whose vectors were changed afterwards, by the triangle inequality.
#pragma once

#include "denoise/fit/candidate.h"
#include "denoise/result/certify.h"

/// `before` and `after` hold the left and right vectors. Both are overwritten.
weyl_status weyl_widen_certificate(weyl_job *job, const weyl_candidate *candidate,
                                   const double *weights, const weyl_matrix before[2],
                                   const weyl_matrix after[2], weyl_pending_certificate *pending);
