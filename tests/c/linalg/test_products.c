// Copies, products, Gram-Schmidt, Cholesky's factor and eigenvalues, against plain arithmetic.
#include "correlate/algebra.h"
#include "linalg/cosine.h"
#include "linalg/eigen.h"
#include "support/results.h"

static const double ROUNDING = 1e-13;

static weyl_job *any_job(void) {
    weyl_job *job = take(1, sizeof *job);
    const weyl_run run = {.threads = (int)whole_number(1, 3), .kernels = one_of(KERNEL_SETS)};
    assert_same(weyl_start(job, &run, NULL), WEYL_OK);
    return job;
}

static const double *perhaps(int64_t count) {
    return one_of(2) ? noise(GAUSSIAN, 1, count).data : NULL;
}

static double at(const double *array, int64_t index, double otherwise) {
    return array ? array[index] : otherwise;
}

TEST(a_copy_adjusts_each_entry_and_writes_no_other) {
    for (int draw = 0; draw < 600; draw++, release_all()) {
        const int64_t rows = whole_number(1, 20);
        const int64_t cols = whole_number(1, draw % 2 ? 12 : 80);
        const weyl_matrix from =
            stored_as(noise(GAUSSIAN, rows, cols), one_of(TYPES), one_of(LAYOUTS));
        const weyl_matrix to = blank(rows + 1, cols + 1, one_of(TYPES), C_ORDER);
        const bool plain = one_of(3) == 0;
        const weyl_adjust a = plain ? (weyl_adjust){0}
                                    : (weyl_adjust){one_of(3), perhaps(rows), perhaps(cols),
                                                    perhaps(rows), perhaps(cols)};
        weyl_kernels_for(any_job(), to.type)
            ->pack(to.data, to.row_stride, &from, plain ? NULL : &a);
        for (int64_t i = 0; i <= rows; i++) {
            for (int64_t j = 0; j <= cols; j++) {
                if (i == rows || j == cols) {
                    assert_true(isnan(weyl_get(&to, i, j)));
                    continue;
                }
                const double shifted = weyl_get(&from, i, j) * (a.scale != 0 ? a.scale : 1) -
                                       at(a.row_shift, i, 0) - at(a.col_shift, j, 0);
                assert_relative(weyl_get(&to, i, j),
                                shifted * at(a.row_scale, i, 1) * at(a.col_scale, j, 1),
                                weyl_epsilon(to.type));
            }
        }
    }
}

/// Full, or zero above or below a diagonal.
static weyl_matrix any_shape(int64_t rows, int64_t cols) {
    const weyl_matrix a = noise(UNIFORM, rows, cols);
    const int64_t side = whole_number(-1, 1);
    const int64_t offset = whole_number(-rows / 2, cols / 2);
    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = 0; j < cols; j++)
            if (side * (j - i - offset) > 0)
                weyl_set(&a, i, j, 0);
    return stored_as(a, WEYL_FLOAT64, one_of(LAYOUTS));
}

TEST(skipping_zeros_and_reading_in_place_leave_a_product_as_it_is) {
    for (int draw = 0; draw < 40; draw++, release_all()) {
        const int64_t depth = whole_number(90, 330);
        const weyl_matrix a = any_shape(whole_number(1, draw % 3 ? 210 : 14), depth);
        const weyl_matrix b = any_shape(depth, whole_number(1, draw % 4 ? 330 : 14));
        const weyl_matrix start = noise(UNIFORM, a.rows, b.cols);
        const weyl_matrix out = blank(a.rows, b.cols, WEYL_FLOAT64, one_of(LAYOUTS));
        describe_case("draw %d", draw);
        assert_same(weyl_shaped_product(any_job(), out, a, b, draw % 2 ? &start : NULL), WEYL_OK);
        assert_near(out, draw % 2 ? sum(product(a, b), start) : product(a, b), ROUNDING);
    }
}

TEST(gram_schmidt_is_orthonormal_however_dependent_the_vectors) {
    for (int draw = 0; draw < 40; draw++, release_all()) {
        const int64_t count = whole_number(1, 70);
        const int64_t length = count + whole_number(0, draw % 4 ? 3 : 1500);
        const int64_t rank = draw % 3 ? count : whole_number(1, count);
        const weyl_matrix old = with_spectrum((shape){count, length, rank},
                                              geometric(1, pow(10, -uniform(0, 17)), rank));
        const weyl_matrix vectors = stored_as(old, WEYL_FLOAT64, PADDED_ROWS);
        const weyl_matrix weights = blank(count, count, WEYL_FLOAT64, C_ORDER);
        describe_case("draw %d", draw);
        assert_same(weyl_orthonormalize(any_job(), vectors, weights.data), WEYL_OK);
        assert_at_most(orthonormality_error(weyl_transposed(vectors)), ROUNDING);
        assert_near(product(weights, vectors), old, ROUNDING);
    }
}

TEST(the_inverse_of_choleskys_factor_whitens) {
    for (int draw = 0; draw < 6; draw++, release_all()) {
        WEYL_SCRATCH(scratch);
        const weyl_matrix a = noise(UNIFORM, whole_number(90, 230), 400);
        weyl_job *job = any_job();
        weyl_matrix factor;
        weyl_matrix inverse;
        assert_same(weyl_row_products(job, &scratch, a, &factor), WEYL_OK);
        int64_t pivots = 0;
        assert_same(weyl_cholesky(job, factor, 0, &pivots), WEYL_OK);
        assert_same(pivots, a.rows);
        assert_same(weyl_invert_factor(job, &scratch, factor, &inverse), WEYL_OK);
        assert_at_most(orthonormality_error(weyl_transposed(product(inverse, a))), ROUNDING);
    }
}

TEST(a_wide_tables_components_are_its_left_singular_vectors) {
    for (int draw = 0; draw < 60; draw++, release_all()) {
        const int64_t rows = whole_number(2, 30);
        const shape size = {rows, rows + whole_number(0, 90), rows};
        const weyl_matrix x = with_spectrum(size, geometric(1, pow(10, -uniform(1, 5)), rows));
        const weyl_matrix z = blank(rows, rows, WEYL_FLOAT64, C_ORDER);
        const weyl_matrix back = blank(rows, size.cols, WEYL_FLOAT64, C_ORDER);
        const weyl_whiten_options options = {.method = WEYL_METHOD_PCA, .divisor = WEYL_DIVISOR_1};
        weyl_whiten_result result;
        assert_same(weyl_whiten(&x, &options, &result, NULL), WEYL_OK);
        assert_same(weyl_whiten_transform(&result, &x, &z, NULL, NULL), WEYL_OK);
        assert_same(weyl_whiten_inverse(&result, &z, &back, NULL, NULL), WEYL_OK);
        const weyl_matrix overlaps = product(weyl_transposed(z), reference_svd(x).u);
        for (int64_t k = 0; k < rows; k++) {
            assert_close(fabs(weyl_get(&overlaps, k, k)), 1, 1e-10);
            assert_true(weyl_get(&result.matrix, k, k) > 0);
        }
        weyl_whiten_free(&result);
        assert_at_most(orthonormality_error(z), 1e-10);
        assert_near(back, x, 1e-12);
    }
}

TEST(the_cosine_transform_is_its_matrix_at_every_length) {
    for (int64_t n = 1; n < 260; n += 1 + n / 50, release_all()) {
        describe_case("length %" PRId64, n);
        const weyl_matrix cosines = zeros(n, n);
        for (int64_t j = 0; j < n; j++)
            for (int64_t k = 0; k < n; k++)
                weyl_set(&cosines, j, k,
                         sqrt((k ? 2.0 : 1.0) / (double)n) *
                             cos(M_PI * (double)((2 * j + 1) * k) / (double)(2 * n)));
        const weyl_matrix x = noise(GAUSSIAN, whole_number(1, 9), n);
        const weyl_matrix y = stored_as(x, WEYL_FLOAT64, one_of(LAYOUTS));
        assert_same(weyl_cosine_transform(any_job(), y, false), WEYL_OK);
        assert_near(y, product(x, cosines), ROUNDING);
        assert_same(weyl_cosine_transform(any_job(), y, true), WEYL_OK);
        assert_near(y, x, ROUNDING);
    }
}

// Blocks of Toeplitz's (d, e), whose values are d + 2 e cos(k pi / (size + 1)). Couplings of zero
// and repeated or graded values make the Sturm sequence as small as it can be.
TEST(eigenvalues_are_right_however_close_or_graded) {
    for (int draw = 0; draw < 60; draw++, release_all()) {
        WEYL_SCRATCH(scratch);
        weyl_job *job = any_job();
        const int64_t size = whole_number(1, 9);
        const int64_t n = size * whole_number(1, 40);
        const double e = draw % 2 ? 0 : pow(10, -uniform(0, 20));
        const double decay = draw % 3 ? 1 : pow(10, -uniform(0, 3));
        double *expected = take(2 * n, sizeof *expected);
        weyl_eigen eigen;
        assert_same(weyl_eigen_alloc(job, &scratch, n, &eigen), WEYL_OK);
        for (int64_t i = 0; i < n; i++) {
            const int64_t block = i / size;
            const double d = pow(decay, (double)block);
            for (int64_t j = 0; j < n; j++)
                weyl_row(eigen.a, i)[j] =
                    d * (i == j ? 1 : e * (llabs(i - j) == 1)) * (j / size == block);
            expected[i] = d * (1 + 2 * e * cos((double)(i % size + 1) * M_PI / (double)(size + 1)));
        }
        weyl_sort(expected, n);
        assert_same(weyl_eigen_reduce(job, &eigen), WEYL_OK);
        assert_same(weyl_eigen_values(job, &eigen, 0, n, expected + n), WEYL_OK);
        for (int64_t i = 0; i < n; i++)
            assert_at_most(fabs(expected[n + i] - expected[n - 1 - i]), 4e-15);
    }
}

RUN_TESTS(CASE(eigenvalues_are_right_however_close_or_graded),
          CASE(the_cosine_transform_is_its_matrix_at_every_length),
          CASE(a_copy_adjusts_each_entry_and_writes_no_other),
          CASE(skipping_zeros_and_reading_in_place_leave_a_product_as_it_is),
          CASE(gram_schmidt_is_orthonormal_however_dependent_the_vectors),
          CASE(the_inverse_of_choleskys_factor_whitens),
          CASE(a_wide_tables_components_are_its_left_singular_vectors))
