// The operator: how everything above this folder sees a matrix, through a few whole passes.
// Sets of vectors are matrices of doubles with one vector in each row and `col_stride` 1.
#pragma once

#include "base/sparse.h"
#include "kernels/kernels.h"
#include "weyl/distributed.h"

typedef struct weyl_operator weyl_operator;

/// Of a block that is worked on at once: the default that weyl/blocks.h states.
enum { WEYL_BLOCK_BYTES = 16 << 20 };

/// In a Gram matrix, sums over more rows than this continue in double precision.
enum { WEYL_GRAM_PANEL_ROWS = 256 };

/// The moments of every line, and the squared Frobenius norm. Nothing checks that they are finite.
typedef struct {
    weyl_moments rows, cols;
    double total;
    weyl_matrix gram; ///< Along the shorter side, if a stream found it on the way; else no data.
} weyl_scan;

/// What a scan is for. A stream uses it to save traffic, or a later pass.
typedef enum { WEYL_SCAN_ALL, WEYL_SCAN_COLUMNS, WEYL_SCAN_BEFORE_FIT } weyl_scan_purpose;

static inline weyl_piece weyl_piece_transposed(weyl_piece piece) {
    return (weyl_piece){piece.col, piece.row, weyl_transposed(piece.out)};
}

/// What work on an operator costs, in double-precision operations at the matrix-product rate.
typedef struct {
    double stored;    ///< Entries that are stored.
    double pass;      ///< Of any pass, beyond its arithmetic: reading, paging, a round trip.
    double product;   ///< The arithmetic of A'(A x) for one vector.
    double gram;      ///< The arithmetic of A'A.
    double merge;     ///< Of adding up the Gram matrices of a stream's blocks.
    double read;      ///< Of one small read.
    int block;        ///< The most vectors that one pass serves at full speed; 0: the kernels' own.
    bool cheap_reads; ///< Whether small reads cost about what they do in memory.
    bool row_vectors_costly; ///< Whether a vector along the longer side is slow to hold or fetch.
    bool row_vectors_remote; ///< Whether it would cross a network.
    bool may_materialize;    ///< Whether weyl_materialize gives a matrix.
    bool prefers_transposed; ///< Of a square matrix: whether passes over its transpose are quicker.
} weyl_costs;

/// Some entries. Those of row i run from starts[i] up to starts[i + 1], with `cols` ascending.
typedef struct {
    int64_t count, *starts, *cols;
    double *values; ///< In the data's own units, not adjusted.
} weyl_mask;

typedef struct weyl_extremes weyl_extremes;
typedef struct weyl_nonzero_sums weyl_nonzero_sums;
typedef struct weyl_profile weyl_profile;
typedef struct weyl_search weyl_search;
typedef struct weyl_tally weyl_tally;

/// A kind of storage. Only this folder calls these; each is behind the function that it names.
typedef struct {
    weyl_status (*scan)(const weyl_operator *a, weyl_job *job, weyl_scratch *keep, weyl_scan *scan);
    weyl_status (*multiply)(const weyl_operator *a, weyl_job *job, const weyl_matrix *x,
                            const weyl_matrix *image, const weyl_matrix *back);
    weyl_status (*gram)(const weyl_operator *a, weyl_job *job, const weyl_matrix *gram);
    weyl_status (*read)(const weyl_operator *a, const weyl_job *job, int64_t row, int64_t col,
                        const weyl_matrix *out);
    weyl_costs (*costs)(const weyl_operator *a);
    /// The data in memory, not adjusted. `*copied` is false if that is the caller's own memory.
    weyl_status (*whole)(const weyl_operator *a, weyl_job *job, weyl_scratch *keep,
                         weyl_matrix *whole, bool *copied);

    // Optional. NULL selects a version that uses the passes above.
    weyl_status (*read_pieces)(const weyl_operator *a, const weyl_job *job,
                               const weyl_piece *pieces, int64_t count);
    weyl_status (*qr)(const weyl_operator *a, weyl_job *job, double *r);
    weyl_status (*extremes)(const weyl_operator *a, weyl_job *job, weyl_scratch *keep,
                            weyl_extremes *rows, weyl_extremes *cols);
    weyl_status (*tally)(const weyl_operator *a, weyl_job *job, weyl_tally *tally);
    weyl_status (*profile)(const weyl_operator *a, weyl_job *job, weyl_matrix x,
                           const double *squares, bool with_gram, weyl_scratch *keep,
                           weyl_profile *profile);
    weyl_status (*nonzeros)(const weyl_operator *a, weyl_job *job, weyl_matrix left,
                            weyl_matrix right, weyl_scratch *keep, weyl_nonzero_sums *out);
    /// The sum of (scale (y_ij - y_ji))^2 over i < j. It may stop once that is past `allowed`.
    double (*asymmetry)(const weyl_operator *a, double scale, double allowed);
    weyl_status (*search)(const weyl_operator *a, weyl_search *search);
    /// A private operator, not adjusted, that stores every entry of `mask`.
    weyl_status (*overlay)(const weyl_operator *a, weyl_job *job, const weyl_mask *mask,
                           weyl_scratch *keep, weyl_operator *out);
    /// Overwrites an entry that such an operator stores.
    void (*write)(const weyl_operator *overlay, int64_t row, int64_t col, double value);
    weyl_status (*drop_dead_lines)(const weyl_operator *a, weyl_job *job, weyl_scratch *keep,
                                   weyl_operator *live);
    double (*copy_limit)(const weyl_operator *a); ///< In bytes, for weyl_refuse_copy.
} weyl_backend;

/// The matrix A = adjust(data) (I - V'V), where the rows of V = `deflated` are orthonormal.
struct weyl_operator {
    const weyl_backend *backend;
    int64_t rows, cols;
    weyl_type type;      ///< Of the arithmetic. Raise it to WEYL_FLOAT64 to deflate.
    weyl_type data_type; ///< Of the stored entries.
    bool transposed;     ///< Against the storage.
    weyl_matrix data;    ///< The entries of a dense operator; else no data.
    weyl_matrix beside;  ///< Further columns, after those of `data`; usually none.
    weyl_matrix cache;   ///< If it has data, a dense product leaves the adjusted entries here.
    weyl_adjust adjust;
    weyl_matrix deflated;
    const void *storage; ///< The backend's own. A dense operator needs none.
    weyl_scan_purpose purpose;
    weyl_matrix gram; ///< A scan's, for a solver to use in place of passes; usually no data.
    double pass_cost; ///< What a solver should reckon for a pass, beyond its arithmetic.
};

/// The operator of a matrix in memory, which it does not copy.
weyl_operator weyl_dense(weyl_matrix data);

/// The operator of [left right], two matrices with the same rows, in double precision if either is.
weyl_operator weyl_dense_pair(weyl_matrix left, weyl_matrix right);

/// `a` must be neither deflated nor a pair.
weyl_operator weyl_operator_transposed(weyl_operator a);

/// The operator of the data as it is: not scaled, centred or masked.
weyl_operator weyl_operator_unadjusted(weyl_operator a);

/// `a`, in double precision, without the directions in the rows of `vectors`.
weyl_operator weyl_operator_deflated(weyl_operator a, weyl_matrix vectors);

static inline bool weyl_is_adjusted(const weyl_adjust *adjust) {
    return adjust->scale != 0 || adjust->row_shift || adjust->col_shift || adjust->row_scale ||
           adjust->col_scale;
}

/// Whether the entries of `a` are those of `data`, in memory and as they are.
static inline bool weyl_is_plain_view(const weyl_operator *a, weyl_matrix data) {
    return data.data && a->data.data == data.data && !weyl_is_adjusted(&a->adjust);
}

static inline double weyl_overall_scale(const weyl_adjust *adjust) {
    return adjust->scale != 0 ? adjust->scale : 1;
}

/// What the operator's entries were multiplied by.
static inline double weyl_scale_of(const weyl_operator *a) {
    return weyl_overall_scale(&a->adjust);
}

/// One pass for the moments of every line, in arrays that it takes from `keep`.
static inline weyl_status weyl_scan_lines(weyl_job *job, const weyl_operator *a, weyl_scratch *keep,
                                          weyl_scan *scan) {
    return a->backend->scan(a, job, keep, scan);
}

/** Sets image = A x and back = A' image, in one pass. Without `x`, `image` is an input.
 * Either output may be NULL, and neither may overlap an input. */
static inline weyl_status weyl_multiply(weyl_job *job, const weyl_operator *a, const weyl_matrix *x,
                                        const weyl_matrix *image, const weyl_matrix *back) {
    return a->backend->multiply(a, job, x, image, back);
}

/// Sets `out` (cols x cols doubles) to A'A.
static inline weyl_status weyl_gram(weyl_job *job, const weyl_operator *a, weyl_matrix out) {
    return a->backend->gram(a, job, &out);
}

/** Copies the adjusted block whose first entry is (row, col) to `out`, which has a stride of 1 on
 * either side. It ignores `deflated`. */
static inline weyl_status weyl_read(const weyl_job *job, const weyl_operator *a, int64_t row,
                                    int64_t col, weyl_matrix out) {
    return a->backend->read(a, job, row, col, &out);
}

/// Several reads, in one request where that is quicker.
weyl_status weyl_read_pieces(const weyl_job *job, const weyl_operator *a, const weyl_piece *pieces,
                             int64_t count);

static inline weyl_costs weyl_costs_of(const weyl_operator *a) {
    return a->backend->costs(a);
}

/** Sets `*whole` to a dense operator with the adjustments of `a`, on a copy unless the entries are
 * in memory already. Its `backend` is NULL if a copy would be too large. `whole` may be `a`. */
weyl_status weyl_materialize(weyl_job *job, const weyl_operator *a, weyl_scratch *keep,
                             weyl_operator *whole);

/// Fails for want of such a copy. `need` is as in "filling in missing values".
weyl_status weyl_refuse_copy(weyl_job *job, const weyl_operator *a, const char *need);

/// weyl_with_team, for a job whose passes are over `a`.
weyl_status weyl_run_on(weyl_job *job, const weyl_operator *a, double work,
                        weyl_status (*body)(void *), void *context);

/// `other`, which has the shape of `a`, with the arithmetic, adjustments and deflation of `a`.
weyl_operator weyl_adjusted_like(weyl_operator other, const weyl_operator *a);

/// The adjustments of the block whose first entry is (row, col).
weyl_adjust weyl_adjust_from(weyl_adjust adjust, int64_t row, int64_t col);

/// Copies the diagonal of a square operator's data, not adjusted.
weyl_status weyl_read_diagonal(weyl_job *job, const weyl_operator *a, double *diagonal);

/// Zeroes the entries of `vectors` that go with columns scaled to nothing.
void weyl_avoid_dead_columns(const weyl_operator *a, weyl_matrix vectors);

/** Sets `*live` to a copy of `a` without the lines that are scaled to nothing. Its `backend` is
 * NULL unless they are so many that the copy pays. */
weyl_status weyl_drop_dead_lines(weyl_job *job, const weyl_operator *a, weyl_scratch *keep,
                                 weyl_operator *live);

/// Replaces right vectors of that copy by those of `a`.
weyl_status weyl_restore_dead_columns(weyl_job *job, const weyl_operator *a, weyl_scratch *keep,
                                      weyl_matrix *vectors);
