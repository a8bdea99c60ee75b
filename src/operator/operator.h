// The operator: how everything above this folder sees a matrix, through a few whole passes.
// Sets of vectors are matrices of doubles with one vector in each row and `col_stride` 1.
#pragma once

#include "base/sparse.h"
#include "kernels/kernels.h"

typedef struct weyl_operator weyl_operator;

/// The moments of every line, and the squared Frobenius norm. Nothing checks that they are finite.
typedef struct {
    weyl_moments rows, cols;
    double total;
    weyl_matrix gram; ///< Along the shorter side, if a stream found it on the way; else no data.
} weyl_scan;

/// What a scan is for. A stream uses it to save traffic, or a later pass.
typedef enum { WEYL_SCAN_ALL, WEYL_SCAN_COLUMNS, WEYL_SCAN_BEFORE_FIT } weyl_scan_purpose;

/// A block to copy to `out`, and the place of its first entry.
typedef struct {
    int64_t row, col;
    weyl_matrix out;
} weyl_piece;

static inline weyl_piece weyl_piece_transposed(weyl_piece piece) {
    return (weyl_piece){piece.col, piece.row, weyl_transposed(piece.out)};
}

typedef struct {
    /// Fills arrays that it takes from `keep`.
    weyl_status (*scan)(const weyl_operator *a, weyl_job *job, weyl_scratch *keep, weyl_scan *scan);
    /** Sets image = A x and back = A' image, in one read of A. Without `x`, `image` is an input.
     * Either output may be NULL, and neither may overlap an input. */
    weyl_status (*multiply)(const weyl_operator *a, weyl_job *job, const weyl_matrix *x,
                            const weyl_matrix *image, const weyl_matrix *back);
    /// Sets `gram` (cols x cols doubles) to A'A.
    weyl_status (*gram)(const weyl_operator *a, weyl_job *job, const weyl_matrix *gram);
    /// Copies the block whose first entry is (row, col). It ignores `deflated`.
    void (*read)(const weyl_operator *a, const weyl_job *job, int64_t row, int64_t col,
                 const weyl_matrix *out);
    /// Several reads at once. NULL where that is no quicker.
    void (*gather)(const weyl_operator *a, const weyl_job *job, const weyl_piece *pieces,
                   int64_t count);
} weyl_backend;

/// The matrix A = adjust(data) (I - V'V), where the rows of V = `deflated` are orthonormal.
struct weyl_operator {
    const weyl_backend *backend;
    int64_t rows, cols;
    weyl_type type; ///< Of the arithmetic. Raise it to WEYL_FLOAT64 to deflate.
    weyl_matrix data;
    weyl_matrix beside; ///< Further columns, after those of `data`; usually none.
    weyl_adjust adjust;
    weyl_matrix deflated;
    weyl_sparse sparse;           ///< In place of `data`, if its `offsets` is not NULL.
    const struct weyl_cuts *cuts; ///< Of `sparse`.
    struct weyl_stream *stream;   ///< In place of `data`, if not NULL.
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

void weyl_read_pieces(const weyl_job *job, const weyl_operator *a, const weyl_piece *pieces,
                      int64_t count);

/// The adjustments of the block whose first entry is (row, col).
weyl_adjust weyl_adjust_from(weyl_adjust adjust, int64_t row, int64_t col);

/// Copies the diagonal of a square operator's data, not adjusted.
weyl_status weyl_read_diagonal(weyl_job *job, const weyl_operator *a, double *diagonal);

/// One entry of the data, not adjusted.
double weyl_entry(const weyl_job *job, const weyl_operator *a, int64_t row, int64_t col);

/// Zeroes the entries of `vectors` that go with columns scaled to nothing.
void weyl_avoid_dead_columns(const weyl_operator *a, weyl_matrix vectors);
