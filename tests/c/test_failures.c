// Bad input, cancelling, and failures of LAPACK: a status, a message and no leak.
#include <omp.h>
#include <pthread.h>

#include "linalg/lapack.h"
#include "linalg/svd.h"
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

static void failing_dstedc(char *compz, int *n, double *d, double *e, double *z, int *ldz,
                           double *work, int *lwork, int *iwork, int *liwork, int *info) {
    linked.dstedc(compz, n, d, e, z, ldz, work, lwork, iwork, liwork, info);
    spoil(z, lwork, info);
}

TEST(a_failing_divide_and_conquer_is_reported) {
    linked = weyl_lapack;
    defer(restore_lapack, &linked);
    weyl_lapack.dstedc = failing_dstedc;
    const weyl_matrix white = orthonormal(200, 100); // Its values are all the same.
    weyl_whiten_options options = weyl_whiten_defaults();
    options.center = false;
    weyl_whiten_result result;
    weyl_error error;
    assert_same(weyl_whiten(&white, &options, &result, &error), WEYL_ERR_CONVERGENCE);
    assert_mentions(error.message, "converge");
}

TEST(sizes_past_32_bits_are_refused) {
    double entry = 1;
    weyl_error error;
    weyl_job job;
    assert_same(weyl_start(&job, NULL, &error), WEYL_OK);
    // The matrix and the work area each fit, and their sum does not.
    const weyl_matrix a = {&entry, WEYL_FLOAT64, 100000, 20000, 0, 0};
    assert_same(weyl_svd(&job, a, &entry, &entry, &entry), WEYL_ERR_DATA);
    assert_mentions(error.message, "32-bit");
}

static int blas_threads;

static void watching_dgesdd(char *jobz, int *m, int *n, double *a, int *lda, double *s, double *u,
                            int *ldu, double *vt, int *ldvt, double *work, int *lwork, int *iwork,
                            int *info) {
    blas_threads = omp_get_max_threads();
    linked.dgesdd(jobz, m, n, a, lda, s, u, ldu, vt, ldvt, work, lwork, iwork, info);
}

TEST(the_blas_gets_only_threads_that_the_job_has_and_openmp_will_give) {
    const weyl_matrix y = sample(30, 20);
    const int usual = omp_get_max_threads();
    linked = weyl_lapack;
    defer(restore_lapack, &linked);
    weyl_lapack.dgesdd = watching_dgesdd;
    omp_set_num_threads(3);
    const struct {
        int threads, dynamic, levels, expected;
    } cases[] = {{2, 0, 1, 1}, {3, 1, 1, 1}, {3, 0, 0, 1}, {3, 0, 1, 3}};
    for (int i = 0; i < COUNT(cases); i++) {
        omp_set_dynamic(cases[i].dynamic);
        omp_set_max_active_levels(cases[i].levels);
        weyl_denoise_options options = with_solver(WEYL_SOLVER_EXACT);
        options.run.threads = cases[i].threads;
        assert_same(attempt(&y, options).status, WEYL_OK);
        assert_same(blas_threads, cases[i].expected);
        assert_same(omp_get_max_threads(), 3);
    }
    omp_set_num_threads(usual);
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
          CASE(a_failing_divide_and_conquer_is_reported), CASE(sizes_past_32_bits_are_refused),
          CASE(the_blas_gets_only_threads_that_the_job_has_and_openmp_will_give),
          CASE(a_failing_svd_is_retried_and_then_reported), CASE(the_progress_callback_cancels))
