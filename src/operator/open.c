#include "operator/open.h"

#include "operator/cost.h"

weyl_status weyl_open_matrix(weyl_job *job, weyl_matrix y, weyl_scratch *keep, weyl_operator *a) {
    *a = weyl_dense(y);
    const double paging = weyl_paged_seconds_per_byte(y);
    if (paging == 0)
        return WEYL_OK;
    weyl_stream *stream = NULL;
    WEYL_ALLOC(stream, keep, 1, 1, job->error);
    *stream = weyl_stream_of_view(y, paging);
    const weyl_operator streamed = weyl_streamed(stream);
    const weyl_operator tall = weyl_in_row_blocks(&streamed);
    if (weyl_gram_saves_time(&tall))
        *a = streamed;
    return WEYL_OK;
}

weyl_status weyl_open_blocks(weyl_job *job, const weyl_blocks *blocks, const weyl_workers *workers,
                             weyl_scratch *keep, weyl_operator *a) {
    weyl_stream *stream = NULL;
    WEYL_ALLOC(stream, keep, 1, 1, job->error);
    WEYL_TRY(weyl_open_stream(blocks, workers, stream, job->error));
    *a = weyl_streamed(stream);
    return WEYL_OK;
}
