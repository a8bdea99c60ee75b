// Denoising symmetric matrices.
#include "support/results.h"

static weyl_matrix symmetrised(weyl_matrix a, double factor) {
    return affine(sum(a, weyl_transposed(a)), factor, 0);
}

static weyl_matrix with_eigenvalues(int64_t n, const double *values, int64_t count) {
    const weyl_matrix q = orthonormal(n, count);
    return compose(q, values, weyl_transposed(q)); // Symmetric only up to rounding.
}

static weyl_matrix in_wigner_noise(weyl_matrix signal) {
    return sum(signal, symmetrised(noise(GAUSSIAN, signal.rows, signal.rows), M_SQRT1_2));
}

static weyl_matrix without_diagonal(weyl_matrix a) {
    a = affine(a, 1, 0);
    for (int64_t i = 0; i < a.rows; i++)
        weyl_set(&a, i, i, 0);
    return a;
}

/// Two groups, linked with probability `within` or `between`.
static weyl_matrix graph(int64_t n, double within, double between) {
    const weyl_matrix a = zeros(n, n);
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < i; j++)
            weyl_set(&a, i, j, uniform(0, 1) < (i % 2 == j % 2 ? within : between));
    return symmetrised(a, 1);
}

TEST(every_solver_keeps_both_signs_and_gives_a_symmetric_estimate) {
    const double values[] = {-150, 100, -100, 50};
    const weyl_matrix signal = with_eigenvalues(150, values, 4);
    const weyl_matrix y = in_wigner_noise(signal);
    const weyl_denoise_result *exact = denoise(y, with_solver(WEYL_SOLVER_EXACT));
    for (int way = 0; way < SOLVERS * TYPES; way++) {
        const weyl_denoise_result *r = denoise(stored_as(y, (unsigned)way % TYPES, one_of(LAYOUTS)),
                                               with_solver((unsigned)way / TYPES));
        const weyl_matrix estimate = estimate_of(r);
        assert_true(r->symmetric);
        assert_same(r->rank, 4);
        assert_same(r->fit, WEYL_FIT_GOOD);
        assert_agree(r, exact);
        assert_close(r->sigma, 1, 0.03);
        assert_close(r->eigenvalues[0], -150, 8);
        assert_same(distance(estimate, weyl_transposed(estimate)), 0);
        assert_at_most(distance(estimate, signal), error_limit((shape){150, 150, 4}));
        assert_within(r->bounds->error, distance(estimate, signal), 250);
    }
}

TEST(equal_sizes_of_opposite_sign_are_parted_wherever_the_cut_falls) {
    const double values[] = {5, -5, 5, -5, 2};
    const weyl_matrix y = with_eigenvalues(60, values, 5);
    weyl_denoise_options options = weyl_denoise_defaults();
    assert_near(estimate_of(denoise(y, options)), y, 1e-13);
    options.rule = WEYL_RULE_HARD;
    for (options.rank = 1; options.rank <= 7; options.rank++) {
        const weyl_denoise_result *r = denoise(y, options);
        const weyl_matrix scaled = compose(affine(weyl_transposed(r->vt), 1, 0), r->eigenvalues,
                                           product(r->vt, weyl_transposed(r->vt)));
        assert_near(product(y, weyl_transposed(r->vt)), scaled, 1e-12);
    }
}

TEST(a_zeroed_diagonal_is_estimated) {
    const double values[] = {2000, -900, 60};
    const weyl_matrix signal = with_eigenvalues(100, values, 3);
    const weyl_denoise_result *r =
        denoise(without_diagonal(in_wigner_noise(signal)), weyl_denoise_defaults());
    assert_same(r->rank, 3);
    assert_at_most(distance(estimate_of(r), signal), error_limit((shape){100, 100, 3}));
    assert_mentions(r->bounds->withheld, "diagonal");
    r = denoise(without_diagonal(signal), weyl_denoise_defaults());
    assert_same(r->rank, 3);
    assert_near(estimate_of(r), signal, 1e-10);
}

// A star is fitted ever better by a larger and larger entry at its centre.
TEST(a_diagonal_that_does_not_settle_is_a_poor_fit) {
    const weyl_matrix y = without_diagonal(in_wigner_noise(zeros(30, 30)));
    for (int64_t j = 1; j < 30; j++) {
        weyl_set(&y, 0, j, 20);
        weyl_set(&y, j, 0, 20);
    }
    weyl_denoise_options options = weyl_denoise_defaults();
    options.rank = 1;
    const weyl_denoise_result *r = denoise(y, options);
    assert_same(r->fit, WEYL_FIT_POOR);
    assert_mentions(notes_of(&r->notes), "do not settle");
}

TEST(dense_graphs_get_their_groups_and_sparse_noise_none) {
    const weyl_denoise_result *r = denoise(graph(300, 0.3, 0.7), weyl_denoise_defaults());
    assert_same(r->rank, 2);
    assert_same(r->fit, WEYL_FIT_GOOD);
    assert_close(r->eigenvalues[1], -60, 3);
    assert_within(150, r->bounds->signal_low[0], r->bounds->signal_high[0]);
    r = denoise(graph(200, 0.02, 0.02), weyl_denoise_defaults());
    assert_same(r->rank, 1);
    assert_same(r->noise, WEYL_NOISE_COUNTS);
    assert_false(r->bounds->proved);
}

TEST(a_covariance_matrix_or_a_kept_outlier_is_a_poor_fit) {
    const weyl_matrix x = noisy(clear_signal((shape){400, 40, 2}), 1);
    const weyl_denoise_result *r = denoise(product(weyl_transposed(x), x), weyl_denoise_defaults());
    assert_same(r->fit, WEYL_FIT_POOR);
    assert_mentions(notes_of(&r->notes), "covariance");
    assert_true(isnan(r->bounds->error));
    const weyl_matrix y = in_wigner_noise(zeros(200, 200));
    weyl_set(&y, 3, 150, 1e4);
    weyl_set(&y, 150, 3, 1e4);
    weyl_denoise_options options = weyl_denoise_defaults();
    r = denoise(y, options);
    assert_same(r->rank, 0);
    assert_same(r->outliers.count, 2);
    assert_mentions(notes_of(&r->notes), "row 4, column 151");
    options.noise = WEYL_NOISE_WHITE;
    r = denoise(y, options);
    assert_same(r->fit, WEYL_FIT_POOR);
    assert_mentions(notes_of(&r->notes), "row 4, column 151");
}

TEST(one_entry_ends_the_symmetry) {
    const weyl_matrix y = in_wigner_noise(zeros(150, 150));
    weyl_set(&y, 149, 70, weyl_get(&y, 149, 70) + 1e-6);
    assert_false(denoise(y, weyl_denoise_defaults())->symmetric);
}

TEST(a_stack_agrees_with_its_matrices_taken_alone) {
    enum { N = 24, MATRICES = 6 };
    const double values[] = {60, -40};
    const weyl_matrix all = zeros((int64_t)MATRICES * N, N);
    for (int64_t i = 0; i < MATRICES; i++) {
        const weyl_matrix signal = with_eigenvalues(N, values, 2);
        copy_into(weyl_rows_of(all, i * N, N), i % 2 ? noisy(signal, 1) : in_wigner_noise(signal));
    }
    const weyl_stack stack = {weyl_rows_of(all, 0, N), MATRICES, (int64_t)N * N};
    weyl_stack_result result;
    assert_same(weyl_denoise_stack(&stack, NULL, &result, NULL), WEYL_OK);
    for (int64_t i = 0; i < MATRICES; i++) {
        const weyl_denoise_result *r =
            denoise(weyl_rows_of(all, i * N, N), weyl_denoise_defaults());
        assert_same(r->symmetric, i % 2 == 0);
        assert_same(result.rank[i], r->rank);
        assert_relative(result.threshold[i], r->threshold, 1e-9);
    }
    weyl_stack_free(&result);
}

RUN_TESTS(CASE(every_solver_keeps_both_signs_and_gives_a_symmetric_estimate),
          CASE(equal_sizes_of_opposite_sign_are_parted_wherever_the_cut_falls),
          CASE(a_zeroed_diagonal_is_estimated), CASE(a_diagonal_that_does_not_settle_is_a_poor_fit),
          CASE(dense_graphs_get_their_groups_and_sparse_noise_none),
          CASE(a_covariance_matrix_or_a_kept_outlier_is_a_poor_fit),
          CASE(one_entry_ends_the_symmetry), CASE(a_stack_agrees_with_its_matrices_taken_alone))
