// Opening a stream, and getting its entries.
#include "operator/stream/stream.h"

// The defaults that weyl/blocks.h states.
enum { COPY_BYTES = 1 << 30 };
static const double BYTES_PER_SECOND = 1e9;

weyl_status weyl_open_stream(const weyl_blocks *source, const weyl_workers *workers,
                             weyl_stream *stream, weyl_error *error) {
    if (!source || (!source->read && !workers))
        return weyl_fail(error, WEYL_ERR_ARGUMENT, "the source, or its read function, is NULL");
    const weyl_matrix shape = weyl_row_major(source, source->type, source->rows, source->cols);
    WEYL_TRY(weyl_check_matrix(&shape, "the matrix", error));
    if (source->block_bytes < 0 || source->copy_bytes < 0 || !(source->bytes_per_second >= 0))
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "the source's sizes and speed cannot be negative; use 0 for a default");
    *stream = (weyl_stream){.source = *source, .workers = workers};
    weyl_blocks *own = &stream->source;
    own->block_bytes = own->block_bytes > 0 ? own->block_bytes : WEYL_BLOCK_BYTES;
    own->copy_bytes = own->copy_bytes > 0 ? own->copy_bytes : COPY_BYTES;
    own->bytes_per_second = own->bytes_per_second > 0 ? own->bytes_per_second : BYTES_PER_SECOND;
    return WEYL_OK;
}

weyl_stream weyl_stream_of_view(weyl_matrix view, double seconds_per_byte) {
    return (weyl_stream){.source = {.type = view.type,
                                    .rows = view.rows,
                                    .cols = view.cols,
                                    .block_bytes = WEYL_BLOCK_BYTES,
                                    .copy_bytes = INT64_MAX,
                                    .bytes_per_second = 1 / seconds_per_byte},
                         .view = view};
}

weyl_status weyl_alloc_piece(const weyl_stream *stream, weyl_scratch *scratch, int64_t rows,
                             int64_t cols, weyl_matrix *piece, weyl_error *error) {
    const bool wide = weyl_is_wide(stream);
    WEYL_TRY(weyl_alloc_matrix(scratch, stream->source.type, wide ? cols : rows, wide ? rows : cols,
                               piece, error));
    *piece = wide ? weyl_transposed(*piece) : *piece;
    return WEYL_OK;
}

weyl_status weyl_fetch_pieces(const weyl_stream *stream, const weyl_piece *pieces, int64_t count,
                              weyl_error *error) {
    const weyl_blocks *source = &stream->source;
    if (stream->workers)
        return stream->workers->gather(stream->workers->context, pieces, count, error);
    for (int64_t i = 0; i < count; i++) {
        const weyl_piece piece =
            weyl_is_wide(stream) ? weyl_piece_transposed(pieces[i]) : pieces[i];
        weyl_error cause = {"the source could not be read", -1, -1};
        const weyl_status status =
            source->read(source->context, piece.row, piece.col, &piece.out, &cause);
        if (status != WEYL_OK && error)
            *error = cause;
        WEYL_TRY(status);
    }
    return WEYL_OK;
}

weyl_status weyl_copy_stream(weyl_job *job, const weyl_stream *stream, weyl_scratch *keep,
                             weyl_matrix *whole) {
    *whole = stream->view;
    if (whole->data)
        return WEYL_OK;
    const weyl_blocks *source = &stream->source;
    WEYL_TRY(weyl_alloc_matrix(keep, source->type, source->rows, source->cols, whole, job->error));
    job->stage = "reading";
    job->pass_count++;
    const int64_t row_bytes = source->cols * (int64_t)weyl_type_size(source->type);
    const int64_t height = stream->workers ? source->rows : source->block_bytes / row_bytes + 1;
    for (int64_t row = 0; row < source->rows; row += height) {
        weyl_piece piece = {row, 0,
                            weyl_rows_of(*whole, row, weyl_min(height, source->rows - row))};
        piece = weyl_is_wide(stream) ? weyl_piece_transposed(piece) : piece;
        WEYL_TRY(weyl_fetch_pieces(stream, &piece, 1, job->error));
        WEYL_TRY(weyl_poll(job, (double)row / (double)source->rows));
    }
    return WEYL_OK;
}
