// A matrix that is visited in blocks along its longer side: read from a caller's source, cut from
// paged memory, or held by other processes.
#pragma once

#include "linalg/paged_reader.h"
#include "operator/stream/request.h"
#include "weyl/blocks.h"

typedef struct weyl_stream {
    weyl_blocks source; ///< With its defaults settled. It has no `read` if one of these is set:
    weyl_matrix view;
    const weyl_workers *workers;

    bool wants_whole;    ///< Whether the job stopped, to be run again on the whole matrix.
    weyl_status failure; ///< Of a read that had no way to return it. Every later pass does.
    weyl_error error;
} weyl_stream;

/// Whether the upright matrix is the transpose of the source.
static inline bool weyl_is_wide(const weyl_stream *stream) {
    return stream->source.rows < stream->source.cols;
}

/// Checks `source`. With `workers`, which may be NULL, it needs no `read`.
weyl_status weyl_open_stream(const weyl_blocks *source, const weyl_workers *workers,
                             weyl_stream *stream, weyl_error *error);

/// A stream over memory, where a pass costs this much more than the computing.
weyl_stream weyl_stream_of_view(weyl_matrix view, double seconds_per_byte);

weyl_operator weyl_streamed(weyl_stream *stream);

/// Whether the blocks of a stream's operator are runs of its columns.
static inline bool weyl_is_turned(const weyl_operator *a) {
    return a->transposed != weyl_is_wide(a->stream);
}

static inline weyl_operator weyl_unturned(const weyl_operator *a) {
    return weyl_is_turned(a) ? weyl_operator_transposed(*a) : *a;
}

static inline bool weyl_is_remote(const weyl_operator *a) {
    return a->stream && a->stream->workers;
}

/// How many blocks a pass visits.
int64_t weyl_block_count(const weyl_stream *stream);

/// A pass over the upright matrix. The totals, and lines without data, are taken from `keep`.
weyl_status weyl_run_pass(weyl_job *job, weyl_stream *stream, const weyl_block_request *pass,
                          weyl_scratch *keep, weyl_block_reply *answer);

/// Fills pieces of the upright matrix, in its own type, and contiguous in the source's C order.
weyl_status weyl_fetch_pieces(weyl_stream *stream, const weyl_piece *pieces, int64_t count,
                              weyl_error *error);

/// Room for such a piece.
weyl_status weyl_alloc_piece(const weyl_stream *stream, weyl_scratch *scratch, int64_t rows,
                             int64_t cols, weyl_matrix *piece, weyl_error *error);

/// Whether the stream may be held whole.
bool weyl_may_hold(const weyl_stream *stream);

/** For work that needs the matrix whole. If `a` is a stream that may be held, this fails, so that
 * the job's entry point can start again on weyl_hold's matrix. */
weyl_status weyl_prefer_whole(const weyl_operator *a);

/// The same, but a stream that is too large is refused. `need` is as in "filling in gaps".
weyl_status weyl_require_whole(const weyl_operator *a, const char *need, weyl_error *error);

weyl_status weyl_refuse_whole(const weyl_stream *stream, const char *need, weyl_error *error);

/// The whole matrix, copied unless the stream is a view.
weyl_status weyl_hold(weyl_job *job, weyl_stream *stream, weyl_scratch *keep, weyl_matrix *whole);

/// The failure of an earlier read, or else `status`.
weyl_status weyl_stream_status(const weyl_stream *stream, weyl_status status, weyl_error *error);

/// weyl_with_team for a job on `stream`, which may be NULL, with weyl_stream_status at its end.
weyl_status weyl_run_on_stream(weyl_job *job, const weyl_stream *stream, double work,
                               weyl_status (*body)(void *), void *context);
