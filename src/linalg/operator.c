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
