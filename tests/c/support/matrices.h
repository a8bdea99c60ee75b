// Plain matrix arithmetic that shares nothing with the library's kernels and solvers. Arguments
// are any views. Results are new float64 matrices in C order, unless a function says otherwise.
#pragma once

#include "support/harness.h"

typedef enum { C_ORDER, FORTRAN_ORDER, PADDED_ROWS, STRIDED, REVERSED, LAYOUTS } layout;

weyl_matrix zeros(int64_t rows, int64_t cols);
/// Room for a matrix. Its entries and the gaps between them hold NaN.
weyl_matrix blank(int64_t rows, int64_t cols, weyl_type type, layout order);
weyl_matrix stored_as(weyl_matrix a, weyl_type type, layout order);
void copy_into(weyl_matrix to, weyl_matrix from);

/// factor a + offset.
weyl_matrix affine(weyl_matrix a, double factor, double offset);
weyl_matrix sum(weyl_matrix a, weyl_matrix b);
weyl_matrix product(weyl_matrix a, weyl_matrix b);
/// u diag(s) vt.
weyl_matrix compose(weyl_matrix u, const double *s, weyl_matrix vt);
/// `count` rows that are all `row`, as a view of it.
weyl_matrix repeated_row(weyl_matrix row, int64_t count);
weyl_matrix side_by_side(weyl_matrix left, weyl_matrix right);
/// Column j is column `order[j]` of `a`.
weyl_matrix columns_at(weyl_matrix a, const int64_t *order);
weyl_matrix column_means(weyl_matrix a);

/// Frobenius norms, safe from overflow and underflow.
double norm(weyl_matrix a);
double distance(weyl_matrix a, weyl_matrix b);
/// How far a'a is from the identity, in its worst entry.
double orthonormality_error(weyl_matrix a);

typedef struct {
    weyl_matrix u, vt;
    double *s;
} factors;
/// The thin SVD, straight from LAPACK.
factors reference_svd(weyl_matrix a);

#define assert_near(a, expected, relative)                                                         \
    assert_at_most(distance(a, expected), (relative)*norm(expected))
