// The bounds that go with an estimate.
#pragma once

#include "bounds/certificate.h"
#include "denoise/factors.h"
#include "denoise/fit.h"

/// In the operator's units.
typedef struct {
    weyl_certificate certificate;
    double distance; ///< Of the estimate from the signal, in the operator norm.
} weyl_promise;

/** `weights` are the rule's, for the components of `fit`, before dead lines are put back.
 * @param whitened  Whether `problem->a` was whitened by a model estimated from the same data. */
weyl_status weyl_certify(weyl_problem *problem, const weyl_white_fit *fit,
                         const weyl_weights *weights, weyl_fit verdict, bool whitened,
                         weyl_promise *promise);

/// For a fit that no theorem covers. `reason` is a sentence that lasts as long as the result.
weyl_promise weyl_no_promise(const weyl_problem *problem, const char *reason);

/// Carries the promise over to the final `factors`. Call it before weyl_publish.
weyl_status weyl_publish_promise(weyl_problem *problem, const weyl_factors *factors,
                                 weyl_promise promise, weyl_denoise_result *result);
