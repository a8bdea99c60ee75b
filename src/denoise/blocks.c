// Denoising a stream.
#include "denoise/denoise.h"
#include "denoise/options.h"

weyl_status weyl_denoise_stream(weyl_job *job, weyl_stream *stream,
                                const weyl_denoise_options *options, weyl_denoise_result *result) {
    WEYL_SCRATCH(scratch);
    const weyl_status status = weyl_denoise_operator(job, weyl_streamed(stream), options, result);
    if (!stream->wants_whole || stream->failure != WEYL_OK)
        return status;
    weyl_matrix whole;
    WEYL_TRY(weyl_hold(job, stream, &scratch, &whole));
    return weyl_denoise_operator(job, weyl_dense(whole), options, result);
}

weyl_status weyl_denoise_distributed(const weyl_blocks *y, const weyl_workers *workers,
                                     const weyl_denoise_options *options,
                                     weyl_denoise_result *result, weyl_error *error) {
    WEYL_CLEAR_RESULT(result, error);
    const weyl_denoise_options o = options ? *options : weyl_denoise_defaults();
    weyl_stream stream;
    weyl_job job;
    WEYL_TRY(weyl_open_stream(y, workers, &stream, error));
    WEYL_TRY(weyl_check_denoise_of(y->rows, y->cols, &o, error));
    WEYL_TRY(weyl_start(&job, &o.run, error));
    return weyl_denoise_stream(&job, &stream, &o, result);
}

weyl_status weyl_denoise_blocks(const weyl_blocks *y, const weyl_denoise_options *options,
                                weyl_denoise_result *result, weyl_error *error) {
    return weyl_denoise_distributed(y, NULL, options, result, error);
}
