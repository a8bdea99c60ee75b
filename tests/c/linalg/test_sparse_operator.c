// Every pass of the sparse operator, against plain arithmetic on the dense matrix.
#include "operator/sparse/passes.h"
#include "operator/sparse/sparse.h"
#include "support/compressed.h"

static const double ROUNDING = 1e-11;

static void release(void *scratch) {
    weyl_release(scratch);
}

static weyl_scratch *lasting_scratch(void) {
    weyl_scratch *scratch = take(1, sizeof *scratch);
    defer(release, scratch);
    return scratch;
}

static const double *perhaps(int64_t count) {
    return one_of(2) ? noise(GAUSSIAN, 1, count).data : NULL;
}

static double at(const double *array, int64_t index, double otherwise) {
    return array ? array[index] : otherwise;
}

static weyl_matrix adjusted(weyl_matrix y, weyl_adjust adjust) {
    const weyl_matrix out = zeros(y.rows, y.cols);
    for (int64_t i = 0; i < y.rows; i++)
        for (int64_t j = 0; j < y.cols; j++)
            weyl_set(&out, i, j,
                     (weyl_get(&y, i, j) * (adjust.scale != 0 ? adjust.scale : 1) -
                      at(adjust.row_shift, i, 0) - at(adjust.col_shift, j, 0)) *
                         at(adjust.row_scale, i, 1) * at(adjust.col_scale, j, 1));
    return out;
}

static weyl_matrix without(weyl_matrix a, weyl_matrix v) {
    return sum(a, affine(product(product(a, weyl_transposed(v)), v), -1, 0));
}

static void check_moments(weyl_moments moments, weyl_matrix a, double tolerance) {
    for (int64_t i = 0; i < a.rows; i++) {
        const weyl_matrix row = weyl_rows_of(a, i, 1);
        const double mean = *(double *)column_means(weyl_transposed(row)).data;
        assert_close(moments.sums[i], mean * (double)a.cols, tolerance * sqrt((double)a.cols));
        assert_close(moments.squares[i], norm(row) * norm(row), tolerance * tolerance / ROUNDING);
    }
}

static void check_scan(weyl_job *job, const weyl_operator *a, weyl_matrix truth, double tolerance) {
    weyl_scan scan;
    assert_same(weyl_scan_lines(job, a, lasting_scratch(), &scan), WEYL_OK);
    check_moments(scan.rows, truth, tolerance);
    check_moments(scan.cols, weyl_transposed(truth), tolerance);
    assert_close(sqrt(scan.total), norm(truth), tolerance);
}

static void check_products(weyl_job *job, const weyl_operator *a, weyl_matrix truth, double size) {
    const weyl_matrix x = noise(GAUSSIAN, whole_number(1, 11), a->cols);
    const weyl_matrix image = blank(x.rows, a->rows, WEYL_FLOAT64, PADDED_ROWS);
    const weyl_matrix back = blank(x.rows, a->cols, WEYL_FLOAT64, PADDED_ROWS);
    const weyl_matrix true_image = product(x, weyl_transposed(truth));
    const bool fused = one_of(2);
    assert_same(weyl_multiply(job, a, &x, &image, fused ? &back : NULL), WEYL_OK);
    if (!fused)
        assert_same(weyl_multiply(job, a, NULL, &image, &back), WEYL_OK);
    assert_at_most(distance(image, true_image), ROUNDING * size * norm(x));
    assert_at_most(distance(back, product(true_image, truth)), ROUNDING * size * size * norm(x));
    if (a->cols > 100)
        return;
    const weyl_matrix gram = blank(a->cols, a->cols, WEYL_FLOAT64, PADDED_ROWS);
    assert_same(weyl_gram(job, a, gram), WEYL_OK);
    assert_at_most(distance(gram, product(weyl_transposed(truth), truth)), ROUNDING * size * size);
}

static void check_read(const weyl_job *job, const weyl_operator *a, weyl_matrix truth) {
    const int64_t row = whole_number(0, a->rows - 1);
    const int64_t col = whole_number(0, a->cols - 1);
    const weyl_matrix out = blank(whole_number(1, a->rows - row), whole_number(1, a->cols - col),
                                  WEYL_FLOAT64, one_of(2));
    assert_same(weyl_read(job, a, row, col, out), WEYL_OK);
    assert_near(out, weyl_block_of(truth, row, col, out.rows, out.cols), ROUNDING);
}

static void check_passes(int64_t rows, int64_t cols, double share) {
    weyl_job job;
    weyl_operator a;
    weyl_matrix y = stored_as(thinned(noise(GAUSSIAN, rows, cols), share), one_of(2), C_ORDER);
    const weyl_sparse view = compressed(y, one_of(2));
    describe_case("%d x %d, by columns %d", (int)rows, (int)cols, view.by_columns);
    assert_same(weyl_start(&job, &(weyl_run){.threads = (int)whole_number(1, 3)}, NULL), WEYL_OK);
    assert_same(weyl_sparse_operator(&job, &view, lasting_scratch(), &a), WEYL_OK);
    if (one_of(4) > 0)
        a.adjust =
            (weyl_adjust){one_of(3), perhaps(rows), perhaps(cols), perhaps(rows), perhaps(cols)};
    y = adjusted(y, a.adjust);
    if (one_of(2)) {
        a = weyl_operator_transposed(a);
        y = weyl_transposed(y);
    }
    check_read(&job, &a, y);
    const double size = norm(y);
    if (one_of(2)) {
        const weyl_matrix v = orthonormal(a.cols, whole_number(1, weyl_min(a.cols, 3)));
        a = weyl_operator_deflated(a, stored_as(weyl_transposed(v), WEYL_FLOAT64, C_ORDER));
        y = without(y, a.deflated);
    }
    check_scan(&job, &a, y, ROUNDING * size);
    check_products(&job, &a, y, size);
    release_all();
}

TEST(small_matrices_match_dense_arithmetic) {
    for (int draw = 0; draw < 400; draw++)
        check_passes(whole_number(1, 40), whole_number(1, 40), pow(uniform(0, 1), 4));
}

TEST(matrices_of_several_panels_match_dense_arithmetic) {
    for (int draw = 0; draw < 10; draw++)
        check_passes(whole_number(8200, 13000), whole_number(20, 30), draw % 2 ? 0.5 : 0.028);
}

TEST(a_gram_matrix_of_several_dense_blocks_is_their_sum) {
    const weyl_matrix y = thinned(noise(GAUSSIAN, 140000, 8), 0.3);
    const weyl_sparse view = compressed(y, false);
    const weyl_matrix gram = blank(8, 8, WEYL_FLOAT64, PADDED_ROWS);
    weyl_job job;
    weyl_operator a;
    assert_same(weyl_start(&job, NULL, NULL), WEYL_OK);
    assert_same(weyl_sparse_operator(&job, &view, lasting_scratch(), &a), WEYL_OK);
    assert_same(weyl_gram(&job, &a, gram), WEYL_OK);
    assert_near(gram, product(weyl_transposed(y), y), ROUNDING);
}

TEST(dead_lines_are_left_out_of_a_deflated_scan) {
    for (int draw = 0; draw < 20; draw++, release_all()) {
        const weyl_matrix y = thinned(noise(GAUSSIAN, 30, 60), 0.1);
        const weyl_sparse view = compressed(y, false);
        const weyl_matrix scales = thinned(noise(GAUSSIAN, 1, 60), 0.2);
        weyl_job job;
        weyl_operator a;
        assert_same(weyl_start(&job, NULL, NULL), WEYL_OK);
        assert_same(weyl_sparse_operator(&job, &view, lasting_scratch(), &a), WEYL_OK);
        a.adjust = (weyl_adjust){2, perhaps(30), perhaps(60),
                                 thinned(noise(GAUSSIAN, 1, 30), 0.5).data, scales.data};
        a = weyl_operator_deflated(a, affine(scales, 1 / norm(scales), 0));
        weyl_operator live;
        assert_same(weyl_drop_dead_lines(&job, &a, lasting_scratch(), &live), WEYL_OK);
        assert_non_null(live.backend);
        const weyl_matrix whole = adjusted(y, a.adjust);
        check_scan(&job, &a, without(whole, a.deflated), ROUNDING * norm(whole));
    }
}

TEST(a_large_mean_does_not_swamp_the_moments) {
    const weyl_matrix y = thinned(noise(GAUSSIAN, 200, 30), 0.2);
    copy_into(weyl_block_of(y, 0, 7, 200, 1), affine(noise(GAUSSIAN, 200, 1), 1, 1e9));
    for (int draw = 0; draw < 4; draw++) {
        weyl_job job;
        weyl_operator a;
        const weyl_sparse view = compressed(y, false);
        assert_same(weyl_start(&job, NULL, NULL), WEYL_OK);
        assert_same(weyl_sparse_operator(&job, &view, lasting_scratch(), &a), WEYL_OK);
        const weyl_operator plain = a;
        a.adjust.col_shift = column_means(y).data;
        const weyl_matrix centred = adjusted(y, a.adjust);
        check_scan(&job, &a, centred, ROUNDING * norm(centred));

        const weyl_matrix v = zeros(1, 30);
        weyl_set(&v, 0, 7, 1);
        a = weyl_operator_deflated(plain, v);
        check_scan(&job, &a, without(y, v), ROUNDING * norm(without(y, v)));
    }
}

TEST(ordered_arrays_are_not_copied) {
    weyl_job job;
    weyl_operator a;
    const weyl_sparse view = compressed(thinned(noise(GAUSSIAN, 20, 30), 0.2), false);
    assert_same(weyl_start(&job, NULL, NULL), WEYL_OK);
    assert_same(weyl_sparse_operator(&job, &view, lasting_scratch(), &a), WEYL_OK);
    assert_ptr_equal(weyl_sparse_of(&a)->values, view.values);
    assert_ptr_equal(weyl_sparse_of(&a)->indices, view.indices);
}

static void check_refusal(const int64_t *offsets, const int32_t *indices, const char *words) {
    const double values[] = {1, 2, 3};
    const weyl_sparse view = {values, WEYL_FLOAT64, 2, 3, offsets, indices, WEYL_INDEX32, false};
    weyl_job job;
    weyl_error error;
    weyl_operator a;
    assert_same(weyl_start(&job, NULL, &error), WEYL_OK);
    assert_true(weyl_sparse_operator(&job, &view, lasting_scratch(), &a) != WEYL_OK);
    assert_mentions(error.message, words);
}

TEST(damaged_views_are_refused) {
    check_refusal((int64_t[]){0, 1, 3}, (int32_t[]){0, 1, 3}, "row 2 has the column index 3");
    check_refusal((int64_t[]){0, 3, 3}, (int32_t[]){0, -1, 2}, "row 1 has the column index -1");
    check_refusal((int64_t[]){0, 3, 3}, (int32_t[]){0, 9, 2}, "from 0 to 2");
    check_refusal((int64_t[]){0, 3, 2}, (int32_t[]){0, 1, 2}, "never fall");
    check_refusal((int64_t[]){1, 2, 3}, (int32_t[]){0, 1, 2}, "start at 0");
    check_refusal((int64_t[]){0, 1, 3}, NULL, "no indices");
    check_refusal(NULL, NULL, "no offsets");
}

RUN_TESTS(CASE(small_matrices_match_dense_arithmetic),
          CASE(matrices_of_several_panels_match_dense_arithmetic),
          CASE(a_gram_matrix_of_several_dense_blocks_is_their_sum),
          CASE(dead_lines_are_left_out_of_a_deflated_scan),
          CASE(a_large_mean_does_not_swamp_the_moments), CASE(ordered_arrays_are_not_copied),
          CASE(damaged_views_are_refused))
