// Working with matrix views.
#pragma once

#include <stdlib.h>

#include "base/memory.h"

static inline int64_t weyl_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t weyl_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t weyl_round_up(int64_t count, int64_t multiple) {
    return (count + multiple - 1) / multiple * multiple;
}

static inline size_t weyl_type_size(weyl_type type) {
    return type == WEYL_FLOAT32 ? sizeof(float) : sizeof(double);
}

/// The gap between 1 and the next number.
static inline double weyl_epsilon(weyl_type type) {
    return type == WEYL_FLOAT32 ? 0x1p-23 : 0x1p-52;
}

static inline void *weyl_address(const weyl_matrix *a, int64_t row, int64_t col) {
    return (char *)a->data +
           (row * a->row_stride + col * a->col_stride) * (int64_t)weyl_type_size(a->type);
}

static inline double weyl_get(const weyl_matrix *a, int64_t row, int64_t col) {
    const void *entry = weyl_address(a, row, col);
    return a->type == WEYL_FLOAT32 ? *(const float *)entry : *(const double *)entry;
}

static inline void weyl_set(const weyl_matrix *a, int64_t row, int64_t col, double value) {
    if (a->type == WEYL_FLOAT32)
        *(float *)weyl_address(a, row, col) = (float)value;
    else
        *(double *)weyl_address(a, row, col) = value;
}

static inline weyl_matrix weyl_transposed(weyl_matrix a) {
    return (weyl_matrix){a.data, a.type, a.cols, a.rows, a.col_stride, a.row_stride};
}

static inline weyl_matrix weyl_block_of(weyl_matrix a, int64_t row, int64_t col, int64_t rows,
                                        int64_t cols) {
    return (weyl_matrix){
        weyl_address(&a, row, col), a.type, rows, cols, a.row_stride, a.col_stride};
}

static inline weyl_matrix weyl_rows_of(weyl_matrix a, int64_t first, int64_t count) {
    return weyl_block_of(a, first, 0, count, a.cols);
}

static inline bool weyl_stored_by_rows(const weyl_matrix *data) {
    return llabs(data->col_stride) <= llabs(data->row_stride);
}

/// A view of doubles in C order.
static inline weyl_matrix weyl_doubles(const double *data, int64_t rows, int64_t cols) {
    return (weyl_matrix){(void *)data, WEYL_FLOAT64, rows, cols, cols, 1};
}

/// A new, uninitialised matrix in C order.
weyl_status weyl_alloc_matrix(weyl_scratch *scratch, weyl_type type, int64_t rows, int64_t cols,
                              weyl_matrix *matrix, weyl_error *error);

/// Refuses a NULL result, and zeroes any other, so that freeing it after a failure is harmless.
#define WEYL_CLEAR_RESULT(result, error)                                                           \
    do {                                                                                           \
        if (!(result))                                                                             \
            return weyl_fail(error, WEYL_ERR_ARGUMENT,                                             \
                             "the result is NULL; pass a struct to fill");                         \
        *(result) = (__typeof__(*(result))){0};                                                    \
    } while (0)

/// Refuses a view that is NULL, empty or of no known type. `name` is as in "the matrix".
weyl_status weyl_check_matrix(const weyl_matrix *a, const char *name, weyl_error *error);
