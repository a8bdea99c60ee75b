// Small matrices of one shape, one in each lane of a vector. A `void *` here points to vectors, so
// entry i of the matrix in lane l is number i * lanes + l.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t rows, cols; ///< With rows >= cols.
    int64_t stride; ///< Between columns of `y`, and between left vectors. Rows past `rows` are 0.
    void *y;        ///< The matrices, column after column.
    void *triangle; ///< cols (cols + 1) / 2: the Gram matrices, then their reflectors.
    void *diagonal, *off;
    void *values;       ///< The eigenvalues over `total`, descending.
    void *left, *right; ///< Room for `cols` singular vectors of each side.
    void *peaks;        ///< Two for each component: its largest left and right entry, with sign.
    void *mean;         ///< `rows` entries of room.
    void *work;         ///< 4 `stride`.
    void *facts;        ///< By weyl_batch_fact.
} weyl_batch;

typedef enum {
    WEYL_BATCH_TOTAL,    ///< The squared Frobenius norm.
    WEYL_BATCH_AWKWARD,  ///< Not 0 if a line may be constant or a copy, or two vectors coincide.
    WEYL_BATCH_RANK,     ///< Set by the caller: how many vectors to find.
    WEYL_BATCH_KURTOSIS, ///< Of the residual, standardised by leverage.
    WEYL_BATCH_FARTHEST, ///< The largest square of that residual, over `total`.
    WEYL_BATCH_FACTS,
} weyl_batch_fact;

typedef struct {
    /// Entry e of the run that starts at matrices[lane] becomes vector places[e] of `y`.
    void (*load)(const weyl_batch *batch, const void *const *matrices, const int32_t *places);
    /// Lines shorter than these cannot be a constant other than zero, or a copy.
    void (*screen)(const weyl_batch *batch, int64_t shortest_constant, int64_t shortest_copy);
    /// Subtracts the mean of each column, or of each row.
    void (*center)(const weyl_batch *batch, bool rows);
    void (*values)(const weyl_batch *batch);
    /// `most` is the largest rank. Lines beyond `most_leverage` are left out of the residual.
    void (*vectors)(const weyl_batch *batch, int64_t most, double most_leverage);
} weyl_batch_kernels;
