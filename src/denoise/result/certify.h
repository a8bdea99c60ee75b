// The bounds that go with an estimate.
#pragma once

#include "bounds/certificate.h"
#include "denoise/fit/inspect.h"
#include "denoise/result/factors.h"

/// In the operator's units.
typedef struct {
    weyl_certificate certificate;
    double distance; ///< Of the estimate from the signal, in the operator norm.
    bool whitened;   ///< Whether it speaks of the whitened matrix.
} weyl_pending_certificate;

/// `weights` are the rule's, for the components of the candidate's whitened matrix.
weyl_status weyl_certify(const weyl_problem *problem, const weyl_candidate *candidate,
                         const weyl_findings *found, const weyl_weights *weights, weyl_fit verdict,
                         weyl_pending_certificate *pending);

/// Carries the certificate over to the final `factors`. Call it before weyl_publish.
weyl_status weyl_publish_certificate(const weyl_problem *problem, const weyl_factors *factors,
                                     weyl_pending_certificate pending, weyl_denoise_result *result);
