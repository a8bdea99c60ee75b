#include "linalg/operator.h"

weyl_operator weyl_operator_transposed(weyl_operator a) {
    weyl_operator t = a;
    t.rows = a.cols;
    t.cols = a.rows;
    t.data = weyl_transposed(a.data);
    t.sparse = weyl_sparse_transposed(a.sparse);
    t.adjust = weyl_adjust_transposed(a.adjust);
    return t;
}

weyl_operator weyl_operator_deflated(weyl_operator a, weyl_matrix vectors) {
    a.type = WEYL_FLOAT64;
    a.deflated = vectors;
    return a;
}

double weyl_entry(const weyl_job *job, const weyl_operator *a, int64_t row, int64_t col) {
    weyl_operator data = *a;
    double value = 0;
    const weyl_matrix out = weyl_doubles(&value, 1, 1);
    data.adjust = (weyl_adjust){0};
    data.passes->read(&data, job, row, col, &out);
    return value;
}

void weyl_avoid_dead_columns(const weyl_operator *a, weyl_matrix vectors) {
    for (int64_t j = 0; a->adjust.col_scale && j < a->cols; j++)
        for (int64_t i = 0; a->adjust.col_scale[j] == 0 && i < vectors.rows; i++)
            weyl_set(&vectors, i, j, 0);
}
