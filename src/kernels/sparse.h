// The loops over the stored entries of a sparse matrix.
#pragma once

#include "base/sparse.h"

/// The most vectors in one product: a cache line of them.
enum { WEYL_SPARSE_WIDEST = 8 };

/// Runs of stored entries: whole lines, or pieces of them.
typedef struct {
    const weyl_sparse *matrix;
    int64_t count;
    const int64_t *starts, *ends;
    int64_t origin; ///< It is subtracted from each index.
    bool whole;     ///< Whether they are whole lines, one after another.
} weyl_sparse_runs;

typedef struct {
    double cross, least, fourth;
} weyl_run_sums;

/// What an entry needs of its index lies together: two sums, a scale, and then a factor.
enum { WEYL_RECORD_CROSS, WEYL_RECORD_LEAST, WEYL_RECORD_SCALE, WEYL_RECORD_FACTOR };

/// Half a cache line, or whole ones.
static inline int64_t weyl_record_width(int64_t rank) {
    const int64_t used = WEYL_RECORD_FACTOR + rank;
    return weyl_round_up(used, used <= WEYL_SPARSE_WIDEST / 2 ? WEYL_SPARSE_WIDEST / 2
                                                              : WEYL_SPARSE_WIDEST);
}

/// Calls `function` with the types of the values and indices as constants.
#define WEYL_WITH_TYPES(sparse, function, ...)                                                         \
    ((sparse).type == WEYL_FLOAT32         ? (sparse).index_type == WEYL_INDEX32                       \
                                                 ? function(WEYL_FLOAT32, WEYL_INDEX32, __VA_ARGS__)   \
                                                 : function(WEYL_FLOAT32, WEYL_INDEX64, __VA_ARGS__)   \
             : (sparse).index_type == WEYL_INDEX32 ? function(WEYL_FLOAT64, WEYL_INDEX32, __VA_ARGS__) \
                                           : function(WEYL_FLOAT64, WEYL_INDEX64, __VA_ARGS__))

typedef struct {
    /** Adds the runs times the numbers of the indices to those of the runs if `gather`, and else
     * the other way. Each has `width` adjacent numbers: 2, or whole vectors up to the widest. */
    void (*multiply)(const weyl_sparse_runs *runs, int width, double *of_runs, double *of_indices,
                     bool gather);
    /** The dense `sum_nonzeros` for one stored line, whose entries z are multiplied by `scale` and
     * by that of their index. x is the product of `own` with the index's record. Both have `width`
     * finite numbers, from weyl_record_width, and `own` has zeros outside the factor. */
    weyl_run_sums (*sum_nonzeros)(const weyl_sparse *matrix, int64_t line, double scale,
                                  const double *own, double *records, int64_t width);
} weyl_sparse_kernels;
