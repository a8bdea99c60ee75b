// A matrix that is visited in blocks along its longer side: read from a caller's source, cut from
// paged memory, or held by other processes.
#pragma once

#include "linalg/paged_reader.h"
#include "operator/stream/request.h"
#include "weyl/blocks.h"

typedef struct {
    weyl_blocks source; ///< With its defaults settled. It has no `read` if one of these is set:
    weyl_matrix view;
    const weyl_workers *workers;
    weyl_matrix patches; ///< See patches.h. Usually it has no rows.
} weyl_stream;

/// Whether the tall matrix is the transpose of the source.
static inline bool weyl_is_wide(const weyl_stream *stream) {
    return stream->source.rows < stream->source.cols;
}

/// Checks `source`. With `workers`, which may be NULL, it needs no `read`.
weyl_status weyl_open_stream(const weyl_blocks *source, const weyl_workers *workers,
                             weyl_stream *stream, weyl_error *error);

/// A stream over memory, where a pass costs this much more than the computing.
weyl_stream weyl_stream_of_view(weyl_matrix view, double seconds_per_byte);

weyl_operator weyl_streamed(const weyl_stream *stream);

static inline const weyl_stream *weyl_stream_of(const weyl_operator *a) {
    return a->storage;
}

/// Whether the blocks of a stream's operator are runs of its columns.
static inline bool weyl_blocks_are_columns(const weyl_operator *a) {
    return a->transposed != weyl_is_wide(weyl_stream_of(a));
}

static inline weyl_operator weyl_in_row_blocks(const weyl_operator *a) {
    return weyl_blocks_are_columns(a) ? weyl_operator_transposed(*a) : *a;
}

/// How many blocks a pass visits.
int64_t weyl_block_count(const weyl_stream *stream);

/// A pass over the tall matrix. The totals, and lines without data, are taken from `keep`.
weyl_status weyl_run_pass(weyl_job *job, const weyl_stream *stream, const weyl_block_request *pass,
                          weyl_scratch *keep, weyl_block_reply *answer);

/// Fills pieces of the tall matrix, in its own type, and contiguous in the source's C order.
weyl_status weyl_fetch_pieces(const weyl_stream *stream, const weyl_piece *pieces, int64_t count,
                              weyl_error *error);

/// Room for such a piece.
weyl_status weyl_alloc_piece(const weyl_stream *stream, weyl_scratch *scratch, int64_t rows,
                             int64_t cols, weyl_matrix *piece, weyl_error *error);

/// The whole matrix, copied unless the stream is a view.
weyl_status weyl_copy_stream(weyl_job *job, const weyl_stream *stream, weyl_scratch *keep,
                             weyl_matrix *whole);
