// The operator of a stream.
#include <math.h>

#include "linalg/basis.h"
#include "linalg/eigen.h"
#include "linalg/product.h"
#include "operator/cost.h"
#include "operator/extremes.h"
#include "operator/nonzeros.h"
#include "operator/profile.h"
#include "operator/stream/patches.h"
#include "operator/stream/stream.h"
#include "operator/survey.h"

// Measured on a local Dask cluster.
static const double ROUND_TRIP_SECONDS = 0.04; // Of asking workers for anything at all.
static const double TRAFFIC_BYTES_PER_SECOND = 5e8;

static const double CALL_SECONDS = 1e-5; // Of a caller's read function: about one system call.

static weyl_status scan(const weyl_operator *a, weyl_job *job, weyl_scratch *keep, weyl_scan *out) {
    const weyl_operator tall = weyl_in_row_blocks(a);
    weyl_block_request pass = weyl_pass_over(&tall, WEYL_PASS_SCAN);
    weyl_block_reply answer = {0};
    pass.step = a->purpose != WEYL_SCAN_COLUMNS || weyl_blocks_are_columns(a);
    pass.optional_totals = a->purpose == WEYL_SCAN_BEFORE_FIT && weyl_gram_saves_time(&tall);
    WEYL_TRY(weyl_run_pass(job, weyl_stream_of(a), &pass, keep, &answer));
    const weyl_moments sides[2] = {{weyl_row(answer.per_row, 0), weyl_row(answer.per_row, 1)},
                                   {answer.reduced, answer.reduced + tall.cols}};
    *out = (weyl_scan){.rows = sides[weyl_blocks_are_columns(a)],
                       .cols = sides[!weyl_blocks_are_columns(a)]};
    for (int64_t j = 0; j < tall.cols; j++)
        out->total += sides[1].squares[j];
    if (pass.optional_totals)
        out->gram = weyl_doubles(answer.reduced + 2 * tall.cols, tall.cols, tall.cols);
    return WEYL_OK;
}

/// Sets `back` from the known Gram matrix, and says whether that is as good as a pass.
static weyl_status multiply_by_gram(const weyl_operator *a, weyl_job *job, weyl_matrix x,
                                    weyl_matrix back, bool *accurate) {
    WEYL_TRY(weyl_product(job, WEYL_FLOAT64, back, x, a->gram, NULL));
    const double norm = sqrt(weyl_dot(a->gram.data, a->gram.data, a->cols * a->cols));
    double trace = 0;
    for (int64_t j = 0; j < a->cols; j++)
        trace += weyl_row(a->gram, j)[j];
    *accurate = true;
    for (int64_t i = 0; i < x.rows && *accurate; i++) {
        const double gain = sqrt(weyl_dot(weyl_row(back, i), weyl_row(back, i), a->cols) /
                                 weyl_dot(weyl_row(x, i), weyl_row(x, i), a->cols));
        *accurate = weyl_gram_resolves(a->data_type, a->data_type, a->cols, trace, norm, gain);
    }
    return WEYL_OK;
}

static weyl_status multiply(const weyl_operator *a, weyl_job *job, const weyl_matrix *x,
                            const weyl_matrix *image, const weyl_matrix *back) {
    WEYL_SCRATCH(scratch);
    bool done = (x ? x : image)->rows == 0;
    if (!done && a->gram.data && !image)
        WEYL_TRY(multiply_by_gram(a, job, *x, *back, &done));
    if (done)
        return WEYL_OK;
    // Only a tall operator is asked for both products, and a transposed one swaps them.
    const bool forward = (x != NULL) != weyl_blocks_are_columns(a);
    const weyl_matrix *lines = !forward ? NULL : x ? image : back;
    const weyl_matrix *totals = weyl_blocks_are_columns(a) ? (forward ? NULL : image) : back;
    const weyl_operator tall = weyl_in_row_blocks(a);
    weyl_block_request pass = weyl_pass_over(&tall, WEYL_PASS_MULTIPLY);
    weyl_block_reply answer = {.per_row = lines ? *lines : (weyl_matrix){0}};
    pass.inputs[forward ? WEYL_IN_X : WEYL_IN_IMAGE] = x ? *x : *image;
    pass.step = lines != NULL;
    pass.optional_totals = totals != NULL;
    WEYL_TRY(weyl_run_pass(job, weyl_stream_of(a), &pass, &scratch, &answer));
    if (totals)
        weyl_copy(job, *totals, weyl_doubles(answer.reduced, totals->rows, tall.cols));
    return WEYL_OK;
}

/// Sets `out` (cols x cols) to the reply to WEYL_PASS_GRAM or WEYL_PASS_FACTOR.
static weyl_status ask_for_square(weyl_job *job, const weyl_operator *a, weyl_pass_kind kind,
                                  weyl_matrix out) {
    WEYL_SCRATCH(scratch);
    weyl_block_request pass = weyl_pass_over(a, kind);
    weyl_block_reply answer = {0};
    pass.step = 0;
    WEYL_TRY(weyl_run_pass(job, weyl_stream_of(a), &pass, &scratch, &answer));
    weyl_copy(job, out, weyl_doubles(answer.reduced, a->cols, a->cols));
    return WEYL_OK;
}

static weyl_status gram(const weyl_operator *a, weyl_job *job, const weyl_matrix *out) {
    if (!a->gram.data)
        return ask_for_square(job, a, WEYL_PASS_GRAM, *out);
    weyl_copy(job, *out, a->gram);
    return WEYL_OK;
}

static weyl_status qr(const weyl_operator *a, weyl_job *job, double *r) {
    return ask_for_square(job, a, WEYL_PASS_FACTOR, weyl_doubles(r, a->cols, a->cols));
}

static weyl_status extremes(const weyl_operator *a, weyl_job *job, weyl_scratch *keep,
                            weyl_extremes *rows, weyl_extremes *cols) {
    if (weyl_blocks_are_columns(a)) {
        const weyl_operator tall = weyl_in_row_blocks(a);
        return extremes(&tall, job, keep, cols, rows);
    }
    weyl_block_request pass = weyl_pass_over(a, WEYL_PASS_EXTREMES);
    weyl_block_reply answer = {0};
    pass.step = rows != NULL;
    WEYL_TRY(weyl_run_pass(job, weyl_stream_of(a), &pass, keep, &answer));
    if (rows)
        *rows = (weyl_extremes){weyl_row(answer.per_row, 0), weyl_row(answer.per_row, 1)};
    if (cols)
        *cols = (weyl_extremes){answer.reduced, answer.reduced + a->cols};
    return WEYL_OK;
}

static weyl_status tally(const weyl_operator *a, weyl_job *job, weyl_tally *out) {
    WEYL_SCRATCH(scratch);
    const weyl_operator tall = weyl_operator_unadjusted(weyl_in_row_blocks(a));
    weyl_block_request pass = weyl_pass_over(&tall, WEYL_PASS_SURVEY);
    weyl_block_reply answer = {0};
    pass.step = 0;
    WEYL_TRY(weyl_run_pass(job, weyl_stream_of(a), &pass, &scratch, &answer));
    *out = *(const weyl_tally *)answer.reduced;
    return WEYL_OK;
}

static weyl_status nonzeros(const weyl_operator *a, weyl_job *job, weyl_matrix left,
                            weyl_matrix right, weyl_scratch *keep, weyl_nonzero_sums *out) {
    const bool transposed = weyl_blocks_are_columns(a);
    const weyl_operator tall = weyl_in_row_blocks(a);
    weyl_block_request pass = weyl_pass_over(&tall, WEYL_PASS_NONZEROS);
    weyl_block_reply answer = {0};
    pass.inputs[WEYL_IN_IMAGE] = transposed ? right : left;
    pass.inputs[WEYL_IN_X] = transposed ? left : right;
    WEYL_TRY(weyl_run_pass(job, weyl_stream_of(a), &pass, keep, &answer));
    const weyl_nonzero_sums sums = {{weyl_row(answer.per_row, 0), answer.reduced},
                                    {weyl_row(answer.per_row, 1), answer.reduced + tall.cols},
                                    answer.reduced[2 * tall.cols]};
    *out = transposed ? weyl_nonzero_sums_transposed(sums) : sums;
    return WEYL_OK;
}

static weyl_status profile(const weyl_operator *a, weyl_job *job, weyl_matrix x,
                           const double *squares, bool with_gram, weyl_scratch *keep,
                           weyl_profile *out) {
    weyl_block_request pass = weyl_pass_over(a, WEYL_PASS_PROFILE);
    weyl_block_reply answer = {0};
    pass.step = out->step;
    pass.optional_totals = with_gram;
    pass.inputs[WEYL_IN_X] = x;
    pass.inputs[WEYL_IN_SQUARES] = weyl_doubles(squares, pass.step > 0, x.rows);
    WEYL_TRY(weyl_run_pass(job, weyl_stream_of(a), &pass, keep, &answer));
    *out = weyl_profile_in(answer.reduced, x.rows, pass.step, answer.per_row);
    return WEYL_OK;
}

/// Copies `raw`, which holds the entries of `piece`, with the adjustments of `a`.
static weyl_status adjust_piece(const weyl_job *job, const weyl_operator *a, weyl_matrix raw,
                                weyl_piece piece) {
    weyl_operator part = weyl_dense(raw);
    part.adjust = weyl_adjust_from(a->adjust, piece.row, piece.col);
    return weyl_read(job, &part, 0, 0, piece.out);
}

static weyl_status read_pieces(const weyl_operator *a, const weyl_job *job,
                               const weyl_piece *pieces, int64_t count) {
    WEYL_SCRATCH(scratch);
    weyl_error *error = job->error;
    const weyl_stream *stream = weyl_stream_of(a);
    const bool transposed = weyl_blocks_are_columns(a);
    if (stream->view.data) {
        const bool against_view = transposed != weyl_is_wide(stream);
        weyl_operator whole =
            weyl_dense(against_view ? weyl_transposed(stream->view) : stream->view);
        whole.adjust = a->adjust;
        for (const weyl_piece *piece = pieces; piece < pieces + count; piece++)
            WEYL_TRY(weyl_read(job, &whole, piece->row, piece->col, piece->out));
        return WEYL_OK;
    }
    weyl_piece *raw = NULL;
    WEYL_ALLOC(raw, &scratch, count, 1, error);
    for (int64_t i = 0; i < count; i++) {
        raw[i] = transposed ? weyl_piece_transposed(pieces[i]) : pieces[i];
        WEYL_TRY(weyl_alloc_piece(stream, &scratch, raw[i].out.rows, raw[i].out.cols, &raw[i].out,
                                  error));
    }
    WEYL_TRY(weyl_fetch_pieces(stream, raw, count, error));
    for (int64_t i = 0; i < count; i++)
        weyl_patch_piece(stream->patches, raw[i]);
    for (int64_t i = 0; i < count; i++)
        WEYL_TRY(
            adjust_piece(job, a, transposed ? weyl_transposed(raw[i].out) : raw[i].out, pieces[i]));
    return WEYL_OK;
}

static weyl_status read_one(const weyl_operator *a, const weyl_job *job, int64_t row, int64_t col,
                            const weyl_matrix *out) {
    return read_pieces(a, job, &(weyl_piece){row, col, *out}, 1);
}

static double copy_limit(const weyl_operator *a) {
    return (double)weyl_stream_of(a)->source.copy_bytes;
}

static weyl_costs costs(const weyl_operator *a) {
    const weyl_stream *stream = weyl_stream_of(a);
    const bool remote = stream->workers != NULL;
    weyl_costs costs = weyl_dense_costs(a);
    const double bytes = costs.stored * (double)weyl_type_size(a->data_type);
    // Each block has a Gram matrix of its own, which is sent, or cleared, mirrored and added up.
    const double per_entry =
        remote ? sizeof(double) * WEYL_OPERATIONS_PER_SECOND / TRAFFIC_BYTES_PER_SECOND : 100;
    costs.merge = per_entry * (double)weyl_block_count(stream) * (double)a->cols * (double)a->cols;
    costs.pass = WEYL_OPERATIONS_PER_SECOND *
                 (bytes / stream->source.bytes_per_second + (remote ? ROUND_TRIP_SECONDS : 0));
    costs.read = WEYL_OPERATIONS_PER_SECOND * (remote ? ROUND_TRIP_SECONDS : CALL_SECONDS);
    costs.cheap_reads = false;
    costs.row_vectors_costly = true;
    costs.row_vectors_remote = remote;
    costs.may_materialize = bytes <= copy_limit(a);
    costs.prefers_transposed = weyl_blocks_are_columns(a);
    return costs;
}

static weyl_status whole(const weyl_operator *a, weyl_job *job, weyl_scratch *keep,
                         weyl_matrix *data, bool *copied) {
    WEYL_TRY(weyl_copy_stream(job, weyl_stream_of(a), keep, data));
    *copied = data->data != weyl_stream_of(a)->view.data;
    *data = a->transposed ? weyl_transposed(*data) : *data;
    return WEYL_OK;
}

static weyl_status overlay(const weyl_operator *a, weyl_job *job, const weyl_mask *mask,
                           weyl_scratch *keep, weyl_operator *out) {
    weyl_stream *patched = NULL;
    WEYL_ALLOC(patched, keep, 1, 1, job->error);
    *patched = *weyl_stream_of(a);
    *out = weyl_operator_unadjusted(*a);
    out->storage = patched;
    out->purpose = WEYL_SCAN_ALL;
    out->gram = (weyl_matrix){0};
    return weyl_list_patches(job, mask, a->rows, weyl_blocks_are_columns(a), keep,
                             &patched->patches);
}

static void write_patch(const weyl_operator *a, int64_t row, int64_t col, double value) {
    const weyl_matrix patches = weyl_stream_of(a)->patches;
    const bool transposed = weyl_blocks_are_columns(a);
    const int64_t at = weyl_patches_before(patches, transposed ? col : row, transposed ? row : col);
    weyl_row(patches, at)[2] = value;
}

weyl_operator weyl_streamed(const weyl_stream *stream) {
    static const weyl_backend backend = {.scan = scan,
                                         .multiply = multiply,
                                         .gram = gram,
                                         .read = read_one,
                                         .costs = costs,
                                         .whole = whole,
                                         .read_pieces = read_pieces,
                                         .qr = qr,
                                         .extremes = extremes,
                                         .tally = tally,
                                         .nonzeros = nonzeros,
                                         .profile = profile,
                                         .overlay = overlay,
                                         .write = write_patch,
                                         .copy_limit = copy_limit};
    const weyl_blocks *source = &stream->source;
    return (weyl_operator){.backend = &backend,
                           .rows = source->rows,
                           .cols = source->cols,
                           .type = source->type,
                           .data_type = source->type,
                           .storage = stream};
}
