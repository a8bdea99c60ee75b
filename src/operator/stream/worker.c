// What a process that holds blocks calls.
#include "linalg/product.h"
#include "operator/stream/request.h"

weyl_status weyl_reply_for_block(const weyl_block_request *request, const weyl_matrix *block,
                                 int64_t first, const weyl_block_reply *reply, const weyl_run *run,
                                 weyl_error *error) {
    weyl_job job;
    WEYL_TRY(weyl_start(&job, run, error));
    return weyl_answer_pass(&job, request, *block, first, reply);
}

weyl_status weyl_merge_replies(const weyl_block_request *request, double *reduced,
                               const double *later, const weyl_run *run, weyl_error *error) {
    weyl_job job;
    WEYL_TRY(weyl_start(&job, run, error));
    return weyl_merge_totals(&job, request, reduced, later);
}

weyl_status weyl_copy_block(const weyl_matrix *block, const weyl_matrix *out, const weyl_run *run,
                            weyl_error *error) {
    weyl_job job;
    WEYL_TRY(weyl_start(&job, run, error));
    if (block->rows != out->rows || block->cols != out->cols)
        return weyl_fail(error, WEYL_ERR_DATA,
                         "a chunk does not have the shape that its array declares");
    weyl_copy(&job, *out, *block);
    return WEYL_OK;
}
