// weyl_angles, weyl_compare, weyl_spectrum_of and weyl_simulate, on every layout and kernel set.
#include "operator/tall_qr.h"
#include "support/results.h"

static weyl_run any_run(void) {
    return (weyl_run){.threads = (int)whole_number(1, 3), .kernels = one_of(KERNEL_SETS)};
}

static weyl_matrix gram_of(weyl_matrix a) {
    return product(weyl_transposed(a), a);
}

TEST(the_triangle_has_the_inner_products_of_the_columns) {
    for (int draw = 0; draw < 30; draw++, release_all()) {
        const weyl_matrix a = noise(GAUSSIAN, whole_number(1, 1500), whole_number(1, 40));
        const weyl_operator dense = weyl_dense(stored_as(a, WEYL_FLOAT64, one_of(LAYOUTS)));
        const weyl_matrix r = zeros(a.cols, a.cols);
        const weyl_run run = any_run();
        weyl_job job;
        assert_same(weyl_start(&job, &run, NULL), WEYL_OK);
        assert_same(weyl_tall_qr(&job, &dense, r.data), WEYL_OK);
        assert_near(gram_of(r), gram_of(a), 1e-14);
    }
}

TEST(angles_are_exact_at_both_ends) {
    const double angles[] = {1e-12, 0.4, M_PI / 2 - 1e-10};
    for (int draw = 0; draw < 40; draw++, release_all()) {
        const int64_t rows = whole_number(7, 600);
        const weyl_matrix q = orthonormal(rows, 7);
        const weyl_matrix turn = zeros(7, 3);
        for (int i = 0; i < 3; i++) {
            weyl_set(&turn, i, i, cos(angles[i]));
            weyl_set(&turn, 4 + i, i, sin(angles[i]));
        }
        const weyl_matrix wide = product(weyl_block_of(q, 0, 0, rows, 4), orthonormal(4, 4));
        const weyl_matrix narrow = product(product(q, turn), weyl_transposed(orthonormal(5, 3)));
        const weyl_matrix pair[] = {stored_as(wide, WEYL_FLOAT64, one_of(LAYOUTS)),
                                    stored_as(narrow, WEYL_FLOAT64, one_of(LAYOUTS))};
        const weyl_run run = any_run();
        weyl_angles_result r;
        assert_same(weyl_angles(pair + draw % 2, pair + 1 - draw % 2, &run, &r, NULL), WEYL_OK);
        assert_same(r.count, 3);
        for (int i = 0; i < 3; i++)
            assert_close(r.angles[i], angles[i], 1e-14);
        weyl_angles_free(&r);
    }
}

TEST(compare_has_the_values_of_lapack_for_any_type_and_rank) {
    for (int draw = 0; draw < 40; draw++, release_all()) {
        const int64_t most = draw % 10 ? 20 : 200;
        const int64_t least = draw % 10 ? 1 : 130;
        const shape size = {whole_number(least, most), whole_number(least, most), 1};
        const weyl_matrix signal = affine(planted(size, 1, 1), draw % 7, 0);
        const weyl_matrix a = stored_as(signal, one_of(TYPES), one_of(LAYOUTS));
        const weyl_matrix b = stored_as(noisy(signal, 1), one_of(TYPES), one_of(LAYOUTS));
        const weyl_compare_options options = {whole_number(1, weyl_min(a.rows, a.cols)), any_run()};
        weyl_compare_result r;
        describe_case("draw %d", draw);
        assert_same(weyl_compare(&a, &b, &options, &r, NULL), WEYL_OK);
        assert_relative(r.noise_norm, reference_svd(sum(b, affine(a, -1, 0))).s[0], 1e-9);
        assert_near(weyl_doubles(r.values_b, 1, r.count),
                    weyl_doubles(reference_svd(b).s, 1, r.count), 1e-9);
        assert_at_most(r.max_shift, r.noise_norm + r.rounding);
        assert_within(fmax(r.left_sin, r.right_sin), 0, isnan(r.bound) ? 1 : r.bound);
        weyl_compare_free(&r);
    }
}

static bool cancel(void *context, const char *stage, double fraction) {
    (void)context;
    (void)stage;
    (void)fraction;
    return false;
}

TEST(a_simulation_can_be_cancelled_and_null_is_refused) {
    weyl_simulate_options options = weyl_simulate_defaults();
    weyl_simulate_result result;
    options.trials = 1000000;
    options.run.progress = cancel;
    assert_same(weyl_simulate(&options, &result, NULL), WEYL_ERR_CANCELLED);
    assert_same(weyl_simulate(NULL, NULL, NULL), WEYL_ERR_ARGUMENT);
    assert_same(weyl_bounds(NULL, &(weyl_bounds_result){0}, NULL), WEYL_ERR_ARGUMENT);
    assert_same(weyl_angles(NULL, NULL, NULL, &(weyl_angles_result){0}, NULL), WEYL_ERR_ARGUMENT);
}

RUN_TESTS(CASE(the_triangle_has_the_inner_products_of_the_columns),
          CASE(angles_are_exact_at_both_ends),
          CASE(compare_has_the_values_of_lapack_for_any_type_and_rank),
          CASE(a_simulation_can_be_cancelled_and_null_is_refused))
