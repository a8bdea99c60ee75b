// The little of cmocka that the library's tests use, for systems whose cmocka is not at hand.
#pragma once

#include <setjmp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

struct CMUnitTest {
    const char *name;
    void (*test)(void **);
    int (*setup)(void **), (*teardown)(void **);
};

int run_tests(const struct CMUnitTest *tests, size_t count);
/// Ends the running test. Without a `file` it is skipped.
_Noreturn void end_early(const char *file, int line);

#define cmocka_unit_test_setup_teardown(test, setup, teardown)                                     \
    { #test, test, setup, teardown }
#define cmocka_run_group_tests(tests, setup, teardown)                                             \
    run_tests(tests, sizeof(tests) / sizeof *(tests))
#define print_error printf
#define _fail end_early
#define skip() end_early(NULL, 0)
#define assert_true(condition) ((condition) ? (void)0 : end_early(__FILE__, __LINE__))
#define assert_false(condition) assert_true(!(condition))
#define assert_null assert_false
#define assert_non_null assert_true
#define assert_int_equal(a, b) assert_true((long long)(a) == (long long)(b))
#define assert_ptr_equal(a, b) assert_true((const void *)(a) == (const void *)(b))
#define assert_string_equal(a, b) assert_true(strcmp(a, b) == 0)
#define assert_memory_equal(a, b, size) assert_true(memcmp(a, b, size) == 0)
#define assert_in_range(value, low, high) assert_true((value) >= (low) && (value) <= (high))
