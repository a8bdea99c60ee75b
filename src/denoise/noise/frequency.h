// A test that a fit's residual has the same power at all frequencies, both ways.
#pragma once

#include "denoise/fit/candidate.h"

/** A smooth signal of high rank can give a filtered matrix the singular values of white noise, but
 * not this. The candidate's left vectors must not be lazy. */
weyl_status weyl_is_flat_in_frequency(weyl_job *job, const weyl_candidate *candidate, bool *flat);
