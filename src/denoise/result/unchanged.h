// A covariance or correlation matrix is not a signal plus independent noise, and is left as it is.
#pragma once

#include "operator/operator.h"
#include "weyl/denoise.h"

/** Sets `*whole` to the entries of `y` if it is such a matrix and the options leave the method
 * open; otherwise it gets no data. A matrix of exactly low rank does not count: it has no noise. */
weyl_status weyl_recognise_covariance(weyl_job *job, const weyl_operator *y,
                                      const weyl_denoise_options *options, weyl_scratch *keep,
                                      weyl_matrix *whole);

/// Turns the fit of `whole` with a sigma of 0 into a result that returns it, and says why.
weyl_status weyl_return_covariance(weyl_job *job, weyl_matrix whole, weyl_scratch *keep,
                                   weyl_denoise_result *result);
