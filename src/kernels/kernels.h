// The vector loops. One source is compiled for each precision and instruction set; a `void *`
// here points to numbers of the table's precision. Kernels allocate nothing and start no thread.
#pragma once

#include "base/job.h"
#include "base/matrix.h"
#include "kernels/batch.h"
#include "kernels/pull.h"
#include "kernels/sparse.h"

enum {
    WEYL_MOST_LANES = 16, ///< Entries in the widest vector.
    WEYL_DIAGONAL_BLOCK = 8,
    WEYL_INVERSE_ROOM = 5, ///< Lines of work for `invert_definite`.
};

/// `count` runs of adjacent numbers, `stride` entries apart.
typedef struct {
    void *data;
    int64_t count, stride;
} weyl_lines;

/// Memory that a kernel pulls into the cache while it computes: runs of `run` bytes.
typedef struct {
    uintptr_t next, run_end;
    intptr_t run, stride;
} weyl_prefetch;

/// Turns entry y at (i, j) into (y scale - row_shift[i] - col_shift[j]) row_scale[i] col_scale[j].
typedef struct {
    double scale; ///< 0 stands for 1, and a NULL array has no effect.
    const double *row_shift, *col_shift, *row_scale, *col_scale;
} weyl_adjust;

static inline weyl_adjust weyl_adjust_transposed(weyl_adjust a) {
    return (weyl_adjust){a.scale, a.col_shift, a.row_shift, a.col_scale, a.row_scale};
}

/// Sums and sums of squares of lines.
typedef struct {
    double *sums, *squares;
} weyl_moments;

/// One step of a reduction to tridiagonal form: a -= v w' + w v', then y += a u.
typedef struct {
    double *a; ///< The lower triangle, with its diagonal blocks of WEYL_DIAGONAL_BLOCK whole.
    int64_t stride;
    const double *v, *w, *u;
} weyl_reflection;

/// A symmetric tridiagonal matrix; off[i] joins i and i + 1.
typedef struct {
    int64_t n;
    double *diagonal, *off;
} weyl_tridiagonal;

typedef struct {
    weyl_type type;
    int lanes;
    int block; ///< The most vectors that one read of a matrix serves at full speed.
    int tile;  ///< Entries of a line that `combine` holds in registers.

    /// out[j * out_stride + i] += a_i . x_j, over `length` entries. `ahead` may be NULL.
    void (*dots)(weyl_lines a, weyl_lines x, int64_t length, double *out, int64_t out_stride,
                 weyl_prefetch *ahead);
    /// z_j = the sum of weights(j, i) a_i, plus z_j itself if `add`.
    void (*combine)(weyl_lines z, const weyl_matrix *weights, weyl_lines a, int64_t length,
                    bool add, weyl_prefetch *ahead);
    /// Copies the rows of `from`, of either type, adjusted unless `adjust` is NULL.
    void (*pack)(void *to, int64_t stride, const weyl_matrix *from, const weyl_adjust *adjust);
    /// to += from.
    void (*accumulate)(double *to, const void *from, int64_t length);
    /** Adds to the moments of each line, and to those `across` the lines, whose arrays are padded
     * to WEYL_MOST_LANES. Equal lines get equal bits. */
    void (*scan)(weyl_lines a, int64_t length, weyl_moments along, weyl_moments across,
                 weyl_prefetch *ahead);

    weyl_batch_kernels batch;
} weyl_kernels;

/// The kernels of the symmetric eigenproblem, which works in double precision.
typedef struct {
    /// Applies `step` to the rows of one diagonal block.
    void (*reflect)(const weyl_reflection *step, int64_t first_row, double *y);
    /** Eigenvalues `first` to `first + count - 1`, largest first, of a matrix whose norm is near 1.
     * `work` holds n doubles. */
    void (*eigenvalues)(const weyl_tridiagonal *t, int64_t first, int64_t count, double *values,
                        void *work);
    /// A unit eigenvector for each value, not yet orthogonal within clusters. `work`: 5n vectors.
    void (*eigenvectors)(const weyl_tridiagonal *t, const double *values, weyl_lines vectors,
                         void *work);
} weyl_eigen_kernels;

typedef struct {
    weyl_kernel_set name;
    weyl_kernels of[2]; ///< By weyl_type.
    weyl_eigen_kernels eigen;
    weyl_pull_kernels pull;
    /** Fills `to` with the given `lines` of `copied`, and adds those of `summed` to `sums`. All
     * hold doubles, and both outputs are padded as by weyl_padded. */
    void (*gather_lines)(const int64_t *lines, int64_t length, weyl_lines to, weyl_lines copied,
                         double *sums, weyl_lines summed);
    weyl_sparse_kernels sparse;
    /** Inverts a small positive definite matrix in place, reading its lower triangle. `stride` is
     * from weyl_padded, and `work` holds WEYL_INVERSE_ROOM such lines. The padding must have been
     * initialised. */
    void (*invert_definite)(double *a, int64_t n, int64_t stride, double *work);
    /** Over the entries z that are not 0: the sum of z (z - 2 x), the least (z - x)^2, and the sum
     * of (z - x)^4. Each entry's own terms also go into `cross` and `least`. */
    weyl_run_sums (*sum_nonzeros)(const double *z, const double *x, int64_t length, double *cross,
                                  double *least);
} weyl_kernel_tables;

/// The widest tables that the processor has and the job allows.
const weyl_kernel_tables *weyl_tables(const weyl_job *job);

static inline const weyl_kernels *weyl_kernels_for(const weyl_job *job, weyl_type type) {
    return &weyl_tables(job)->of[type];
}

/// Uninitialised room for `count` of the widest vectors.
static inline void *weyl_alloc_vectors(weyl_scratch *scratch, int64_t count) {
    return weyl_alloc(scratch, count, WEYL_MOST_LANES, sizeof(float));
}

/// A stride for lines of `length` entries that aligns them and spreads them over the cache's sets.
static inline int64_t weyl_padded(int64_t length, weyl_type type) {
    const int64_t cache_line = 64 / (int64_t)weyl_type_size(type);
    return ((length + cache_line - 1) / cache_line | 1) * cache_line;
}

/// The rows of a matrix whose `col_stride` is 1.
static inline weyl_lines weyl_lines_of(weyl_matrix a) {
    return (weyl_lines){a.data, a.rows, a.row_stride};
}

/// A new, uninitialised matrix whose rows are such lines.
static inline weyl_status weyl_alloc_lines(weyl_scratch *scratch, weyl_type type, int64_t count,
                                           int64_t length, weyl_matrix *lines, weyl_error *error) {
    WEYL_TRY(weyl_alloc_matrix(scratch, type, count, weyl_padded(length, type), lines, error));
    lines->cols = length;
    return WEYL_OK;
}
