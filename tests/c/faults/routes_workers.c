// Denoising a tall matrix that other processes hold. One worker, in this process, stands for them.
#include "denoise/denoise.h"
#include "operator/stream/stream.h"
#include "routes.h"
#include "schema/jobs.h"
#include "support/noises.h"

static weyl_status answer(void *context, const weyl_block_request *pass,
                          const weyl_block_reply *out, weyl_error *error) {
    weyl_job job;
    WEYL_TRY(weyl_start(&job, &(weyl_run){.threads = 1}, error));
    return weyl_answer_pass(&job, pass, ((source *)context)->y, 0, out);
}

static weyl_status gather(void *context, const weyl_piece *pieces, int64_t count,
                          weyl_error *error) {
    const weyl_blocks blocks = blocks_of(context);
    for (const weyl_piece *piece = pieces; piece < pieces + count; piece++)
        WEYL_TRY(blocks.read(context, piece->row, piece->col, &piece->out, error));
    return WEYL_OK;
}

static weyl_status denoise_shared(const void *context, attempt *a) {
    const problem *p = context;
    weyl_denoise_options options = p->options;
    options.run = a->run;
    source s = {p->y, 0};
    const weyl_blocks blocks = blocks_of(&s);
    FREED_BY(weyl_denoise_free) weyl_denoise_result result = {0};
    WEYL_TRY(weyl_denoise_distributed(&blocks, &(weyl_workers){answer, gather, &s, 1}, &options,
                                      &result, &a->error));
    return present(a, &weyl_denoise_schema, &result, NULL);
}

void add_worker_routes(void) {
    const kind kinds[] = {WHITE, UNEQUAL, COUNTS};
    for (int i = 0; i < COUNT(kinds); i++) {
        problem p = draw(kinds[i], (shape){52, 12, 1});
        p.options.center = kinds[i] == UNEQUAL;
        if (kinds[i] == COUNTS)
            copy_into(weyl_rows_of(p.y, 7, 1), zeros(1, p.y.cols));
        ADD_ROUTE(denoise_shared, &p, "noise %u on workers", kinds[i]);
    }
}
