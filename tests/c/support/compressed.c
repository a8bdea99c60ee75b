#include "support/compressed.h"

#include "base/sparse.h"

weyl_matrix thinned(weyl_matrix a, double share) {
    const weyl_matrix out = zeros(a.rows, a.cols);
    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t j = 0; j < a.cols; j++)
            if (uniform(0, 1) < share)
                weyl_set(&out, i, j, weyl_get(&a, i, j));
    return out;
}

weyl_sparse compressed(weyl_matrix a, bool untidy) {
    const bool by_columns = one_of(2);
    const weyl_index_type index_type = one_of(2);
    const weyl_matrix lines = by_columns ? weyl_transposed(a) : a;
    int64_t *offsets = take(lines.rows + 1, sizeof *offsets);
    void *indices = take(2 * a.rows * a.cols, weyl_index_size(index_type));
    void *values = take(2 * a.rows * a.cols, weyl_type_size(a.type));
    const int64_t *order = permutation(lines.cols);
    int64_t at = 0;
    for (int64_t line = 0; line < lines.rows; line++) {
        for (int64_t j = 0; j < lines.cols; j++) {
            const int64_t index = untidy ? order[j] : j;
            const double value = weyl_get(&lines, line, index);
            const int pieces = untidy && one_of(8) == 0 ? 2 : value != 0;
            for (int piece = 0; piece < pieces; piece++, at++) {
                weyl_set_index(indices, index_type, at, index);
                weyl_set_value(values, a.type, at, value / pieces);
            }
        }
        offsets[line + 1] = at;
    }
    return (weyl_sparse){values, a.type, a.rows, a.cols, offsets, indices, index_type, by_columns};
}
