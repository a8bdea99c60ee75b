// Saying so when the data does not look like a signal plus white noise.
#include "support/results.h"

// 150 x 4, with the singular values of Fisher's iris measurements.
static weyl_matrix small_table(void) {
    return with_spectrum((shape){150, 4, 4}, (double[]){95.96, 17.76, 3.46, 1.88});
}

TEST(a_small_table_comes_back_unchanged) {
    for (unsigned run = 0; run < 4 * SOLVERS * TYPES; run++) {
        describe_case("run %u", run);
        const weyl_matrix table = run % 2 ? weyl_transposed(small_table()) : small_table();
        const weyl_matrix y = stored_as(table, run / 4 % TYPES, run % LAYOUTS);
        weyl_denoise_options options = with_solver(run / 4 / TYPES);
        options.center = run / 2 % 2;
        const weyl_denoise_result *found = denoise(y, options);
        assert_same(found->fit, WEYL_FIT_POOR);
        assert_near(estimate_of(found), y, 0);
        assert_mentions(notes_of(&found->notes), "unchanged");
        assert_mentions(notes_of(&found->notes), "sigma");
    }
}

TEST(a_small_table_is_denoised_once_sigma_or_the_rank_is_given) {
    weyl_denoise_options options[] = {weyl_denoise_defaults(), weyl_denoise_defaults()};
    options[0].sigma = 0.3;
    options[1].rank = 2;
    for (unsigned i = 0; i < COUNT(options); i++) {
        const weyl_denoise_result *found = denoise(small_table(), options[i]);
        assert_null(found->unchanged.data);
        assert_same(found->rank, 2);
    }
}

TEST(a_narrow_table_with_a_clear_noise_floor_is_denoised) {
    const shape size = {400, 6, 2};
    const weyl_matrix signal = clear_signal(size);
    const weyl_denoise_result *found = denoise(noisy(signal, 1), weyl_denoise_defaults());
    assert_same(found->rank, 2);
    assert_same(found->fit, WEYL_FIT_GOOD);
    assert_at_most(distance(estimate_of(found), signal), error_limit(size));
}

TEST(a_matrix_too_small_to_show_its_noise_is_refused_or_left_alone) {
    const shape sizes[] = {{1, 200, 1}, {200, 1, 1}, {1, 1, 1}, {2, 2, 2}, {3, 2, 2}};
    for (unsigned run = 0; run < COUNT(sizes) * SOLVERS * 2; run++) {
        describe_case("run %u", run);
        const weyl_matrix y = affine(planted(sizes[run / 2 / SOLVERS], 3, 1), 1, 10);
        weyl_denoise_options options = with_solver(run / 2 % SOLVERS);
        options.center = run % 2;
        weyl_denoise_result result;
        weyl_error error;
        const weyl_status status = weyl_denoise(&y, &options, &result, &error);
        if (status == WEYL_OK) {
            assert_same(result.fit, WEYL_FIT_POOR);
            assert_near(estimate_of(&result), y, 0);
        } else {
            assert_same(status, WEYL_ERR_DATA);
            assert_mentions(error.message, "sigma");
        }
        weyl_denoise_free(&result);
    }
}

TEST(one_line_is_shrunk_once_sigma_is_given) {
    const weyl_matrix row = noisy(affine(zeros(1, 200), 0, 10), 1);
    for (unsigned run = 0; run < 2 * SOLVERS; run++) {
        describe_case("run %u", run);
        weyl_denoise_options options = with_solver(run / 2);
        options.sigma = 1;
        const weyl_denoise_result *found = denoise(run % 2 ? weyl_transposed(row) : row, options);
        assert_same(found->rank, 1);
        assert_relative(found->observed[0], norm(row), 1e-12);
        assert_within(found->s[0] / norm(row), 0.98, 0.995);
    }
}

// Asserts that every solver doubts the white model, in a note that contains `word`.
static void assert_poor(weyl_matrix y, const char *word) {
    for (weyl_solver solver = 0; solver < SOLVERS; solver++) {
        describe_case("solver %s", weyl_solver_names()[solver]);
        weyl_denoise_options options = with_solver(solver);
        options.noise = WEYL_NOISE_WHITE;
        const weyl_denoise_result *found = denoise(y, options);
        assert_same(found->fit, WEYL_FIT_POOR);
        assert_mentions(notes_of(&found->notes), word);
    }
}

TEST(unequal_noise_is_a_poor_fit) {
    const weyl_matrix g = noise(GAUSSIAN, 100, 100);
    assert_poor(compose(g, geometric(1, 5, 100), orthonormal(100, 100)), "noise");
}

TEST(an_outlier_is_a_poor_fit_and_is_named) {
    const weyl_matrix y = noisy(clear_signal((shape){300, 200, 5}), 1);
    weyl_set(&y, 122, 76, 1e4);
    assert_poor(y, "row 123");
    assert_poor(weyl_transposed(y), "column 123");
}

TEST(heavy_tails_are_a_poor_fit) {
    const weyl_matrix y = noisy(clear_signal((shape){300, 200, 5}), 1);
    for (int64_t i = 0; i < y.rows; i++)
        for (int64_t j = 0; j < y.cols; j++) {
            const double pareto = 0.4 * pow(uniform(0, 1), -1 / 2.5);
            weyl_set(&y, i, j, weyl_get(&y, i, j) + copysign(pareto, uniform(-1, 1)));
        }
    assert_poor(y, "");
}

TEST(light_tailed_noise_is_a_good_fit) {
    const shape size = {200, 150, 4};
    for (noise_law law = 0; law < NOISE_LAWS; law++) {
        const weyl_matrix y = sum(clear_signal(size), noise(law, size.rows, size.cols));
        const weyl_denoise_result *found = denoise(y, weyl_denoise_defaults());
        assert_same(found->rank, size.rank);
        assert_same(found->fit, WEYL_FIT_GOOD);
    }
}

RUN_TESTS(CASE(a_small_table_comes_back_unchanged),
          CASE(a_small_table_is_denoised_once_sigma_or_the_rank_is_given),
          CASE(a_narrow_table_with_a_clear_noise_floor_is_denoised),
          CASE(a_matrix_too_small_to_show_its_noise_is_refused_or_left_alone),
          CASE(one_line_is_shrunk_once_sigma_is_given), CASE(unequal_noise_is_a_poor_fit),
          CASE(an_outlier_is_a_poor_fit_and_is_named), CASE(heavy_tails_are_a_poor_fit),
          CASE(light_tailed_noise_is_a_good_fit))
