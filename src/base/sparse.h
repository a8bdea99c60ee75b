// Working with sparse views.
#pragma once

#include "base/job.h"
#include "base/matrix.h"
#include "weyl/sparse.h"

static inline int64_t weyl_line_count(const weyl_sparse *s) {
    return s->by_columns ? s->cols : s->rows;
}

static inline int64_t weyl_line_length(const weyl_sparse *s) {
    return s->by_columns ? s->rows : s->cols;
}

static inline int64_t weyl_stored(const weyl_sparse *s) {
    return s->offsets[weyl_line_count(s)];
}

static inline size_t weyl_index_size(weyl_index_type type) {
    return type == WEYL_INDEX32 ? sizeof(int32_t) : sizeof(int64_t);
}

/// The narrowest type for indices below `length`.
static inline weyl_index_type weyl_index_type_for(int64_t length) {
    return length <= INT32_MAX ? WEYL_INDEX32 : WEYL_INDEX64;
}

static inline int64_t weyl_index_at(const void *indices, weyl_index_type type, int64_t at) {
    return type == WEYL_INDEX32 ? ((const int32_t *)indices)[at] : ((const int64_t *)indices)[at];
}

static inline void weyl_set_index(void *indices, weyl_index_type type, int64_t at, int64_t index) {
    if (type == WEYL_INDEX32)
        ((int32_t *)indices)[at] = (int32_t)index;
    else
        ((int64_t *)indices)[at] = index;
}

static inline double weyl_value_at(const void *values, weyl_type type, int64_t at) {
    return type == WEYL_FLOAT32 ? ((const float *)values)[at] : ((const double *)values)[at];
}

static inline void weyl_set_value(void *values, weyl_type type, int64_t at, double value) {
    weyl_set(&(weyl_matrix){.data = values, .type = type, .row_stride = 1}, at, 0, value);
}

static inline weyl_sparse weyl_sparse_transposed(weyl_sparse s) {
    return (weyl_sparse){s.values,  s.type,    s.cols,       s.rows,
                         s.offsets, s.indices, s.index_type, !s.by_columns};
}

/** Refuses a view that is NULL or empty, or whose offsets or indices are out of range.
 * `ordered` is set to whether the indices rise strictly within every line. */
weyl_status weyl_check_sparse(weyl_job *job, const weyl_sparse *s, bool *ordered);

/// Replaces a checked view by that of an ordered copy, with repeated entries added up.
weyl_status weyl_order_sparse(weyl_job *job, weyl_scratch *keep, weyl_sparse *s);

/// A dense copy of a checked view.
weyl_status weyl_expand_sparse(weyl_job *job, weyl_scratch *keep, const weyl_sparse *s,
                               weyl_matrix *dense);
