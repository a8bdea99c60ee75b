// Bad input, cancelling, and failures of malloc and LAPACK: a status, a message and no leak.
#include <pthread.h>

#include "linalg/lapack.h"
#include "support/allocations.h"
#include "support/results.h"

static weyl_matrix sample(int64_t rows, int64_t cols) {
    return noisy(clear_signal((shape){rows, cols, 3}), 1);
}

typedef struct {
    weyl_status status;
    weyl_error error;
} outcome;

// Calls weyl_denoise, frees the result, and asserts that a failure was clean.
static outcome attempt(const weyl_matrix *y, weyl_denoise_options options) {
    const int64_t held = live_allocations();
    weyl_denoise_result result = {.rank = 77, .memory = &options};
    outcome call = {0};
    call.status = weyl_denoise(y, &options, &result, &call.error);
    if (call.status != WEYL_OK) {
        assert_same(result.rank, 0);
        assert_same(result.memory == NULL, true);
        assert_same(call.error.message[0] != '\0', true);
    }
    weyl_denoise_free(&result);
    assert_same(live_allocations(), held);
    return call;
}

static weyl_error refusal(const weyl_matrix *y, weyl_denoise_options options, weyl_status status,
                          const char *word) {
    const outcome call = attempt(y, options);
    assert_same(call.status, status);
    assert_mentions(call.error.message, word);
    return call.error;
}

TEST(infinity_is_refused_by_row_and_column) {
    for (unsigned run = 0; run < SOLVERS * TYPES * LAYOUTS; run++) {
        describe_case("run %u", run);
        const weyl_matrix clean = run % 3 ? sample(60, 41) : sample(41, 260);
        const weyl_matrix y = stored_as(clean, run / SOLVERS % TYPES, run / SOLVERS / TYPES);
        weyl_denoise_options options = with_solver(run % SOLVERS);
        options.center = one_of(2);
        weyl_set(&y, 16, 40, copysign(INFINITY, uniform(-1, 1)));
        const weyl_error error = refusal(&y, options, WEYL_ERR_DATA, "infinit");
        assert_mentions(error.message, "row 17");
        assert_mentions(error.message, "column 41");
        assert_same(error.row, 16);
        assert_same(error.col, 40);
    }
}

TEST(a_message_uses_the_names_of_lines) {
    const weyl_matrix y = sample(3, 3);
    weyl_denoise_options options = weyl_denoise_defaults();
    options.col_names = (const char *[]){"Fp1", "Fp2", "Cz"};
    options.sigma = 1;
    weyl_set(&y, 0, 2, INFINITY);
    refusal(&y, options, WEYL_ERR_DATA, "Cz");
}

TEST(an_empty_or_malformed_matrix_is_refused) {
    const weyl_denoise_options options = weyl_denoise_defaults();
    const double entry = 1;
    const weyl_matrix views[] = {weyl_doubles(&entry, 0, 5), weyl_doubles(&entry, 5, 0),
                                 weyl_doubles(NULL, 5, 5), weyl_row_major(&entry, TYPES, 1, 1)};
    refusal(&views[0], options, WEYL_ERR_DATA, "empty");
    refusal(&views[1], options, WEYL_ERR_DATA, "empty");
    refusal(&views[2], options, WEYL_ERR_ARGUMENT, "NULL");
    refusal(&views[3], options, WEYL_ERR_ARGUMENT, "type");
    refusal(NULL, options, WEYL_ERR_ARGUMENT, "NULL");
    const weyl_matrix y = sample(20, 10);
    assert_same(weyl_denoise(&y, NULL, NULL, NULL), WEYL_ERR_ARGUMENT);
    weyl_denoise_free(NULL);
}

#define assert_option_refused(field, value, word)                                                  \
    do {                                                                                           \
        weyl_denoise_options options = weyl_denoise_defaults();                                    \
        options.field = (value);                                                                   \
        describe_case(#field " = " #value);                                                        \
        refusal(&y, options, WEYL_ERR_ARGUMENT, word);                                             \
    } while (0)

TEST(a_bad_option_is_refused_by_name) {
    const weyl_matrix y = sample(20, 10);
    assert_option_refused(sigma, -2, "sigma");
    assert_option_refused(sigma, NAN, "sigma");
    assert_option_refused(sigma, INFINITY, "sigma");
    assert_option_refused(rank, -2, "rank");
    assert_option_refused(rank, 11, "rank");
    assert_option_refused(delta, 0, "delta");
    assert_option_refused(delta, 1, "delta");
    assert_option_refused(delta, NAN, "delta");
    assert_option_refused(rule, WEYL_RULE_OPTSHRINK + 1, "rule");
    assert_option_refused(noise, 99, "noise");
    assert_option_refused(solver, SOLVERS, "solver");
    assert_option_refused(run.threads, -1, "threads");
}

TEST(every_allocation_may_fail) {
    const weyl_matrix live = sample(70, 52);
    const weyl_matrix inputs[] = {
        sample(230, 200),
        stored_as(sample(24, 90), WEYL_FLOAT32, STRIDED),
        noisy(planted((shape){60, 40, 3}, 1e9, 2), 1),
        side_by_side(side_by_side(live, weyl_block_of(live, 0, 0, 70, 3)), zeros(70, 2)),
        planted((shape){50, 4, 4}, 50, 1),
    };
    for (unsigned run = 0; run < COUNT(inputs) * SOLVERS; run++) {
        weyl_denoise_options options = with_solver(run % SOLVERS);
        options.center = run % 3 == 0;
        bool failed = true;
        for (int64_t successes = 0; failed; successes++) {
            describe_case("run %u, allocation %" PRId64, run, successes);
            fail_allocation_after(successes);
            const outcome call = attempt(&inputs[run / SOLVERS], options);
            failed = stop_failing_allocations();
            assert_same(call.status, failed ? WEYL_ERR_MEMORY : WEYL_OK);
            assert_same(failed || successes > 0, true);
        }
    }
}

TEST(so_may_those_of_a_model_in_use) {
    const weyl_matrix y = sample(90, 40);
    const weyl_matrix out = blank(90, 40, WEYL_FLOAT32, STRIDED);
    const weyl_denoise_result *model = denoise(y, weyl_denoise_defaults());
    const int64_t held = live_allocations();
    for (unsigned call = 0; call < 2; call++) {
        bool failed = true;
        for (int64_t successes = 0; failed; successes++) {
            fail_allocation_after(successes);
            const weyl_status status = call ? weyl_transform(model, &y, &out, NULL, NULL)
                                            : weyl_estimate(model, 0, &out, NULL, NULL);
            failed = stop_failing_allocations();
            assert_same(status, failed ? WEYL_ERR_MEMORY : WEYL_OK);
            assert_same(live_allocations(), held);
        }
    }
}

static weyl_lapack_table linked;
static int sabotaged;

// Each of these does the work, spoils its output and reports that it did not converge.
static void spoil(double *values, const int *lwork, int *info) {
    if (*lwork == -1)
        return;
    values[0] = NAN;
    *info = 1;
    sabotaged++;
}

static void failing_dgesdd(char *jobz, int *m, int *n, double *a, int *lda, double *s, double *u,
                           int *ldu, double *vt, int *ldvt, double *work, int *lwork, int *iwork,
                           int *info) {
    linked.dgesdd(jobz, m, n, a, lda, s, u, ldu, vt, ldvt, work, lwork, iwork, info);
    spoil(s, lwork, info);
}

static void failing_dgesvd(char *jobu, char *jobvt, int *m, int *n, double *a, int *lda, double *s,
                           double *u, int *ldu, double *vt, int *ldvt, double *work, int *lwork,
                           int *info) {
    linked.dgesvd(jobu, jobvt, m, n, a, lda, s, u, ldu, vt, ldvt, work, lwork, info);
    spoil(s, lwork, info);
}

static void restore_lapack(void *table) {
    weyl_lapack = *(weyl_lapack_table *)table;
}

TEST(a_failing_svd_is_retried_and_then_reported) {
    const weyl_matrix y = sample(80, 50);
    const weyl_denoise_options options = with_solver(WEYL_SOLVER_EXACT);
    const weyl_denoise_result *expected = denoise(y, options);
    linked = weyl_lapack;
    defer(restore_lapack, &linked);
    weyl_lapack.dgesdd = failing_dgesdd;
    assert_agree(denoise(y, options), expected);
    assert_true(sabotaged > 0);
    weyl_lapack.dgesvd = failing_dgesvd;
    refusal(&y, options, WEYL_ERR_CONVERGENCE, "converge");
}

typedef struct {
    pthread_t caller;
    int calls;
    bool proper;
} watcher;

static bool cancel(void *context, const char *stage, double fraction) {
    watcher *self = context;
    self->calls++;
    self->proper = pthread_equal(pthread_self(), self->caller) && stage[0] != '\0' &&
                   (isnan(fraction) || (fraction >= 0 && fraction <= 1));
    return false;
}

// Only long work reports progress, so the input grows until some does. Its rows overlap in memory.
TEST(the_progress_callback_cancels) {
    enum { LARGEST = 1 << 14 };
    double *entries = noise(GAUSSIAN, 64, LARGEST).data;
    for (weyl_solver solver = 0; solver < SOLVERS; solver++) {
        watcher seen = {.caller = pthread_self()};
        weyl_denoise_options options = with_solver(solver);
        options.run = (weyl_run){.progress = cancel, .context = &seen};
        for (int64_t side = 512; side <= LARGEST && !seen.calls; side *= 2) {
            describe_case("solver %s, side %" PRId64, weyl_solver_names()[solver], side);
            const weyl_matrix y = {entries, WEYL_FLOAT64, side, side / 2, 61, 1};
            const outcome call = attempt(&y, options);
            assert_same(call.status, seen.calls ? WEYL_ERR_CANCELLED : WEYL_OK);
        }
        assert_same(seen.calls, 1);
        assert_true(seen.proper);
    }
}

RUN_TESTS(CASE(infinity_is_refused_by_row_and_column), CASE(a_message_uses_the_names_of_lines),
          CASE(an_empty_or_malformed_matrix_is_refused), CASE(a_bad_option_is_refused_by_name),
          CASE(every_allocation_may_fail), CASE(so_may_those_of_a_model_in_use),
          CASE(a_failing_svd_is_retried_and_then_reported), CASE(the_progress_callback_cancels))
