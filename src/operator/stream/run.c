// A pass over a stream. One thread reads the next block while the job's threads answer for this
// one.
#include "base/paging.h"
#include "operator/stream/stream.h"

static int64_t length_of(const weyl_stream *stream) {
    return weyl_max(stream->source.rows, stream->source.cols);
}

static int64_t block_height(const weyl_stream *stream) {
    const weyl_blocks *source = &stream->source;
    const int64_t row_bytes =
        weyl_min(source->rows, source->cols) * (int64_t)weyl_type_size(source->type);
    return weyl_min(weyl_max(source->block_bytes / row_bytes, 1), length_of(stream));
}

int64_t weyl_block_count(const weyl_stream *stream) {
    return stream->workers ? stream->workers->blocks
                           : (length_of(stream) - 1) / block_height(stream) + 1;
}

typedef struct {
    const weyl_stream *stream;
    weyl_piece piece;
    weyl_status status;
    weyl_error error;
} reading;

static void *read_block(void *context) {
    reading *r = context;
    r->status = weyl_fetch_pieces(r->stream, &r->piece, 1, &r->error);
    return NULL;
}

/// Aims `r` at the block from row `first`. False if there is nothing to read.
static bool aim(reading *r, int64_t first) {
    const weyl_stream *stream = r->stream;
    const bool wide = weyl_is_wide(stream);
    const int64_t rows = weyl_min(block_height(stream), length_of(stream) - first);
    if (rows <= 0)
        return false;
    r->piece.row = first;
    if (stream->view.data) {
        r->piece.out =
            weyl_rows_of(wide ? weyl_transposed(stream->view) : stream->view, first, rows);
        return false;
    }
    r->piece.out.rows = rows;
    r->piece.out.col_stride = wide ? rows : 1;
    return true;
}

typedef struct {
    weyl_job job; ///< It reports nothing, as a block's own progress would mislead.
    const weyl_block_request *pass;
    const weyl_block_reply *whole;
    double *totals; ///< Of one block.
} visit;

static weyl_status answer_block(visit *v, weyl_piece block) {
    const int64_t first = block.row;
    const int64_t before = weyl_chosen_before(v->pass, first);
    weyl_block_request pass = *v->pass;
    for (weyl_matrix *in = pass.inputs + WEYL_IN_ROW_SHIFT; in < pass.inputs + WEYL_PASS_INPUTS;
         in++)
        if (in->rows > 0)
            *in = weyl_block_of(*in, 0, first, in->rows, block.out.rows);
    const weyl_block_reply answer = {
        weyl_block_of(v->whole->per_row, 0, before, v->whole->per_row.rows,
                      weyl_chosen_before(&pass, first + block.out.rows) - before),
        first == 0 ? v->whole->reduced : v->totals};
    WEYL_TRY(weyl_answer_pass(&v->job, &pass, block.out, first, &answer));
    return first == 0 ? WEYL_OK : weyl_merge_totals(&v->job, &pass, v->whole->reduced, v->totals);
}

static weyl_status run_here(weyl_job *job, const weyl_stream *stream,
                            const weyl_block_request *pass, const weyl_block_reply *answer) {
    WEYL_SCRATCH(scratch);
    const int64_t height = block_height(stream);
    visit v = {weyl_inner_job(job, job->error), pass, answer, NULL};
    v.job.parent = NULL;
    v.job.run.threads = job->run.threads;
    v.job.team = job->team;
    WEYL_ALLOC(v.totals, &scratch, weyl_answer_totals(pass), 1, job->error);
    reading turns[2] = {{.stream = stream}, {.stream = stream}};
    for (int i = 0; i < 2 && !stream->view.data; i++)
        WEYL_TRY(weyl_alloc_piece(stream, &scratch, height, pass->cols, &turns[i].piece.out,
                                  job->error));
    weyl_walk walk = {.region = weyl_paged(stream->view.data)}; // Gives back each block's pages.
    if (aim(turns, 0))
        read_block(turns);
    for (int64_t first = 0, turn = 0; first < length_of(stream); first += height, turn = !turn) {
        if (turns[turn].status != WEYL_OK && job->error)
            *job->error = turns[turn].error;
        WEYL_TRY(turns[turn].status);
        WEYL_TRY(weyl_poll(job, (double)first / (double)length_of(stream)));
        weyl_walk_to(&walk, turns[turn].piece.out.data);
        reading *next = turns + !turn;
        const bool more = aim(next, first + height);
        void *reader = more ? weyl_start_thread(read_block, next) : NULL;
        const weyl_status status = answer_block(&v, turns[turn].piece);
        if (reader)
            weyl_join_thread(reader);
        WEYL_TRY(status);
        if (more && !reader)
            read_block(next);
    }
    return WEYL_OK;
}

weyl_status weyl_run_pass(weyl_job *job, const weyl_stream *stream, const weyl_block_request *pass,
                          weyl_scratch *keep, weyl_block_reply *answer) {
    weyl_block_request patched = *pass;
    patched.inputs[WEYL_IN_PATCHES] = stream->patches;
    pass = &patched;
    if (!answer->per_row.data)
        WEYL_TRY(weyl_alloc_matrix(keep, WEYL_FLOAT64, weyl_answer_lines(pass),
                                   weyl_chosen_before(pass, length_of(stream)), &answer->per_row,
                                   job->error));
    WEYL_ALLOC(answer->reduced, keep, weyl_answer_totals(pass), 1, job->error);
    job->pass_count++;
    if (stream->workers)
        WEYL_TRY(stream->workers->run(stream->workers->context, pass, answer, job->error));
    else
        WEYL_TRY(run_here(job, stream, pass, answer));
    return weyl_poll(job, 1);
}
