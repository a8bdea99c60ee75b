// One answer, whatever the solver, instruction set, thread count, precision or layout.
#include <pthread.h>

#include "support/allocations.h"
#include "support/results.h"

static const weyl_denoise_result *exact(weyl_matrix y) {
    return denoise(y, with_solver(WEYL_SOLVER_EXACT));
}

TEST(solvers_agree_in_both_precisions) {
    const shape sizes[] = {{20, 20, 2},    {33, 9, 1},    {257, 255, 0}, {401, 263, 11},
                           {130, 611, 30}, {3001, 47, 5}, {520, 480, 3}};
    for (unsigned i = 0; i < COUNT(sizes) * TYPES; i++, release_all()) {
        const weyl_matrix signal = planted(sizes[i / TYPES], 10, 0.9);
        const weyl_matrix y = stored_as(noisy(signal, 1), i % TYPES, C_ORDER);
        const weyl_denoise_result *expected = exact(affine(y, 1, 0));
        for (weyl_solver solver = 0; solver < SOLVERS; solver++) {
            describe_case("input %u, solver %s", i, weyl_solver_names()[solver]);
            assert_agree(denoise(y, with_solver(solver)), expected);
        }
    }
}

TEST(the_solver_asked_for_is_the_one_used) {
    const weyl_matrix y = noisy(clear_signal((shape){600, 500, 3}), 1);
    for (weyl_solver solver = WEYL_SOLVER_EXACT; solver < SOLVERS; solver++)
        assert_same(denoise(y, with_solver(solver))->solver, solver);
}

TEST(kernel_sets_and_layouts_agree) {
    const shape sizes[] = {{283, 211, 5}, {37, 301, 3}};
    for (unsigned i = 0; i < COUNT(sizes) * TYPES; i++, release_all()) {
        const weyl_matrix y = noisy(clear_signal(sizes[i / TYPES]), 1);
        const weyl_denoise_result *expected = exact(y);
        for (unsigned run = 0; run < LAYOUTS * SOLVERS; run++) {
            weyl_denoise_options options = with_solver(run % SOLVERS);
            const weyl_matrix view = stored_as(y, i % TYPES, run / SOLVERS);
            for (weyl_kernel_set set = WEYL_KERNELS_BASELINE; set < KERNEL_SETS; set++) {
                describe_case("input %u, run %u, kernel set %u", i, run, set);
                options.run.kernels = set;
                assert_agree(denoise(view, options), expected);
            }
        }
    }
}

TEST(thread_counts_agree_and_each_repeats_to_the_bit) {
    const weyl_matrix y = noisy(clear_signal((shape){811, 397, 6}), 1);
    const weyl_denoise_result *expected = exact(y);
    const int threads[] = {1, 2, 7};
    for (unsigned run = 0; run < COUNT(threads) * SOLVERS; run++) {
        describe_case("run %u", run);
        weyl_denoise_options options = with_solver(run % SOLVERS);
        options.run.threads = threads[run / SOLVERS];
        options.run.seed = next_seed();
        const weyl_denoise_result *first = denoise(y, options);
        const weyl_denoise_result *second = denoise(y, options);
        assert_agree(first, expected);
        assert_close(second->sigma, first->sigma, 0);
        assert_near(second->u, first->u, 0);
        assert_near(second->vt, first->vt, 0);
    }
}

typedef struct {
    weyl_matrix y;
    weyl_denoise_options options;
    weyl_denoise_result result;
    weyl_status status;
    pthread_t thread;
} caller;

static void *call_denoise(void *context) {
    caller *self = context;
    self->status = weyl_denoise(&self->y, &self->options, &self->result, NULL);
    return NULL;
}

TEST(callers_on_several_threads_do_not_disturb_each_other) {
    caller callers[SOLVERS];
    for (unsigned i = 0; i < SOLVERS; i++) {
        const weyl_matrix y = noisy(clear_signal((shape){350, 240, 2 + i}), 1);
        callers[i] = (caller){.y = y, .options = with_solver(i)};
    }
    for (unsigned i = 0; i < SOLVERS; i++)
        assert_same(pthread_create(&callers[i].thread, NULL, call_denoise, &callers[i]), 0);
    for (unsigned i = 0; i < SOLVERS; i++)
        assert_same(pthread_join(callers[i].thread, NULL), 0);
    for (unsigned i = 0; i < SOLVERS; i++) {
        assert_same(callers[i].status, WEYL_OK);
        assert_agree(&callers[i].result, exact(callers[i].y));
        weyl_denoise_free(&callers[i].result);
    }
}

// Lanczos may miss a singular value within 2% of the threshold, and none beyond.
TEST(lanczos_finds_a_component_just_above_the_threshold) {
    const shape size = {420, 400, 3};
    for (unsigned draw = 0; draw < 3; draw++, release_all()) {
        const weyl_matrix start = noisy(clear_signal(size), 1);
        const factors svd = reference_svd(start);
        svd.s[size.rank] = 1.025 * exact(start)->threshold;
        const weyl_matrix y = compose(svd.u, svd.s, svd.vt);
        const weyl_denoise_result *expected = exact(y);
        assert_same(expected->rank, size.rank + 1);
        for (unsigned seed = 0; seed < 8; seed++) {
            describe_case("draw %u, seed %u", draw, seed);
            weyl_denoise_options options = with_solver(WEYL_SOLVER_LANCZOS);
            options.run.seed = seed;
            assert_agree(denoise(stored_as(y, seed % TYPES, C_ORDER), options), expected);
        }
    }
}

TEST(a_large_input_is_not_copied) {
    const shape sizes[] = {{3000, 1200, 10}, {30000, 100, 3}};
    for (unsigned i = 0; i < COUNT(sizes) * 2; i++, release_all()) {
        describe_case("input %u", i);
        const shape size = sizes[i / 2];
        const weyl_matrix y = stored_as(noisy(clear_signal(size), 1), WEYL_FLOAT32, i % 2);
        weyl_denoise_options options = weyl_denoise_defaults();
        options.run.threads = 2;
        weyl_denoise_result result;
        reset_peak_bytes();
        assert_same(weyl_denoise(&y, &options, &result, NULL), WEYL_OK);
        assert_same(result.rank, size.rank);
        weyl_denoise_free(&result);
        assert_at_most((double)peak_bytes(), 0.3 * sizeof(float) * (double)(y.rows * y.cols));
    }
}

RUN_TESTS(CASE(solvers_agree_in_both_precisions), CASE(the_solver_asked_for_is_the_one_used),
          CASE(kernel_sets_and_layouts_agree),
          CASE(thread_counts_agree_and_each_repeats_to_the_bit),
          CASE(callers_on_several_threads_do_not_disturb_each_other),
          CASE(lanczos_finds_a_component_just_above_the_threshold),
          CASE(a_large_input_is_not_copied))
