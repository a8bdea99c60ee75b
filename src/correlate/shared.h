// Whitening and CCA of blocks that `workers` hold, or of a caller's own if that is NULL.
#pragma once

#include "operator/open.h"
#include "weyl/cca.h"

weyl_status weyl_whiten_distributed(const weyl_blocks *x, const weyl_workers *workers,
                                    const weyl_whiten_options *options, weyl_whiten_result *result,
                                    weyl_error *error);

/// `shapes` are those of X, Y and the confounds, each with the type that it had before joining.
weyl_status weyl_cca_distributed(const weyl_blocks *source, const weyl_workers *workers,
                                 const weyl_matrix shapes[3], const weyl_cca_options *options,
                                 weyl_cca_result *result, weyl_error *error);
