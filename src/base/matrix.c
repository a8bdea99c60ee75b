#include "base/matrix.h"

weyl_matrix weyl_row_major(const void *data, weyl_type type, int64_t rows, int64_t cols) {
    return (weyl_matrix){(void *)data, type, rows, cols, cols, 1};
}

weyl_matrix weyl_col_major(const void *data, weyl_type type, int64_t rows, int64_t cols) {
    return (weyl_matrix){(void *)data, type, rows, cols, 1, rows};
}

weyl_status weyl_alloc_matrix(weyl_scratch *scratch, weyl_type type, int64_t rows, int64_t cols,
                              weyl_matrix *matrix, weyl_error *error) {
    void *data = weyl_alloc(scratch, rows, cols, weyl_type_size(type));
    if (!data)
        return weyl_no_memory(error);
    *matrix = weyl_row_major(data, type, rows, cols);
    return WEYL_OK;
}

weyl_status weyl_check_matrix(const weyl_matrix *a, const char *name, weyl_error *error) {
    if (a && (a->rows < 1 || a->cols < 1))
        return weyl_fail(error, WEYL_ERR_DATA,
                         "%s is empty (%" PRId64 " rows, %" PRId64 " columns); it needs numbers",
                         name, a->rows, a->cols);
    if (!a || !a->data)
        return weyl_fail(error, WEYL_ERR_ARGUMENT, "%s is NULL; pass a view of the numbers", name);
    if (a->type != WEYL_FLOAT64 && a->type != WEYL_FLOAT32)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "%s has an unknown type; use WEYL_FLOAT64 or WEYL_FLOAT32", name);
    return WEYL_OK;
}
