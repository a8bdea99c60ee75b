// weyl_denoise on a job that has been started, for arguments that have been checked.
#pragma once

#include "operator/stream/stream.h"
#include "weyl/denoise.h"

/// `a` is not adjusted. Its `data.data` is NULL unless it is dense and in memory.
weyl_status weyl_denoise_operator(weyl_job *job, weyl_operator a,
                                  const weyl_denoise_options *options, weyl_denoise_result *result);

/// Starts again on the whole matrix where that proves necessary.
weyl_status weyl_denoise_stream(weyl_job *job, weyl_stream *stream,
                                const weyl_denoise_options *options, weyl_denoise_result *result);

/// For one matrix of a stack, whose verdict must be the one that the lanes would give.
weyl_status weyl_denoise_member(weyl_job *job, weyl_matrix y, const weyl_denoise_options *options,
                                weyl_denoise_result *result);
