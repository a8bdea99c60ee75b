// Whether a fit gives reason to look for outliers.
#pragma once

#include "denoise/fit/inspect.h"

/// Whether the fit leaves nothing, or a floor of noise that its model describes.
bool weyl_model_fits(const weyl_candidate *candidate);

/// The same, for a model of counts.
bool weyl_fits_counts(const weyl_candidate *candidate);

/// The multiple of the far limit at which a residual of this fit is an outlier.
double weyl_outlier_reach(const weyl_candidate *candidate);

/// Inspects the residual: without a floor, that of the leading components.
weyl_status weyl_inspect_fit(const weyl_problem *problem, const weyl_candidate *candidate,
                             weyl_findings *findings);

bool weyl_is_suspect(const weyl_candidate *candidate, const weyl_findings *findings);
