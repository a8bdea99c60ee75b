#include "support/matrices.h"

void dgesdd_(const char *jobz, const int *m, const int *n, double *a, const int *lda, double *s,
             double *u, const int *ldu, double *vt, const int *ldvt, double *work, const int *lwork,
             int *iwork, int *info, size_t jobz_length);

weyl_matrix zeros(int64_t rows, int64_t cols) {
    return weyl_doubles(take(rows * cols, sizeof(double)), rows, cols);
}

weyl_matrix blank(int64_t rows, int64_t cols, weyl_type type, layout order) {
    const int64_t strides[LAYOUTS][2] = {[C_ORDER] = {cols, 1},
                                         [FORTRAN_ORDER] = {1, rows},
                                         [PADDED_ROWS] = {cols + 3, 1},
                                         [STRIDED] = {2, 2 * rows + 1},
                                         [REVERSED] = {-cols, -1}};
    const int64_t last = (rows - 1) * strides[order][0] + (cols - 1) * strides[order][1];
    const int64_t length = rows && cols ? imaxabs(last) + 1 : 1;
    const weyl_matrix room = weyl_row_major(take(length, weyl_type_size(type)), type, 1, length);
    for (int64_t i = 0; i < length; i++)
        weyl_set(&room, 0, i, NAN);
    void *first = weyl_address(&room, 0, order == REVERSED ? length - 1 : 0);
    return (weyl_matrix){first, type, rows, cols, strides[order][0], strides[order][1]};
}

void copy_into(weyl_matrix to, weyl_matrix from) {
    for (int64_t i = 0; i < to.rows; i++)
        for (int64_t j = 0; j < to.cols; j++)
            weyl_set(&to, i, j, weyl_get(&from, i, j));
}

weyl_matrix stored_as(weyl_matrix a, weyl_type type, layout order) {
    const weyl_matrix out = blank(a.rows, a.cols, type, order);
    copy_into(out, a);
    return out;
}

weyl_matrix affine(weyl_matrix a, double factor, double offset) {
    const weyl_matrix out = zeros(a.rows, a.cols);
    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t j = 0; j < a.cols; j++)
            weyl_set(&out, i, j, factor * weyl_get(&a, i, j) + offset);
    return out;
}

weyl_matrix sum(weyl_matrix a, weyl_matrix b) {
    const weyl_matrix out = zeros(a.rows, a.cols);
    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t j = 0; j < a.cols; j++)
            weyl_set(&out, i, j, weyl_get(&a, i, j) + weyl_get(&b, i, j));
    return out;
}

weyl_matrix compose(weyl_matrix u, const double *s, weyl_matrix vt) {
    const weyl_matrix out = zeros(u.rows, vt.cols);
    const double *right = affine(vt, 1, 0).data;
    for (int64_t i = 0; i < u.rows; i++) {
        double *row = weyl_address(&out, i, 0);
        for (int64_t k = 0; k < u.cols; k++) {
            const double weight = weyl_get(&u, i, k) * s[k];
            for (int64_t j = 0; j < vt.cols; j++)
                row[j] += weight * right[k * vt.cols + j];
        }
    }
    return out;
}

weyl_matrix product(weyl_matrix a, weyl_matrix b) {
    assert_same(a.cols, b.rows);
    return compose(a, affine(zeros(1, a.cols), 0, 1).data, b);
}

weyl_matrix repeated_row(weyl_matrix row, int64_t count) {
    row.rows = count;
    row.row_stride = 0;
    return row;
}

weyl_matrix side_by_side(weyl_matrix left, weyl_matrix right) {
    const weyl_matrix out = zeros(left.rows, left.cols + right.cols);
    copy_into(weyl_block_of(out, 0, 0, out.rows, left.cols), left);
    copy_into(weyl_block_of(out, 0, left.cols, out.rows, right.cols), right);
    return out;
}

weyl_matrix columns_at(weyl_matrix a, const int64_t *order) {
    const weyl_matrix out = zeros(a.rows, a.cols);
    for (int64_t j = 0; j < a.cols; j++)
        copy_into(weyl_block_of(out, 0, j, a.rows, 1), weyl_block_of(a, 0, order[j], a.rows, 1));
    return out;
}

weyl_matrix column_means(weyl_matrix a) {
    return product(affine(zeros(1, a.rows), 0, 1 / (double)a.rows), a);
}

double distance(weyl_matrix a, weyl_matrix b) {
    assert_same(a.rows, b.rows);
    assert_same(a.cols, b.cols);
    long double squares = 0; // Its exponent has room for the square of any double.
    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t j = 0; j < a.cols; j++) {
            const long double difference = weyl_get(&a, i, j) - weyl_get(&b, i, j);
            squares += difference * difference;
        }
    return (double)sqrtl(squares);
}

double norm(weyl_matrix a) {
    return distance(a, repeated_row(zeros(1, a.cols), a.rows));
}

double orthonormality_error(weyl_matrix a) {
    const weyl_matrix gram = product(weyl_transposed(a), a);
    double worst = 0;
    for (int64_t i = 0; i < a.cols; i++)
        for (int64_t j = 0; j < a.cols; j++) {
            const double error = fabs(weyl_get(&gram, i, j) - (i == j));
            worst = error > worst || isnan(error) ? error : worst;
        }
    return worst;
}

factors reference_svd(weyl_matrix a) {
    const int m = (int)a.rows;
    const int n = (int)a.cols;
    const int k = m < n ? m : n;
    const int room = 4 * k * k + 8 * k + 64 * (m + n);
    const factors svd = {blank(m, k, WEYL_FLOAT64, FORTRAN_ORDER),
                         blank(k, n, WEYL_FLOAT64, FORTRAN_ORDER), take(k, sizeof(double))};
    int info = 0;
    dgesdd_("S", &m, &n, stored_as(a, WEYL_FLOAT64, FORTRAN_ORDER).data, &m, svd.s, svd.u.data, &m,
            svd.vt.data, &k, take(room, sizeof(double)), &room, take(k, 8 * sizeof(int)), &info, 1);
    assert_same(info, 0);
    return svd;
}
