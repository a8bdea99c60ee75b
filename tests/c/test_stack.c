// A stack gives what its matrices give one by one.
#include "denoise/denoise.h"
#include "support/allocations.h"
#include "support/results.h"

static weyl_matrix member(weyl_stack stack, int64_t index) {
    weyl_matrix a = stack.first;
    a.data = (char *)a.data + index * stack.stride * (int64_t)weyl_type_size(a.type);
    return a;
}

// The matrices lie one under another in a tall matrix of layout `order`. In Fortran order and
// with `interleaved`, the same entry of successive matrices is adjacent.
static weyl_stack blank_stack(int64_t count, shape size, weyl_type type, layout order,
                              bool interleaved) {
    const weyl_matrix tall = blank(count * size.rows, size.cols, type, order);
    weyl_stack stack = {weyl_rows_of(tall, 0, size.rows), count, tall.row_stride};
    if (interleaved)
        stack.first.row_stride *= count;
    else
        stack.stride *= size.rows;
    return stack;
}

// Each matrix has its own sigma, and its own rank up to `size.rank`.
static weyl_stack random_stack(int64_t count, shape size, weyl_type type, layout order) {
    const weyl_stack stack = blank_stack(count, size, type, order, !one_of(4));
    for (int64_t i = 0; i < count; i++) {
        const shape own = {size.rows, size.cols, whole_number(0, size.rank)};
        copy_into(member(stack, i), affine(noisy(planted(own, 10, 1), 1), exp(uniform(-1, 1)), 0));
    }
    return stack;
}

static void free_stack(void *result) {
    weyl_stack_free(result);
}

static weyl_stack_arrays arrays_of(const weyl_stack_result *result) {
    const int64_t k = result->largest_rank;
    const int64_t count = result->count;
    const weyl_stack_arrays arrays = {
        .observed = blank(count, k, WEYL_FLOAT64, C_ORDER).data,
        .s = blank(count, k, WEYL_FLOAT64, C_ORDER).data,
        .left_cosines = blank(count, k, WEYL_FLOAT64, C_ORDER).data,
        .right_cosines = blank(count, k, WEYL_FLOAT64, C_ORDER).data,
        .u = blank(count * result->rows, k, result->type, C_ORDER).data,
        .vt = blank(count * k, result->cols, result->type, C_ORDER).data,
        .mean = blank(count, result->cols, WEYL_FLOAT64, C_ORDER).data};
    weyl_stack_factors(result, &(weyl_stack_arrays){0});
    weyl_stack_factors(result, &arrays);
    return arrays;
}

// The first `rank` values are those expected, and the rest of `length` are zero.
static void assert_padded(const double *values, int64_t length, const double *expected,
                          int64_t rank, double accuracy) {
    assert_near(weyl_doubles(values, 1, rank), weyl_doubles(expected, 1, rank), accuracy);
    assert_close(norm(weyl_doubles(values + rank, 1, length - rank)), 0, 0);
}

static void assert_same_factors(const weyl_stack_result *all, const weyl_stack_arrays *arrays,
                                int64_t i, const weyl_denoise_result *one) {
    const int64_t k = all->largest_rank;
    const int64_t rank = one->rank;
    const double accuracy = accuracy_of(all->type);
    assert_padded(arrays->observed + i * k, k, one->observed, rank, accuracy);
    assert_padded(arrays->s + i * k, k, one->s, rank, accuracy);
    if (one->unchanged.data) {
        assert_true(isnan(arrays->left_cosines[i * k]) && isnan(all->expected_mse[i]));
    } else {
        assert_padded(arrays->left_cosines + i * k, k, one->left_cosines, rank, 100 * accuracy);
        assert_padded(arrays->right_cosines + i * k, k, one->right_cosines, rank, 100 * accuracy);
    }
    assert_padded(arrays->mean + i * all->cols, all->cols, one->mean, one->mean ? all->cols : 0,
                  accuracy);
    const weyl_matrix u =
        weyl_rows_of(weyl_row_major(arrays->u, all->type, 0, k), i * all->rows, all->rows);
    const weyl_matrix vt =
        weyl_rows_of(weyl_row_major(arrays->vt, all->type, 0, all->cols), i * k, k);
    assert_relative(norm(u), sqrt((double)rank), accuracy);
    assert_relative(norm(vt), sqrt((double)rank), accuracy);
    assert_components(weyl_block_of(u, 0, 0, all->rows, rank), weyl_rows_of(vt, 0, rank));
    assert_near(compose(u, arrays->s + i * k, vt), compose(one->u, one->s, one->vt), accuracy);
}

static void free_result(void *result) {
    weyl_denoise_free(result);
}

/// A stack's white model leaves out the tests of single lines, but looks for outliers.
static const weyl_denoise_result *as_member(weyl_matrix y, weyl_denoise_options options) {
    weyl_job job;
    weyl_denoise_result *result = take(1, sizeof *result);
    assert_same(weyl_start(&job, NULL, NULL), WEYL_OK);
    assert_same(weyl_denoise_member(&job, y, &options, true, result), WEYL_OK);
    defer(free_result, result);
    return result;
}

static void assert_like_one_by_one(weyl_stack y, weyl_denoise_options options, const char *label) {
    describe_case("%s", label);
    weyl_stack_result *all = take(1, sizeof *all);
    assert_same(weyl_denoise_stack(&y, &options, all, NULL), WEYL_OK);
    defer(free_stack, all);
    assert_same(all->count, y.count);
    assert_same(all->type, y.first.type);
    const weyl_stack out = blank_stack(y.count, (shape){all->rows, all->cols, 0}, all->type,
                                       one_of(LAYOUTS), one_of(2));
    assert_same(weyl_stack_estimate(all, &out, &options.run, NULL), WEYL_OK);
    const weyl_stack_arrays arrays = arrays_of(all);
    const double accuracy = accuracy_of(all->type);
    options.solver = WEYL_SOLVER_EXACT;
    weyl_denoise_options white = options;
    white.noise = WEYL_NOISE_WHITE;
    int64_t largest_rank = 0;
    for (int64_t i = 0; i < y.count; i++) {
        describe_case("%s, %" PRId64 " x %" PRId64 ", type %u, center %u, matrix %" PRId64, label,
                      all->rows, all->cols, all->type, options.center, i);
        const weyl_denoise_result *alone = as_member(member(y, i), options);
        assert_same(all->noises[i], alone->noise);
        assert_same(all->outlier_counts[i], alone->outliers.count);
        const weyl_denoise_result *one =
            alone->noise == WEYL_NOISE_ROBUST ? alone : denoise(member(y, i), white);
        assert_same(all->rank[i], one->rank);
        assert_same(all->fit[i], alone->fit);
        if (one->unchanged.data)
            assert_true(isnan(all->sigma[i]));
        else
            assert_relative(all->sigma[i], one->sigma, 100 * accuracy);
        assert_relative(all->threshold[i], one->threshold, 100 * accuracy);
        if (isfinite(one->expected_mse))
            assert_relative(all->expected_mse[i], one->expected_mse, 200 * accuracy);
        assert_near(member(out, i), estimate_of(one), one->unchanged.data ? 0 : accuracy);
        assert_same_factors(all, &arrays, i, one);
        largest_rank = weyl_max(largest_rank, one->rank);
    }
    assert_same(all->largest_rank, largest_rank);
}

TEST(on_every_shape_and_kernel_set) {
    const shape sizes[] = {{16, 8, 2},   {9, 23, 2}, {31, 31, 6}, {64, 32, 8},
                           {125, 64, 5}, {40, 5, 1}, {3, 3, 1}};
    for (unsigned run = 0; run < COUNT(sizes) * TYPES * 3; run++, release_all()) {
        weyl_denoise_options options = weyl_denoise_defaults();
        options.run.kernels = WEYL_KERNELS_BASELINE + run % 3;
        const weyl_stack y =
            random_stack(19, sizes[run / 3 / TYPES], run / 3 % TYPES, run % LAYOUTS);
        assert_like_one_by_one(y, options, "defaults");
    }
}

TEST(for_any_count_and_number_of_threads) {
    const int64_t counts[] = {1, 2, 16, 33, 700};
    for (unsigned run = 0; run < COUNT(counts) * TYPES; run++, release_all()) {
        weyl_denoise_options options = weyl_denoise_defaults();
        options.run.threads = 1 + (int)run % 3;
        const weyl_stack y =
            random_stack(counts[run / TYPES], (shape){24, 13, 3}, run % TYPES, C_ORDER);
        assert_like_one_by_one(y, options, "counts");
    }
}

TEST(for_matrices_that_are_not_small) {
    assert_like_one_by_one(random_stack(3, (shape){420, 300, 4}, WEYL_FLOAT64, C_ORDER),
                           weyl_denoise_defaults(), "large");
    assert_like_one_by_one(random_stack(3, (shape){5000, 12, 2}, WEYL_FLOAT32, C_ORDER),
                           weyl_denoise_defaults(), "tall");
}

TEST(with_every_option) {
    for (unsigned run = 0; run < RULES * 8; run++, release_all()) {
        weyl_denoise_options options = with_solver(run % 5 ? WEYL_SOLVER_AUTO : run / 5 % SOLVERS);
        options.rule = run / 8;
        options.center = run & 1;
        options.sigma = run & 2 ? 0.9 : WEYL_UNKNOWN;
        options.rank = run & 4 ? 2 : WEYL_UNKNOWN;
        const shape size = {whole_number(10, 40), whole_number(10, 40), 3};
        assert_like_one_by_one(random_stack(9, size, one_of(TYPES), C_ORDER), options,
                               weyl_rule_names()[options.rule]);
    }
}

static weyl_stack awkward_stack(shape size, weyl_type type) {
    const bool single = type == WEYL_FLOAT32;
    const weyl_matrix plain = noisy(clear_signal(size), 1);
    const weyl_matrix narrow = weyl_block_of(plain, 0, 0, size.rows, size.cols - 4);
    const weyl_matrix outlier = affine(plain, 1, 0);
    weyl_set(&outlier, 3, 5, 1e3);
    const weyl_matrix members[] = {
        plain,
        zeros(size.rows, size.cols),
        affine(plain, 0, 4),
        clear_signal(size),
        affine(plain, single ? 1e25 : 1e200, 0),
        affine(plain, single ? 1e-25 : 1e-200, 0),
        affine(plain, 1, single ? 300 : 1e8),
        noisy(planted(size, single ? 1e3 : 1e9, 2), 1),
        noisy(planted(size, 5, 5), 1e-3),
        side_by_side(narrow, zeros(size.rows, 4)),
        side_by_side(narrow, repeated_row(noise(GAUSSIAN, 1, 4), size.rows)),
        side_by_side(narrow, weyl_block_of(plain, 0, 0, size.rows, 4)),
        outlier,
        planted((shape){size.rows, size.cols, weyl_min(size.rows, size.cols)}, 100, 0.1),
    };
    const weyl_stack stack = blank_stack(COUNT(members), size, type, C_ORDER, false);
    for (unsigned i = 0; i < COUNT(members); i++)
        copy_into(member(stack, i), members[i]);
    return stack;
}

TEST(with_awkward_matrices_among_them) {
    const shape sizes[] = {{60, 24, 3}, {20, 56, 3}};
    for (unsigned run = 0; run < COUNT(sizes) * TYPES * 2; run++, release_all()) {
        weyl_denoise_options options = weyl_denoise_defaults();
        options.center = run / 2 / TYPES;
        assert_like_one_by_one(awkward_stack(sizes[run % 2], run / 2 % TYPES), options, "awkward");
    }
}

TEST(bad_stacks_are_refused) {
    weyl_stack y = random_stack(40, (shape){16, 9, 2}, WEYL_FLOAT32, C_ORDER);
    weyl_stack_result result;
    weyl_error error;
    assert_same(weyl_denoise_stack(NULL, NULL, &result, NULL), WEYL_ERR_ARGUMENT);
    assert_same(weyl_denoise_stack(&y, NULL, NULL, NULL), WEYL_ERR_ARGUMENT);
    assert_same(weyl_denoise_stack(&(weyl_stack){y.first, 0, 1}, NULL, &result, &error),
                WEYL_ERR_DATA);
    assert_mentions(error.message, "empty");

    assert_same(weyl_denoise_stack(&y, NULL, &result, NULL), WEYL_OK);
    const weyl_stack fewer = blank_stack(39, (shape){16, 9, 0}, WEYL_FLOAT32, C_ORDER, false);
    assert_same(weyl_stack_estimate(&result, &fewer, NULL, NULL), WEYL_ERR_ARGUMENT);
    weyl_stack_free(&result);

    const weyl_matrix spoilt = member(y, 36);
    weyl_set(&spoilt, 7, 2, INFINITY);
    assert_same(weyl_denoise_stack(&y, NULL, &result, &error), WEYL_ERR_DATA);
    assert_mentions(error.message, "matrix 37");
    assert_same(error.row, 7);
    assert_same(error.col, 2);
    assert_null(result.memory);
}

static bool cancel(void *calls, const char *stage, double fraction) {
    (void)stage;
    (void)fraction;
    ++*(int *)calls;
    return false;
}

TEST(the_progress_callback_cancels) {
    const weyl_stack y = {noise(GAUSSIAN, 125, 64), 200000, 0}; // One matrix, many times.
    int calls = 0;
    weyl_denoise_options options = weyl_denoise_defaults();
    options.run = (weyl_run){.threads = 2, .progress = cancel, .context = &calls};
    weyl_stack_result result;
    const int64_t held = live_allocations();
    assert_same(weyl_denoise_stack(&y, &options, &result, NULL), WEYL_ERR_CANCELLED);
    assert_same(calls, 1);
    assert_same(live_allocations(), held);
}

RUN_TESTS(CASE(on_every_shape_and_kernel_set), CASE(for_any_count_and_number_of_threads),
          CASE(for_matrices_that_are_not_small), CASE(with_every_option),
          CASE(with_awkward_matrices_among_them), CASE(bad_stacks_are_refused),
          CASE(the_progress_callback_cancels))
